# For scripts that compare two states of the library's interface.
export LC_ALL=C

# nothing ADVICE COMMAND...: the command prints nothing.
nothing() {
    "${@:2}" >found || return
    [ -s found ] || return 0
    cat found && echo "$1" && return 1
}
BREAK='Programs or plug-ins that are already built need these as they were. Restore them.'

# Only these may rise: tables that carry their size, structures that the library alone makes and
# hands over singly, and the counts that end an enumeration. Their members stay where they are.
GROWING='^(sizeof[(]tsr_(component|spml|atomic|scoll|memheap|job|group|segment|records)_t[)]'
export GROWING+='|TSR_(COLL_OPS|TYPES|OPERATORS))$'

# broken EARLIER LATER: compares what two programs from abi_layout.pl printed.
broken() {
    awk 'NR == FNR { now[$1] = $0; first[$1] = $2; next }
        now[$1] != $0 && !($1 ~ ENVIRON["GROWING"] && first[$1] > $2) {
            print "pinned: " $0 "; now: " (now[$1] ? now[$1] : "gone") }' "$2" "$1"
}
