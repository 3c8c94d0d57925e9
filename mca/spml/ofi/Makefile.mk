if HAVE_OFI
component_LTLIBRARIES += mca/spml/ofi/mca_spml_ofi.la
endif
mca_spml_ofi_mca_spml_ofi_la_SOURCES = mca/spml/ofi/component.c
mca_spml_ofi_mca_spml_ofi_la_CPPFLAGS = $(SDK_CPPFLAGS)
mca_spml_ofi_mca_spml_ofi_la_LDFLAGS = $(component_link_flags)
mca_spml_ofi_mca_spml_ofi_la_LIBADD = mca/common/net/libcomponent.la libtessera.la
