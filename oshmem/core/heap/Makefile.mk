libtessera_la_SOURCES += oshmem/core/heap/heap.c oshmem/core/heap/heap.h
