component_LTLIBRARIES += mca/spml/sm/mca_spml_sm.la
mca_spml_sm_mca_spml_sm_la_SOURCES = mca/spml/sm/attach.c mca/spml/sm/component.c \
    mca/spml/sm/inbox.c mca/spml/sm/maps.c mca/spml/sm/sm.h
mca_spml_sm_mca_spml_sm_la_CPPFLAGS = $(SDK_CPPFLAGS)
mca_spml_sm_mca_spml_sm_la_LDFLAGS = $(component_link_flags)
mca_spml_sm_mca_spml_sm_la_LIBADD = libtessera.la
