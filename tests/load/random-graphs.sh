#!/bin/bash
# Runs a range of short random graphs in several processes, and prints their totals and the seeds that failed.
# Each chunk of seeds leaves its log in FOLDER, and a second run with that folder does only the missing ones.
set -euo pipefail

chunk_size=1000
most_devices=8

if (($# < 3 || $# > 5)) || [[ ! -x $1 || ! "$3${4:-}${5:-}" =~ ^[0-9]+$ ]]; then
    echo "usage: $0 PATH/TO/test_short_graphs FOLDER COUNT [FIRST_SEED [PROCESSES]]" >&2
    exit 2
fi
program=$1 folder=$2 count=$3 first=${4:-1} processes=${5:-$((3 * $(nproc)))}

# Each graph has a runtime of its own, so spinning threads and fresh pages would be most of its cost.
export OMP_WAIT_POLICY=passive
export GLIBC_TUNABLES=glibc.malloc.arena_max=1:glibc.malloc.trim_threshold=100000000:glibc.pthread.stack_cache_size=1000000000

# A failure ends the program, so the chunk goes on behind that seed.
run_chunk() {
    local log=$1 seed=$2 end=$3 last
    : >"$log.part"
    while ((seed < end)) &&
        ! "$program" "host:$most_devices" short_graphs/ --seed "$seed" --count $((end - seed)) >>"$log.part" 2>&1; do
        last=$(awk -v last="$seed" '$1 == "seed" && $2 > last { last = $2 } END { print last }' "$log.part")
        echo "failed $last" >>"$log.part"
        seed=$((last + 1))
    done
    mv "$log.part" "$log"
}

stop_chunks() {
    for job in $(jobs -pr); do kill -- "-$job"; done
}

mkdir -p "$folder"
# With job control each chunk is a process group, which can be ended as a whole.
set -m
trap stop_chunks EXIT
logs=()
for ((seed = first; seed < first + count; seed += chunk_size)); do
    end=$((seed + chunk_size < first + count ? seed + chunk_size : first + count))
    logs+=("$folder/$seed-$((end - 1)).log")
    [[ -e ${logs[-1]} ]] && continue
    while (($(jobs -pr | wc -l) >= processes)); do wait -n; done
    run_chunk "${logs[-1]}" "$seed" "$end" &
done
wait

awk -v again="$program host:$most_devices short_graphs/ --count 1 --seed" '
    $1 == "seed" { seeds++ }
    $1 == "total" {
        name = substr($0, length($1 $2) + 3)
        if (!(name in totals)) names[++name_count] = name
        totals[name] += $2
    }
    $1 == "failed" { failures[++failure_count] = "seed " $2 " failed (" FILENAME "): " again " " $2 }
    END {
        for (i = 1; i <= name_count; i++) printf "%12.0f %s\n", totals[names[i]], names[i]
        for (i = 1; i <= failure_count; i++) print failures[i]
        printf "%d seeds ran, %d failed\n", seeds, failure_count
        exit failure_count > 0
    }' "${logs[@]}"
