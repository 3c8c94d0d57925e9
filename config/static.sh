#!/bin/sh
# Usage: static.sh ARCHIVE LIBRARY_OBJECT... [: FRAMEWORK_NAME COMPONENT_OBJECT...]...
# Makes libtessera.a from the shared build's objects. It has one member, so a program gets all of
# it. CC, OBJCOPY and AR name the tools. See opal/process/static.h.
set -eu
archive=$1 && shift
work=$archive.parts
rm -rf "$work" && mkdir "$work"

# The words up to the next colon.
objects() {
    for word; do
        [ "$word" != : ] || break
        printf '%s ' "$word"
    done
}

library=$(objects "$@")
names=
while [ $# -gt 0 ]; do
    word=$1 && shift
    [ "$word" = : ] || continue
    name=$1 && shift
    # Each keeps its own names to itself, as it would in a shared object.
    # shellcheck disable=SC2046
    $CC -r -nostdlib -o "$work/$name.o" $(objects "$@")
    $OBJCOPY --localize-hidden --redefine-sym "tsr_component=tsr_component_$name" "$work/$name.o"
    names="$names $name"
done

{
    for name in $names; do echo "extern const char tsr_component_$name[];"; done
    echo 'const void *const tsr_built_in_components[] = {'
    for name in $names; do echo "    tsr_component_$name,"; done
    echo '    0};'
} | $CC -fPIC -x c -c -o "$work/table.o" -

# Pages are at most 64 KiB. Our constructors run before every library's, as -z initfirst has them
# do in the shared build, and our destructors after the program's.
cat >"$work/script" <<'END'
SECTIONS {
    .data.rel.ro 0 : { *(.data.rel.ro .data.rel.ro.*) }
    tsr_own_data 0 : ALIGN(65536) {
        tsr_own_data_start = .;
        *(.data .data.* .bss .bss.* COMMON)
        . = ALIGN(65536);
        tsr_own_data_end = .;
    }
    .preinit_array 0 : { *(.init_array) }
    .fini_array.00101 0 : { *(.fini_array) }
}
END
# shellcheck disable=SC2086
$CC -r -nostdlib -Wl,-T,"$work/script" -o "$work/tessera" $library "$work"/*.o
$OBJCOPY --localize-hidden "$work/tessera" "$work/tessera.o"
rm -f "$archive"
$AR rcs "$archive" "$work/tessera.o"
rm -rf "$work"
