component_LTLIBRARIES += mca/atomic/basic/mca_atomic_basic.la
mca_atomic_basic_mca_atomic_basic_la_SOURCES = mca/atomic/basic/basic.c
mca_atomic_basic_mca_atomic_basic_la_CPPFLAGS = $(SDK_CPPFLAGS)
mca_atomic_basic_mca_atomic_basic_la_LDFLAGS = $(component_link_flags)
mca_atomic_basic_mca_atomic_basic_la_LIBADD = libtessera.la
