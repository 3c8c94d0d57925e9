# Shared by the scripts that run one program both as a plain process and as a PE. The plain run
# shows that the test asks only for what the system promises.
#
#   build_both FILE [FLAGS...]       test/process/FILE becomes ./NAME and ./NAME-plain
#   both TITLE NAME [ARGUMENT...]    each exits 0; the job has $PES PEs, by default 2
. "$(dirname "${BASH_SOURCE[0]}")/../card/lib.sh"

# plain/shmem.h stands in for the library.
build_both() {
    local file=$SRC/test/process/$1 name=${1%.*}
    shift
    build "$file" "$@"
    $(oshcc --showme:command) -O2 -g -Wall -Wextra -D_GNU_SOURCE -I"$SRC/test/process/plain" \
        -I"$SRC/test" $TEST_CFLAGS -o "$name-plain" "$file" "$@" >"$OUT" 2>&1 && return
    report 1 "compile $file as a plain program"
    exit 1
}

both() {
    check "$1: a plain process" "./$2-plain" "${@:3}"
    check "$1: a PE" oshrun -n "${PES:-2}" "./$2" "${@:3}"
}
