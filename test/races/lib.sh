# For the scripts that run this folder's programs, after test/lib.sh.
[[ $TEST_CFLAGS = *-fsanitize* ]] && skip_rest "data races" "the tests are built with a sanitizer"

# races FILE NAME...: the job's output, in ./report, has one report for each name and no other. A
# report has the name, and the one or two lines that FILE marks with it.
races() {
    local file=$1 name lines
    shift
    cat report
    tr -s '\n ' ' ' <report | sed 's/tessera: /\n/g' >reports
    for name; do
        lines=($(grep -nF "/* $name */" "$SRC/test/races/$file" | cut -d : -f 1))
        [ "$(grep -F "$name" reports | grep -w "$file:${lines[0]}" | grep -cw "$file:${lines[-1]}")" = 1 ] ||
            { echo "not once: $name" && return 1; }
    done
    grep -q "check: $# data race" report
}

# reports FILE 'NAME...' COMMAND...
reports() {
    "${@:3}" >report 2>&1
    [ $? = 1 ] || { cat report && return 1; }
    races "$1" $2
}

operations='put_put synced unfenced third_party passed_get other_context other_team atomic_put
    two_sizes two_types two_domains strided locked reduced one_way same_value unfinished'
accesses='load unsignalled early_result early_sum local offset copied
    measured rewritten two_kinds stack_element'
