# For the scripts in this folder. It ends the script with a skip where they cannot run.
. "$(dirname "$0")/../lib.sh"
# Open MPI has an oshrun and an oshcc too, so ours stay first.
PATH=$PREFIX/bin:/usr/bin:$PATH:/usr/sbin

give_up() {
    skip_rest "$(basename "$0" .test)" "$1"
}

needs() {
    local tool
    for tool; do
        command -v "$tool" >/dev/null || give_up "$tool is not installed"
    done
}

# on_hosts COMMAND...: a program or function, on hosts of its own.
on_hosts() {
    "$SRC/test/hosts/with-hosts" bash -c '"$@"' - "$@"
}

# Five PEs, placed as 0 | 1,2,3 | 4 or as 0,3 | 1,4 | 2.
uneven() {
    mpirun --host h1:1,h2:3,h3:1 -n 5 "$@"
}

round_robin() {
    mpirun --host h1:2,h2:2,h3:2 --map-by node -n 5 "$@"
}

has_pmi() {
    grep -q "define TSR_PMI${1:-} " "$BUILD/config.h"
}

build_with_mpich() {
    build hosts/hybrid.c $(mpicc.mpich -show | cut -d ' ' -f 2-)
}

# ends NAME ARGUMENT...: of api/endings.py.
ends() {
    check "$1" python3 "$SRC/test/api/endings.py" "${@:2}"
}

needs mpirun
[ -e "$PREFIX/lib/tessera/mca_spml_ucx.so" ] || give_up "the ucx component is not built"
on_hosts true 2>"$OUT" || give_up "$(cat "$OUT")"
