# It loads UCC itself, so that a job which does not use that never does.
if HAVE_UCC
component_LTLIBRARIES += mca/scoll/ucc/mca_scoll_ucc.la
endif
mca_scoll_ucc_mca_scoll_ucc_la_SOURCES = mca/scoll/ucc/collectives.c mca/scoll/ucc/component.c \
    mca/scoll/ucc/context.c mca/scoll/ucc/private.h
mca_scoll_ucc_mca_scoll_ucc_la_CPPFLAGS = $(SDK_CPPFLAGS) $(UCC_CFLAGS) \
    -DUCC_FOLDER='"$(UCC_FOLDER)"'
mca_scoll_ucc_mca_scoll_ucc_la_LDFLAGS = $(component_link_flags)
mca_scoll_ucc_mca_scoll_ucc_la_LIBADD = libtessera.la -ldl
