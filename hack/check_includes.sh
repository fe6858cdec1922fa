#!/usr/bin/env bash
# Fails if a package includes one that its row in the architecture page does not list, or if a row
# lists a package that stands below it.
set -euo pipefail
cd "$(dirname "$0")/.."

page=docs/architecture.md
declare -A may_include
status=0
complain() {
    echo "$1" >&2
    status=1
}

# shellcheck disable=SC2016 # The backticks are Markdown's.
while read -r package listed; do
    for other in $listed; do
        [[ -v may_include[$other] ]] || complain "$page: $other must stand above $package"
    done
    [[ $package == base || $package == kube ]] || listed+=" api"
    may_include[$package]="$package base $listed"
done < <(sed -n 's/^| `pkg\/\([a-z/]*\)` |.*|\(.*\)|$/\1 \2/p' "$page" | tr -d '`,')

while read -r package; do
    if [[ ! -v may_include[$package] ]]; then
        complain "pkg/$package is not in $page"
        continue
    fi
    allowed=$(xargs <<<"${may_include[$package]}" | tr ' ' '|')
    if grep -nP "^#include \"(?!($allowed)/[^/]*\")" "pkg/$package"/*.[ch] >&2; then
        complain "pkg/$package may include only what its row in $page lists"
    fi
done < <(find pkg -name '*.[ch]' -printf '%h\n' | sort -u | cut -d / -f 2-)

while IFS=: read -r file package; do
    [[ $file == "pkg/$package/"* ]] || complain "$file includes the inside of pkg/$package"
done < <(grep -roP --include='*.[ch]' '^#include "\K.*(?=/internal\.h")' pkg cmd)
exit "$status"
