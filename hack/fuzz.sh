#!/usr/bin/env bash
# Runs one libFuzzer program. What it learns, and any input that fails, is kept beside it.
# Usage: hack/fuzz.sh PROGRAM [LIBFUZZER-FLAG]...
set -euo pipefail

program=$1
shift
mkdir -p "$program.corpus"
export G_SLICE=always-malloc G_DEBUG=fatal-criticals UBSAN_OPTIONS=print_stacktrace=1
exec "$program" -max_total_time=600 -timeout=30 -print_final_stats=1 -artifact_prefix="$program." \
    "$@" "$program.corpus" "tests/fuzz/corpus/${program##*/}"
