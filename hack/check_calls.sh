#!/usr/bin/env bash
# Reads the programs' object files. Fails if files call each other in a circle, or if a function
# has no caller but the tests.
set -euo pipefail

# Lines of "file symbol", for the functions that each file defines and those that it calls.
symbols() {
    nm --print-file-name --extern-only "${@:2}" |
        awk -v kind="$1" '$(NF - 1) == kind { sub(/:.*/, "", $1); print $1, $NF }' | sort -k 2
}
defined=$(symbols T "$@")
called=$(symbols U "$@")
status=0

join -j 2 -o 1.1,2.1 <(echo "$called") <(echo "$defined") | sort -u | tsort >/dev/null || status=1

while read -r object function; do
    source=$(sed -E 's#.*/((pkg|cmd)/.*)\.o$#\1.c#' <<<"$object")
    if [[ $function != main && $(cat "$source" "$(dirname "$source")"/*.h | grep -cw "$function") -le 2 ]]; then
        echo "$source: no program calls $function" >&2
        status=1
    fi
done < <(join -j 2 -v 2 -o 2.1,2.2 <(echo "$called") <(echo "$defined"))
exit "$status"
