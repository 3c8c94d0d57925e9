# For the scripts that run check.c, after test/lib.sh.
build faults/check.c -O0 -pthread
mv check wrong

# reported CASE REGEX LAUNCHER...: status 1, the text, and each line that check.c marks for the case.
reported() {
    local name=$1 regex=$2 status line
    "${@:3}" ./wrong "$name" >report 2>&1
    status=$?
    cat report
    [ $status = 1 ] && tr -s '\n ' ' ' <report | grep -Eq -- "$regex" || return
    for line in $(grep -nF "/* $name */" "$SRC/test/faults/check.c" | cut -d : -f 1); do
        grep -qw "check.c:$line" report || return
    done
}

# finds CASE REGEX: on three PEs.
finds() {
    check "${1//_/ } is reported" reported "$1" "$2" oshrun --check -n 3
}
