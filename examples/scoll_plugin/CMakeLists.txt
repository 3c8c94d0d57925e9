# The same as the Makefile, for CMake:
#     cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
cmake_minimum_required(VERSION 3.13)
project(scoll_example C)

find_package(Tessera 0.1 REQUIRED)
tessera_add_plugin(mca_scoll_example example.c)
