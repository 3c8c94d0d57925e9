libtessera_la_SOURCES += mca/memheap/base/base.c mca/memheap/base/base.h
