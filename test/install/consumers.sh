# Builds with pkg-config and CMake, against the installation that PKG_CONFIG_PATH and
# CMAKE_PREFIX_PATH name. Each function makes FOLDER, and builds and runs there.
unset LD_LIBRARY_PATH MAKEFLAGS MFLAGS
MAPPED='globals are mapped on 2 PEs'

# with_pkg_config FOLDER COMPILER...
with_pkg_config() {
    mkdir "$1" && cd "$1" && shift &&
        eval '"$@" $TEST_CFLAGS -Wl,--as-needed -o consumer "$SRC/test/install/consumer.c"' \
            "$(pkg-config --cflags --libs tessera)" &&
        "$(pkg-config --variable=launcher tessera | sed 's/\\ / /g')" -n 2 ./consumer
}

# cmake_build SOURCE FOLDER
cmake_build() {
    CFLAGS=$TEST_CFLAGS CXXFLAGS=$TEST_CFLAGS LDFLAGS=-Wl,--as-needed cmake -S "$1" -B "$2" &&
        cmake --build "$2"
}

# with_cmake FOLDER
with_cmake() {
    cmake_build "$SRC/test/install/cmake" "$1" && cd "$1" && ctest --verbose
}

# plugin_serves FOLDER: the example plug-in that was built there.
plugin_serves() {
    oshrun -n 2 --mca mca_base_component_path "$1" --mca scoll example,basic \
        --mca scoll_base_verbose 10 oshmem_verify --quick --op barrier >"$1/log" 2>&1 &&
        grep 'module example' "$1/log" || { cat "$1/log" && false; }
}
