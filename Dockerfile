# The scheduler's image. BASE_IMAGE must be Debian 12, whose package names these are.
ARG BASE_IMAGE=debian:12-slim

FROM ${BASE_IMAGE} AS build
WORKDIR /src
# Packages come before the sources, so that an edit does not install them again.
COPY hack/packages.sh hack/
RUN hack/packages.sh build && apt-get install -y --no-install-recommends make
COPY Makefile ./
COPY cmd cmd
COPY pkg pkg
RUN make -j"$(nproc)" bin/muster && strip bin/muster

FROM ${BASE_IMAGE}
# A kubeconfig that names no authority relies on the system's, which libcurl4 only recommends.
RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        ca-certificates \
        libcurl4 libglib2.0-0 libjansson4 libssl3 libwebsockets17 libyaml-0-2 libzstd1 \
    && apt-get clean && rm -rf /var/lib/apt/lists/*
COPY LICENSE /usr/share/doc/muster/LICENSE
COPY --from=build /src/bin/muster /usr/local/bin/muster
# A number, so that the kubelet can verify runAsNonRoot.
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["/usr/local/bin/muster"]
