#!/usr/bin/env bash
# Prints the table of cache-line counts in docs/shared-memory-collectives.md. It builds
# test/unit/sm_counts.c, unless the argument names that program.
set -eu
SRC=$(cd "$(dirname "$0")/../.." && pwd)
. "$SRC/test/unit/sm_lib.sh"
if [ $# = 0 ]; then
    work=$(mktemp -d)
    trap 'rm -r "$work"' EXIT
    cd "$work"
    sm_watched
    sm_counts
fi

for call in "barrier 0" {reduce,broadcast,scan}\ {8,4096} {collect,fcollect,alltoall}\ {8,128} "lock 0"; do
    counts=$(HWLOC_SYNTHETIC=$sm_machine "${1:-./counts}" 128 $call)
    read -r _ reads writes path in_a_row _ <<<"$counts"
    echo "| ${call/ / | } | $reads | $path | $writes | $in_a_row |"
done
