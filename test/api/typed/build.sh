# Source this after test/lib.sh, to run the whole API under any launcher or transport:
#
#   . "$SRC/test/api/typed/build.sh"
#   build_typed
#   prints "the API works" 'untyped: passed on 4 PEs' oshrun -n 4 "$TYPED"
#
# main.c gives the program's arguments. It is compiled once for all scripts, and again when its
# sources, the installed headers or the flags change.
TYPED_CACHE=$BUILD/test-work/typed-cache
TYPED=$TYPED_CACHE/typed
export TYPED_CACHE TYPED

# A release has the generated files among its sources.
generated() {
    local folder=$BUILD
    [ -e "$folder/oshmem/api/$1" ] || folder=$SRC
    echo "$folder/oshmem/api/$1"
}

compile_typed() {
    local flags=(-O0 -Wall -Wextra -Werror -I"$SRC/test" -I"$SRC/test/api/typed" $TEST_CFLAGS)
    local c=("$SRC"/test/api/typed/*.c "$(generated tests/routines.c)"
        "$(generated tests/generics.c)")
    local cxx key
    cxx=$(generated tests/overloads.cc)
    key=$(cat "${c[@]}" "$cxx" "$SRC"/test/{check.h,api/typed/typed.h} "$PREFIX"/include/shmem.h \
        "$PREFIX"/include/tessera/api/*.h | cksum && oshcc --showme "${flags[@]}")
    cd "$TYPED_CACHE" || return
    [ -e key ] && [ "$key" = "$(cat key)" ] && return
    rm -f key typed ./*.o
    oshcc -std=c11 "${flags[@]}" -c "${c[@]}" && oshc++ -std=c++11 "${flags[@]}" -c "$cxx" &&
        oshc++ $TEST_CFLAGS -o typed ./*.o && echo "$key" >key
}

build_typed() {
    mkdir -p "$TYPED_CACHE"
    (flock 9 && compile_typed) 9>"$TYPED_CACHE/lock" >"$OUT" 2>&1 && return
    report 1 "compile the typed tests"
    exit 1
}
