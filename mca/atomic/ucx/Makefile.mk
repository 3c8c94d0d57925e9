if HAVE_UCX
component_LTLIBRARIES += mca/atomic/ucx/mca_atomic_ucx.la
endif
mca_atomic_ucx_mca_atomic_ucx_la_SOURCES = mca/atomic/ucx/component.c
mca_atomic_ucx_mca_atomic_ucx_la_CPPFLAGS = $(SDK_CPPFLAGS)
mca_atomic_ucx_mca_atomic_ucx_la_LDFLAGS = $(component_link_flags)
mca_atomic_ucx_mca_atomic_ucx_la_LIBADD = mca/common/net/libcomponent.la libtessera.la
