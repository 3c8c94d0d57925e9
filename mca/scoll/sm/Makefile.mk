component_LTLIBRARIES += mca/scoll/sm/mca_scoll_sm.la
mca_scoll_sm_mca_scoll_sm_la_SOURCES = mca/scoll/sm/alltoall.c mca/scoll/sm/broadcast.c \
    mca/scoll/sm/collect.c mca/scoll/sm/component.c mca/scoll/sm/oversubscribed.c mca/scoll/sm/barrier.h \
    mca/scoll/sm/reduce.c mca/scoll/sm/scan.c mca/scoll/sm/shape.c mca/scoll/sm/shape.h \
    mca/scoll/sm/setup.c mca/scoll/sm/sm.h mca/scoll/sm/tree.c mca/scoll/sm/records.c \
    mca/scoll/sm/barrier.c mca/scoll/sm/division.c mca/scoll/sm/division.h mca/scoll/sm/placement.c
mca_scoll_sm_mca_scoll_sm_la_CPPFLAGS = $(SDK_CPPFLAGS)
mca_scoll_sm_mca_scoll_sm_la_LDFLAGS = $(component_link_flags)
mca_scoll_sm_mca_scoll_sm_la_LIBADD = libtessera.la
