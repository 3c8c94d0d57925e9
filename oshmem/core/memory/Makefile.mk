libtessera_la_SOURCES += oshmem/core/memory/segment.c oshmem/core/memory/segment.h \
    oshmem/core/memory/work.c oshmem/core/memory/work.h
