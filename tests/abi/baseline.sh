#!/usr/bin/env bash
# Usage: baseline.sh BUILD_FOLDER [--renew]
# Checks that the shared library of a Debug build, and the headers, still offer all that baseline/ records.
# --renew records them as they are: do that at each release, so that what it has added is kept from then on.
set -euo pipefail
export LC_ALL=C

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

[[ $# == 1 || ($# == 2 && $2 == --renew) ]] || fail "usage: baseline.sh BUILD_FOLDER [--renew]"
command -v abidw >/dev/null || fail "abidw is missing: install abigail-tools"
library=$(realpath -e "$1/lib/libheddle.so")
cd "$(dirname "$0")/../.."
baseline=tests/abi/baseline
now=$(mktemp -d)
trap 'rm -rf "$now"' EXIT

# The public types alone, with nothing of this machine and no attribute that is always the same.
describe() {
    abidw --headers-dir core/include --headers-dir sched/include --drop-private-types --drop-undefined-syms \
        --exported-interfaces-only --no-corpus-path --no-comp-dir-path --no-elf-needed --no-show-locs \
        --no-parameter-names --no-architecture --no-write-default-sizes --type-id-style hash "$1" |
        sed -E "s/^ +//; s# path='([^']*/)?((core|sched|tests)/[^']*)'# path='\2'#; s/ language='[^']*'//
                s/ (access='public'|visibility='default'|binding='global'|mangled-name='[^']*')//g"
}

describe "$library" >"$now/library.xml"
grep -q "<function-decl name='hd_wait'" "$now/library.xml" || fail "$library has no debug information"
cc -g -shared -Icore/include -Isched/include tests/abi/unreached.c -o "$now/unreached.so"
describe "$now/unreached.so" >"$now/unreached.xml"
# Most enums are the type of no parameter or field, so libabigail never meets them.
cat {core,sched}/include/heddle/*.h | tr -s ' \n' ' ' | grep -oE '\bHD_\w+ = -?\w+' |
    grep -v ^HD_MPI_ | sort >"$now/constants.txt"

if (($# == 2)); then
    cp "$now"/{library.xml,unreached.xml,constants.txt} $baseline
    exit
fi

# A suppression for appended fields could hide other changes to the same struct, so the additions are taken out
# instead, and then any difference is a break.
is_kept=true
for part in library unreached; do
    awk -f tests/abi/without_additions.awk "$baseline/$part.xml" "$now/$part.xml" >"$now/cut.xml"
    abidiff --no-default-suppression --no-added-syms --harmless "$baseline/$part.xml" "$now/cut.xml" || is_kept=false
done
if comm -23 $baseline/constants.txt "$now/constants.txt" | sed 's/^/No longer so: /' | grep .; then is_kept=false; fi
$is_kept || fail "this breaks programs that were built against an earlier release"
echo "The interface keeps all that $baseline records."
