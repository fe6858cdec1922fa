# Everything that is built goes under bin/. `make help` lists the targets.

VERSION := 0.1.0
OBJ ?= bin/obj

# The deciding core links without an HTTP or JSON library; its tests prove that.
CORE_PACKAGES := base model jobdb cache framework plugins actions config dispatch
EDGE_PACKAGES := kube apis server
CORE_LIBRARIES := glib-2.0 yaml-0.1
EDGE_LIBRARIES := libcurl jansson openssl libwebsockets

sources = $(wildcard $(foreach package,$(1),pkg/$(package)/*.c))
objects = $(patsubst %.c,$(OBJ)/$(1)/%.o,$(2))
libraries = $(shell pkg-config --libs $(1)) -lm -pthread

CORE_SOURCES := $(call sources,$(CORE_PACKAGES))
EDGE_SOURCES := $(call sources,$(EDGE_PACKAGES))
MUSTER_SOURCES := $(wildcard cmd/muster/*.c)
SUPPORT_SOURCES := $(wildcard tests/unit/support/*.c)
tests = $(patsubst %.c,$(OBJ)/checked/%,$(wildcard $(foreach p,$(1),tests/unit/$(p)/*_test.c)))
CORE_TESTS := $(call tests,$(CORE_PACKAGES))
EDGE_TESTS := $(call tests,$(EDGE_PACKAGES) cmd)

WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2
# A newer compiler's new warning should not stop a user's build, so only CI and tests are strict.
WERROR := $(if $(CI),-Werror)
SYSTEM_INCLUDES = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(CORE_LIBRARIES)))
COMPILE = -std=gnu17 -D_GNU_SOURCE -DMUSTER_VERSION='"$(VERSION)"' -Ipkg $(SYSTEM_INCLUDES) \
          $(WARNINGS) $(CPPFLAGS)
CFLAGS ?= -O2 -g
RELEASE := -flto=auto -fPIE -D_FORTIFY_SOURCE=2 -fstack-protector-strong -fstack-clash-protection
RELEASE_LINK := -pie -Wl,-z,relro,-z,now,-z,noexecstack,--as-needed
CHECKED := -Og -g -Werror -fsanitize=address,undefined -fno-sanitize-recover=all \
           -fno-omit-frame-pointer

.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all clean

all: bin/muster ## Build the optimised, hardened scheduler

clean: ## Remove everything that was built
	rm -rf bin

$(OBJ)/release/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(COMPILE) $(WERROR) $(RELEASE) $(CFLAGS) -MMD -MP -c $< -o $@

$(OBJ)/checked/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(COMPILE) -Itests/unit $(CHECKED) -MMD -MP -c $< -o $@

bin/muster: $(call objects,release,$(MUSTER_SOURCES) $(EDGE_SOURCES) $(CORE_SOURCES))
	$(CC) $(RELEASE) $(CFLAGS) $(RELEASE_LINK) $(LDFLAGS) $^ -o $@ \
	    $(call libraries,$(EDGE_LIBRARIES) $(CORE_LIBRARIES))

$(OBJ)/checked/muster: $(call objects,checked,$(MUSTER_SOURCES) $(EDGE_SOURCES) $(CORE_SOURCES))
	$(CC) $(CHECKED) $^ -o $@ $(call libraries,$(EDGE_LIBRARIES) $(CORE_LIBRARIES))

$(CORE_TESTS): %: %.o $(call objects,checked,$(SUPPORT_SOURCES) $(CORE_SOURCES))
	$(CC) $(CHECKED) $^ -o $@ $(call libraries,cmocka $(CORE_LIBRARIES))

$(EDGE_TESTS): %: %.o $(call objects,checked,$(SUPPORT_SOURCES) $(EDGE_SOURCES) $(CORE_SOURCES))
	$(CC) $(CHECKED) $^ -o $@ $(call libraries,cmocka $(EDGE_LIBRARIES) $(CORE_LIBRARIES))

$(call tests,cmd): $(call objects,checked,$(filter-out %/main.c,$(MUSTER_SOURCES)))

-include $(shell find $(OBJ) -name '*.d' 2>/dev/null)
