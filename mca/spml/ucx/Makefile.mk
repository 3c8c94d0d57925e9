if HAVE_UCX
component_LTLIBRARIES += mca/spml/ucx/mca_spml_ucx.la
endif
mca_spml_ucx_mca_spml_ucx_la_SOURCES = mca/spml/ucx/component.c
mca_spml_ucx_mca_spml_ucx_la_CPPFLAGS = $(SDK_CPPFLAGS)
mca_spml_ucx_mca_spml_ucx_la_LDFLAGS = $(component_link_flags)
mca_spml_ucx_mca_spml_ucx_la_LIBADD = mca/common/net/libcomponent.la libtessera.la
