#!/usr/bin/env bash
# Usage: documented.sh LIBRARY
# The reference names what the library has and nothing else, and sizes.c tries every call that takes a size.
set -euo pipefail
exported=$(nm --defined-only --dynamic "$1" | awk '$3 ~ /^hd_/ {print $3}')
cd "$(dirname "$0")/../.."
page=docs/reference.md

# same WHAT EXPECTED FOUND
same() {
    [[ $2 ]] && diff <(sort -u <<<"$2") <(sort <<<"$3") && return
    echo "FAILED: $1 that are missing (<) or too many (>)" >&2
    exit 1
}

# The first cell of each row that starts with the prefix.
rows() { grep "^| \`$1" "$page" | cut -d'|' -f2 | tr -d '`' | tr , '\n' | sed 's/ †/_sized/; s/ //g'; }

same "calls in $page" "$exported"$'\nhd_mpi_create\nhd_omp_device' "$(rows hd_)"
same "variables in $page" "$(grep -rhoE '(setting|getenv)\("HEDDLE_\w+' core sched | cut -d'"' -f2)" "$(rows HEDDLE_)"
same "statuses in $page" \
    "$(sed -n '/^typedef enum hd_status/,/^}/s/^ *\(HD_\w*\) = \([0-9]*\).*/\1 \2/p' core/include/heddle/base.h)" \
    "$(sed -n 's/^| .\(HD_\w*\). | \([0-9]*\) |.*/\1 \2/p' "$page")"
same "calls in sizes.c" "$(grep _sized <<<"$exported")" "$(grep -oE 'hd_\w+_sized' tests/abi/sizes.c | sort -u)"
