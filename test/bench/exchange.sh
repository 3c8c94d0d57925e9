#!/usr/bin/env bash
# Times the record exchange beside the usual MPI way, in turn, on shared memory and over loopback
# TCP. PREFIX is Tessera's installation and MPI_BIN the folder of Open MPI's mpicc and mpirun.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
prefix=${PREFIX:-$here/../../build/stage/usr/local} mpi=${MPI_BIN:-/usr/bin}
pes=${1:-2} records=${2:-1000000} runs=${3:-5}

refuse() {
    echo "exchange.sh: $1" >&2
    exit 2
}
[[ $# -le 3 && "$pes $records $runs " =~ ^([1-9][0-9]*\ ){3}$ ]] ||
    refuse "usage: exchange.sh [PES [RECORDS [RUNS]]], by default 2 1000000 5"
[ -x "$prefix/bin/oshcc" ] || refuse "no oshcc in $prefix/bin. Run make stage, or set PREFIX."
[ -x "$mpi/mpicc" ] || refuse "no mpicc in $mpi. Install libopenmpi-dev, or set MPI_BIN."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
"$prefix/bin/oshcc" -O2 -o "$work/ours" "$here/exchange.c"
"$mpi/mpicc" -O2 -DWITH_MPI -o "$work/theirs" "$here/exchange.c"
export UCX_TLS=tcp,self UCX_NET_DEVICES=lo OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

median() {
    sort -n "$1" | awk -v middle=$((runs / 2 + 1)) 'NR == middle { print $1 }'
}

# row NAME TESSERA-OPTIONS OPEN-MPI-TRANSPORT
row() {
    rm -f "$work"/*.times
    for ((run = 0; run < runs; run++)); do
        "$prefix/bin/oshrun" -n "$pes" $2 "$work/ours" "$records" >>"$work/ours.times"
        "$mpi/mpirun" -n "$pes" --oversubscribe --mca pml ob1 --mca btl "$3,self" \
            --mca btl_tcp_if_include lo --mca oob_tcp_if_include lo \
            "$work/theirs" "$records" >>"$work/theirs.times"
    done
    [ "$(cut -d ' ' -f 2 "$work"/*.times | sort -u | wc -l)" = 1 ] || refuse "the results differ."
    awk -v name="$1" -v ours="$(median "$work/ours.times")" -v mpi="$(median "$work/theirs.times")" \
        'BEGIN { printf "| %s | %.3f | %.3f | %.2f |\n", name, ours, mpi, mpi / ours }'
}

echo "| $pes PEs, $records records each | Tessera, ms | Open MPI, ms | Ratio |"
echo '|---|--:|--:|--:|'
row 'Shared memory' '' vader
row 'TCP' '--mca spml ucx' tcp
