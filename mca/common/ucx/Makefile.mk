# The only code that links UCX. It is in a folder of its own, where the loader does not look.
if HAVE_UCX
ucxdir = $(componentdir)/ucx
ucx_LTLIBRARIES = mca/common/ucx/libtessera_ucx.la
install_ucx = install-ucxLTLIBRARIES
$(install_ucx): install-libLTLIBRARIES
endif
mca_common_ucx_libtessera_ucx_la_SOURCES = mca/common/ucx/context.c \
    mca/common/ucx/log.c mca/common/ucx/operations.c mca/common/ucx/private.h \
    mca/common/ucx/tcp.c mca/common/ucx/worker.c
mca_common_ucx_libtessera_ucx_la_CPPFLAGS = $(SDK_CPPFLAGS) $(UCX_CFLAGS)
mca_common_ucx_libtessera_ucx_la_LDFLAGS = $(component_link_flags)
mca_common_ucx_libtessera_ucx_la_LIBADD = mca/common/net/libnet.la libtessera.la $(UCX_LIBS)
