# Shared by the tests of the diagnoses, after test/lib.sh.
. "$SRC/test/faults/oshrun_lib.sh"
build faults/diag.c -pthread -O0
ulimit -c 0

# at MARK: the place in diag.c that ends with this comment.
at() {
    echo "at diag.c:$(grep -nF "/* $1 */" "$SRC/test/faults/diag.c" | cut -d: -f1)"
}

# has FILE REGEX...: each matches a line.
has() {
    local regex
    for regex in "${@:2}"; do
        grep -Eq -- "$regex" "$1" || return
    done
}

# asked_until PID REGEX...: sends SIGUSR1 until the file "log" has all of them.
asked_until() {
    for _ in $(seq 60); do
        kill -USR1 "$1"
        sleep 0.5
        has log "${@:2}" && return
    done
    return 1
}

# started PES: all have said in "log" that they are about to be stuck.
started() {
    [ "$(grep -c 'is process' log)" = "$1" ]
}
