#!/usr/bin/env bash
# Installs the Debian packages that a purpose needs, if any of them is missing.
# Usage: hack/packages.sh build|cluster|test|fuzz|deb|lint...
#
# It looks for the programs and libraries, not the packages, so that a system which has them from
# elsewhere needs no apt.
set -euo pipefail

missing=()

program() {
    command -v "$1" >/dev/null || missing+=("$2")
}

library() {
    pkg-config --exists "$1" 2>/dev/null || missing+=("$2")
}

# For a library that pkg-config does not know.
header() {
    "${CC:-cc}" -E -include "$1" -x c /dev/null &>/dev/null || missing+=("$2")
}

look_for() {
    case $1 in
    build)
        program "${CC:-cc}" gcc
        program pkg-config pkgconf
        library glib-2.0 libglib2.0-dev
        library yaml-0.1 libyaml-dev
        library libcurl libcurl4-openssl-dev
        library jansson libjansson-dev
        library openssl libssl-dev
        library libwebsockets libwebsockets-dev
        library libzstd libzstd-dev
        header csv.h libcsv-dev
        ;;
    cluster)
        program python3 python3
        program openssl openssl
        ;;
    test)
        program python3 python3
        program openssl openssl
        program chromium chromium
        program ip iproute2
        program mount mount
        program curl curl
        library cmocka libcmocka-dev
        header csv.h libcsv-dev
        ;;
    deb)
        program dpkg-shlibdeps dpkg-dev
        ;;
    fuzz)
        program clang clang
        [[ -e $(clang --print-runtime-dir 2>/dev/null) ]] || missing+=(libclang-rt-dev)
        ;;
    lint)
        program clang-format clang-format
        program clang-tidy clang-tidy
        program shellcheck shellcheck
        program mypy mypy
        library cmocka libcmocka-dev
        header csv.h libcsv-dev
        ;;
    *)
        echo "$0: unknown purpose '$1'" >&2
        exit 2
        ;;
    esac
}

apt_get() {
    local sudo=()
    ((EUID == 0)) || sudo=(sudo)
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq -o DPkg::Lock::Timeout=300 "$@" >/dev/null
}

PATH=$PATH:/usr/sbin:/sbin
for purpose in "$@"; do
    look_for "$purpose"
done
((${#missing[@]} > 0)) || exit 0

if ! command -v apt-get >/dev/null || { ((EUID != 0)) && ! command -v sudo >/dev/null; }; then
    echo "Install these Debian packages, or their equivalents: ${missing[*]}" >&2
    exit 1
fi
echo "Installing ${missing[*]}" >&2
apt_get update
apt_get install -y --no-install-recommends "${missing[@]}"
