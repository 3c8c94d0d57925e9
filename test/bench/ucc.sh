#!/usr/bin/env bash
# Usage: ucc.sh [HOSTS]
# Times scoll/ucc beside scoll/hier on the simulated hosts, by default h1:2,h2:2,h3:2, all on UCC's
# UCX. Each figure is the least of three jobs. PREFIX is Tessera's installation.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
bin=${PREFIX:-$here/../../build/stage/usr/local}/bin hosts=${1:-h1:2,h2:2,h3:2}
ucc=$("$here/../components/ucc_prepare")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/plugin"
"$bin/oshcc" -O2 -o "$work/collectives" "$here/collectives.c"
"$bin/oshcc" -O2 -D_GNU_SOURCE -fPIC -shared -I"$ucc/include" -o "$work/plugin/mca_scoll_ucc.so" \
    "$here"/../../mca/scoll/ucc/*.c

for _ in 1 2 3; do
    column=0
    for setting in "0 40" "1 40" "1 20"; do
        column=$((column + 1))
        "$here/../hosts/with-hosts" "$bin/oshrun" --host "$hosts" -x LD_LIBRARY_PATH="$ucc/lib" \
            --mca mca_base_component_path "$work/plugin" --mca scoll_ucc_enable "${setting% *}" \
            --mca scoll_ucc_priority "${setting#* }" "$work/collectives" | sed "s/\$/|$column/"
    done
done | awk -F '|' '
    !($1 in seen) { seen[$1]; names[++rows] = $1 }
    !(($1, $3) in least) || $2 < least[$1, $3] { least[$1, $3] = $2 }
    END {
        print "| Microseconds | `hier` | `ucc` | `ucc` among the leaders |\n|---|--:|--:|--:|"
        for (i = 1; i <= rows; i++) {
            n = names[i]
            printf "| %s | %d | %d | %d |\n", n, least[n, 1], least[n, 2], least[n, 3]
            for (c = 2; c <= 3; c++)
                sum[c] += log(least[n, c] / least[n, 1])
        }
        printf "| Geometric mean, relative | 1.00 | %.2f | %.2f |\n", exp(sum[2] / rows), exp(sum[3] / rows)
    }'
