# Shared by the oshrun tests, after test/lib.sh.

build_client() {
    build faults/oshrun_client.c $(pkg-config --cflags --libs pmix)
}

# equal EXPECTED ACTUAL
equal() {
    [ "$1" = "$2" ] || { printf 'expected:\n%s\ngot:\n%s\n' "$1" "$2"; return 1; }
}

# gives STATUS TEXT COMMAND...: its whole output, sorted and with | between lines, is TEXT.
gives() {
    "${@:3}" >given 2>&1
    equal "$1 $2" "$? $(LC_ALL=C sort given | paste -sd '|')"
}

# eventually COMMAND...
eventually() {
    for _ in $(seq 400); do
        "$@" && return
        sleep 0.05
    done
    echo "never true: $*"
    return 1
}

has_lines() {
    [ -e "$1" ] && [ "$(wc -l <"$1")" -ge "$2" ]
}

# all_gone FILE: no process listed in FILE runs. A zombie is for init to collect.
all_gone() {
    local pid
    for pid in $(cat "$1"); do
        grep -qs '^State:.[^Z]' "/proc/$pid/status" && return 1
    done
    return 0
}
