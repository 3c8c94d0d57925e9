# in_every_mode NAME REGEX PES PROGRAM...: on shared memory, on UCX, and on both.
in_every_mode() {
    local mode
    for mode in '' '--mca spml ucx' '--mca spml_sm_domain_size 2'; do
        prints "$1, $3 PEs${mode:+, $mode}" "$2" oshrun -n "$3" $mode "${@:4}"
    done
}

# all_called REGEX PROGRAM...: the programs call every exported routine that matches.
all_called() {
    nm -D --defined-only "$PREFIX/lib/libtessera.so" | awk '$2 == "W" { print $3 }' |
        grep -E "$1" | sort >exported
    nm -u "${@:2}" | awk '{ print $2 }' | sort -u >called
    [ -s exported ] && ! comm -23 exported called | grep .
}
