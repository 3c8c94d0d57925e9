# For scripts that run the programs of test/api/cases.h.
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

# each_case TOPIC COMMAND...   like check, and also lists the cases that passed
each_case() {
    local topic=$1 name
    shift
    prints "$topic: the job ends well" '^passed ' "$@"
    for name in $(sed -n 's/^passed //p' "$OUT"); do
        report 0 "$topic: ${name//_/ }"
    done
}

# portable NAME...   builds those programs and runs them over each route that one node has
portable() {
    local name
    for name; do
        build "api/portable/$name.c" -pthread
        each_case "$name" oshrun -n 4 "./$name"
        check "$name: with no launcher" "./$name"
        check "$name: 7 PEs, basic collectives, buddy allocator" \
            oshrun -n 7 --mca scoll basic --mca memheap buddy "./$name"
        check "$name: 3 PEs whose globals are not shared" \
            oshrun -n 3 --mca oshmem_remap_static 0 "./$name"
    done
}
