component_LTLIBRARIES += mca/scoll/hier/mca_scoll_hier.la
mca_scoll_hier_mca_scoll_hier_la_SOURCES = mca/scoll/hier/collect.c mca/scoll/hier/component.c \
    mca/scoll/hier/hier.h mca/scoll/hier/layout.c mca/scoll/hier/stages.c
mca_scoll_hier_mca_scoll_hier_la_CPPFLAGS = $(SDK_CPPFLAGS)
mca_scoll_hier_mca_scoll_hier_la_LDFLAGS = $(component_link_flags)
mca_scoll_hier_mca_scoll_hier_la_LIBADD = libtessera.la
