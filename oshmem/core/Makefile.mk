libtessera_la_SOURCES += oshmem/core/entry.h
