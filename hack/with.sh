#!/usr/bin/env bash
# Runs a command with programs that Debian lacks on its PATH, fetching them once if need be.
# Usage: hack/with.sh control-plane|duckdb|ruff COMMAND...
set -euo pipefail

KUBERNETES_VERSION=${KUBERNETES_VERSION:-1.34}
RUFF_VERSION=0.16
DUCKDB_VERSION=1.5
CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/muster

case $1 in
control-plane)
    PATH=${KUBEBUILDER_ASSETS:+$KUBEBUILDER_ASSETS:}$PATH
    prefix=$CACHE/kubernetes-$KUBERNETES_VERSION
    programs=(etcd kube-apiserver kube-controller-manager kube-scheduler kubectl)
    packages=(etcd "kubernetes-server=$KUBERNETES_VERSION" "kubernetes-client=$KUBERNETES_VERSION")
    ;;
duckdb)
    prefix=$CACHE/duckdb-$DUCKDB_VERSION
    programs=(duckdb)
    packages=("duckdb-cli=$DUCKDB_VERSION")
    ;;
ruff)
    prefix=$CACHE/ruff-$RUFF_VERSION
    programs=(ruff)
    packages=("ruff=$RUFF_VERSION")
    ;;
*)
    echo "$0: unknown set of programs '$1'" >&2
    exit 2
    ;;
esac
shift

# The marker tells a whole installation from an interrupted one.
fetch() {
    [[ ! -e $prefix/.complete ]] || return 0
    if ! command -v micromamba >/dev/null; then
        echo "Install micromamba, or put these on PATH: ${programs[*]}" >&2
        exit 1
    fi
    echo "Installing ${packages[*]} into $prefix" >&2
    rm -rf "$prefix"
    micromamba create -qy -p "$prefix" --override-channels -c conda-forge "${packages[@]}" >&2
    touch "$prefix/.complete"
}

if ! hash "${programs[@]}" 2>/dev/null; then
    fetch
    # Ahead of PATH, so that a stray kubectl of another version is not used.
    PATH=${KUBEBUILDER_ASSETS:+$KUBEBUILDER_ASSETS:}$prefix/bin:$PATH
fi
exec "$@"
