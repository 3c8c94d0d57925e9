libtessera_la_SOURCES += mca/atomic/base/base.c mca/atomic/base/base.h
