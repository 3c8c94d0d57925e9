# The only code that links libfabric. It is in a folder of its own, where the loader does not look.
if HAVE_OFI
ofidir = $(componentdir)/ofi
ofi_LTLIBRARIES = mca/common/ofi/libtessera_ofi.la
install_ofi = install-ofiLTLIBRARIES
$(install_ofi): install-libLTLIBRARIES
endif
mca_common_ofi_libtessera_ofi_la_SOURCES = mca/common/ofi/domain.c mca/common/ofi/operations.c \
    mca/common/ofi/private.h mca/common/ofi/providers.h mca/common/ofi/worker.c
mca_common_ofi_libtessera_ofi_la_CPPFLAGS = $(SDK_CPPFLAGS) $(LIBFABRIC_CFLAGS)
mca_common_ofi_libtessera_ofi_la_LDFLAGS = $(component_link_flags)
mca_common_ofi_libtessera_ofi_la_LIBADD = mca/common/net/libnet.la libtessera.la $(LIBFABRIC_LIBS)
