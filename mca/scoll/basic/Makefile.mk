component_LTLIBRARIES += mca/scoll/basic/mca_scoll_basic.la
mca_scoll_basic_mca_scoll_basic_la_SOURCES = \
    mca/scoll/basic/alltoall_bruck.c \
    mca/scoll/basic/alltoall_pairwise.c \
    mca/scoll/basic/barrier_dissemination.c \
    mca/scoll/basic/barrier_linear.c \
    mca/scoll/basic/barrier_tree.c \
    mca/scoll/basic/basic.h \
    mca/scoll/basic/broadcast_knomial.c \
    mca/scoll/basic/broadcast_scatter_allgather.c \
    mca/scoll/basic/collect.c \
    mca/scoll/basic/component.c \
    mca/scoll/basic/exchange_crystal.c \
    mca/scoll/basic/exchange_direct.c \
    mca/scoll/basic/fcollect_bruck.c \
    mca/scoll/basic/fcollect_ring.c \
    mca/scoll/basic/pieces.c \
    mca/scoll/basic/reduce_rabenseifner.c \
    mca/scoll/basic/reduce_recursive_doubling.c \
    mca/scoll/basic/reduce_ring.c \
    mca/scoll/basic/scan_linear.c \
    mca/scoll/basic/scan_recursive_doubling.c \
    mca/scoll/basic/scratch.c
mca_scoll_basic_mca_scoll_basic_la_CPPFLAGS = $(SDK_CPPFLAGS)
mca_scoll_basic_mca_scoll_basic_la_LDFLAGS = $(component_link_flags)
mca_scoll_basic_mca_scoll_basic_la_LIBADD = libtessera.la
