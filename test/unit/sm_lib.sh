# Builds scoll/sm without the library, for test/unit/sm.test and test/bench/counts.sh. Needs $SRC.

sm_compile() {
    cc -std=c11 -D_GNU_SOURCE -U_FORTIFY_SOURCE -pthread -I"$SRC" -I"$SRC/include" -I"$SRC/test" \
        $(pkg-config --cflags hwloc) "$@"
}

# sm_objects FOLDER FLAGS...: the component and what it calls.
sm_objects() {
    mkdir -p "$1" && (cd "$1" && for file in "$SRC"/mca/scoll/sm/*.c "$SRC/mca/scoll/base/kernels.c" \
        "$SRC/opal/util/copy.c" "$SRC/opal/topology/topology.c" "$SRC/test/unit/sm_library.c"; do
        [ "${file##*/}" = records.c ] || sm_compile -c "${@:2}" "$file" || exit
    done)
}

# With the sanitizer's calls, but not yet its library.
sm_watched() {
    sm_objects watched -O0 -fno-builtin -fsanitize=thread
}

sm_counts() {
    sm_compile -c -fsanitize=thread "$SRC/test/unit/sm_lock.c" &&
        sm_compile -O2 -fno-builtin -o counts "$SRC"/test/unit/sm_{counts,caches}.c sm_lock.o watched/*.o \
            -Wl,--wrap=memcpy,--wrap=memmove,--wrap=memset $(pkg-config --libs hwloc)
}

# 128 cores in 8 domains.
export sm_machine='package:2 numa:4 l3:1 l2:16 pu:1'
