# Shared by the test scripts, which run from the build folder after `make stage` and print TAP.
#
#   build FILE [FLAGS...]          compile test/FILE (or an absolute path) to ./NAME
#   check NAME COMMAND...          COMMAND exits 0
#   prints NAME REGEX COMMAND...   it exits 0 and its output matches the extended REGEX
#   fails NAME STATUS REGEX COMMAND...   it exits with STATUS and its output matches
#   skip NAME REASON
#   skip_rest NAME REASON          the same, and the script ends
#   long                           whether TEST_LONG=1 asks for whole matrices and long runs
#
# A COMMAND is a program or a shell function. It is ended, with its process group, after $LIMIT
# seconds. Its output stays in $OUT. The script runs in an empty folder of its own,
# beside other scripts.
# In a build without UCX, a COMMAND whose options ask for it is skipped.
#
# A script passes only if it reaches its last line or skip_rest, so `exit` is always a failure.
set -u
BUILD=$PWD
. "$BUILD/test-env.sh"
LIMIT=60
if [ ! -e "$PREFIX/bin/oshcc" ] || [ ! -e "$PREFIX/lib/libtessera.so" ]; then
    echo "Bail out! The tests need bin and lib in $PREFIX: configure with no folder but --prefix."
    exit 1
fi

WORK=$BUILD/test-work/$(basename "$(dirname "$0")")-$(basename "$0" .test)
OUT=$WORK/output

# The script starts again as a copy with one more line, which alone prints the plan.
if [ -z "${tap_count:-}" ]; then
    tap_count=0 tap_failed=0
    trap 'echo "# The script ended early. To do so on purpose, call: skip_rest NAME REASON"; exit 1' EXIT
    rm -rf "$WORK" && mkdir -p "$WORK" && { cat "$0" && printf '\n\ntap_end\n'; } >"$WORK.test" &&
        . "$WORK.test"
    exit 1
fi
PATH=$PREFIX/bin:$PATH
cd "$WORK" || exit 1

# The user's own settings must not reach the jobs, and UCX must stay off real interfaces.
unset $(compgen -e | grep -E '^(TESSERA_|OMPI_|SHMEM_|SMA_|OSHMEM_|SLURM_|PMIX?_|PALS_|FLUX_|UCX_)')
unset MAKEFLAGS MFLAGS MAKELEVEL
export HOME=$WORK UCX_TLS=tcp,self UCX_NET_DEVICES=lo
export SRC BUILD PREFIX WORK OUT TEST_CFLAGS

# A script may have put a trap of its own in place of ours.
tap_end() {
    [[ $(trap -p EXIT) = *skip_rest* ]] && trap - EXIT
    [[ $(trap -p EXIT) = *tap_count* ]] && report 1 'take echo "1..$tap_count" out of the trap'
    [ $tap_count != 0 ] || report 1 "the script checks something"
    echo "1..$tap_count"
    awk -v wall=$SECONDS -v tick="$(getconf CLK_TCK)" '
        { printf "# took %d s, and %d s of processor time\n", wall, ($14 + $15 + $16 + $17) / tick }
    ' /proc/$$/stat
    exit $((tap_failed != 0))
}

# report OK NAME [WHY]
report() {
    tap_count=$((tap_count + 1))
    if [ "$1" = 0 ]; then
        echo "ok $tap_count - $2"
    else
        tap_failed=1
        echo "not ok $tap_count - $2"
        { echo "${3:-}"; tail -n 40 "$OUT" 2>/dev/null; } | sed 's/^/# /'
    fi
}

skip() {
    tap_count=$((tap_count + 1))
    echo "ok $tap_count - $1 # SKIP $2"
}

skip_rest() {
    skip "$@"
    tap_end
}

long() {
    [ "${TEST_LONG:-}" = 1 ]
}

limited() {
    export -f $(compgen -A function)
    timeout -k 5 "$LIMIT" bash -c '"$@"' - "$@" >"$OUT" 2>&1 </dev/null
}

fails() {
    local name=$1 expected=$2 regex=$3 status
    shift 3
    if [[ $* =~ --mca\ (spml\ ucx|spml_sm_domain_size) ]] &&
        [ ! -e "$PREFIX/lib/tessera/mca_spml_ucx.so" ]; then
        skip "$name" "the ucx component is not built"
        return
    fi
    limited "$@"
    status=$?
    [ "$status" = "$expected" ] && { [ -z "$regex" ] || grep -Eq -- "$regex" "$OUT"; }
    report $? "$name" "$*: status $status, expected $expected${regex:+ and output like: $regex}"
}

prints() {
    fails "$1" 0 "${@:2}"
}

check() {
    fails "$1" 0 '' "${@:2}"
}

build() {
    local file=$1 compiler=oshcc name
    shift
    [[ $file = /* ]] || file=$SRC/test/$file
    [[ $file = *.cc ]] && compiler=oshc++
    name=$(basename "${file%.*}")
    $compiler -O2 -g -Wall -Wextra -D_GNU_SOURCE -I"$SRC/test" $TEST_CFLAGS -o "$name" "$file" \
        "$@" >"$OUT" 2>&1 && return
    report 1 "compile $file"
    exit 1
}
