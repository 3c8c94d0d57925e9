# The only code that links UCX. It is in a folder of its own, where the loader does not look.
if HAVE_UCX
ucxdir = $(componentdir)/ucx
ucx_LTLIBRARIES = mca/common/ucx/libtessera_ucx.la
install_ucx = install-ucxLTLIBRARIES
$(install_ucx): install-libLTLIBRARIES
endif
mca_common_ucx_libtessera_ucx_la_SOURCES = mca/common/ucx/device.c mca/common/ucx/interface.h \
    mca/common/ucx/keys.c mca/common/ucx/liveness.c mca/common/ucx/packet.c \
    mca/common/ucx/private.h mca/common/ucx/progress.c mca/common/ucx/runtime.c \
    mca/common/ucx/worker.c
mca_common_ucx_libtessera_ucx_la_CPPFLAGS = $(SDK_CPPFLAGS) $(UCX_CFLAGS) $(LIBEVENT_CFLAGS)
mca_common_ucx_libtessera_ucx_la_LDFLAGS = $(component_link_flags)
mca_common_ucx_libtessera_ucx_la_LIBADD = libtessera.la $(UCX_LIBS) $(LIBEVENT_LIBS)
