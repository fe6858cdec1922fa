#!/usr/bin/env bash
# Fails if a package includes one that does not stand above it in the architecture page's table.
set -euo pipefail
cd "$(dirname "$0")/.."

page=docs/architecture.md
# shellcheck disable=SC2016 # The backticks are Markdown's.
mapfile -t packages < <(sed -n 's/^| `pkg\/\([a-z]*\)` |.*/\1/p' "$page")
status=0

for folder in pkg/*/; do
    package=$(basename "$folder")
    allowed=
    for listed in "${packages[@]}"; do
        allowed+=${allowed:+|}$listed
        [[ $listed != "$package" ]] || break
    done
    if [[ $listed != "$package" ]]; then
        echo "$folder is not in $page" >&2
        status=1
    elif grep -rnP --include='*.[ch]' "^#include \"(?!($allowed)/)[^\"]*/" "$folder" >&2; then
        echo "$folder may include only the packages above it in $page" >&2
        status=1
    fi
done
exit "$status"
