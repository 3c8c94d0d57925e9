# A user's project: see ../consumers.sh.
cmake_minimum_required(VERSION 3.13)
project(consumer C CXX)
enable_testing()

find_package(Tessera 0.1 REQUIRED)
find_package(Tessera REQUIRED) # as a subproject would, again

add_executable(in_c ../consumer.c)
target_link_libraries(in_c PRIVATE Tessera::tessera)
add_test(NAME in_c COMMAND Tessera::oshrun -n 2 $<TARGET_FILE:in_c>)

configure_file(../consumer.c consumer.cc COPYONLY)
add_executable(in_cxx consumer.cc)
target_link_libraries(in_cxx PRIVATE ${Tessera_LIBRARIES})
add_test(NAME in_cxx COMMAND ${Tessera_LAUNCHER} -n 2 $<TARGET_FILE:in_cxx>)
