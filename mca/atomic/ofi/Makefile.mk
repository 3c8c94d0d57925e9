if HAVE_OFI
component_LTLIBRARIES += mca/atomic/ofi/mca_atomic_ofi.la
endif
mca_atomic_ofi_mca_atomic_ofi_la_SOURCES = mca/atomic/ofi/component.c
mca_atomic_ofi_mca_atomic_ofi_la_CPPFLAGS = $(SDK_CPPFLAGS)
mca_atomic_ofi_mca_atomic_ofi_la_LDFLAGS = $(component_link_flags)
mca_atomic_ofi_mca_atomic_ofi_la_LIBADD = mca/common/net/libcomponent.la libtessera.la
