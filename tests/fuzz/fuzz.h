/* What libFuzzer calls. A target finds a fault by aborting, as ASSERT and the sanitisers do. */
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include "base/base.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The input up to its first NUL. The caller frees the result. */
static inline char *fuzz_text(const uint8_t *data, size_t size)
{
    return g_strndup((const char *)data, size);
}

/* Bytes that can be opened by a path, for the rest of the variable's scope. */
struct fuzz_file {
    int descriptor;
    char path[32];
};

static inline struct fuzz_file fuzz_file_new(const void *data, size_t size)
{
    struct fuzz_file file = {.descriptor = memfd_create("input", 0)};
    ASSERT(write(file.descriptor, data, size) == (ssize_t)size);
    g_snprintf(file.path, sizeof file.path, "/proc/self/fd/%d", file.descriptor);
    return file;
}

static inline void fuzz_file_close(const struct fuzz_file *file)
{
    close(file->descriptor);
}

#define FUZZ_FILE __attribute__((cleanup(fuzz_file_close))) struct fuzz_file

static inline void drop_message(const char *domain G_GNUC_UNUSED,
                                GLogLevelFlags level G_GNUC_UNUSED,
                                const char *message G_GNUC_UNUSED, gpointer data G_GNUC_UNUSED)
{
}

/* Our own warnings are the right answer to bad input. A complaint from GLib is a fault. */
__attribute__((constructor)) static void sort_out_messages(void)
{
    g_log_set_handler(NULL, G_LOG_LEVEL_WARNING | G_LOG_LEVEL_MESSAGE, drop_message, NULL);
    g_log_set_fatal_mask("GLib", G_LOG_LEVEL_WARNING | G_LOG_LEVEL_CRITICAL);
}
