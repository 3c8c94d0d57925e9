# For scripts that run the programs of test/api/cases.h.
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

# each_case NAME COMMAND...   like check, but the job must also have reached its last case
each_case() {
    prints "$1" '^passed ' "${@:2}"
}

# portable NAME...   builds those programs and runs them over each route that one node has
portable() {
    local name
    for name; do
        build "api/portable/$name.c" -pthread
        each_case "$name" oshrun -n 4 "./$name"
        each_case "$name: with no launcher" "./$name"
        each_case "$name: 7 PEs, basic collectives, buddy allocator" \
            oshrun -n 7 --mca scoll basic --mca memheap buddy "./$name"
        each_case "$name: 3 PEs whose globals are not shared" \
            oshrun -n 3 --mca oshmem_remap_static 0 "./$name"
    done
}
