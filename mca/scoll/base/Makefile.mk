libtessera_la_SOURCES += mca/scoll/base/algorithms.c mca/scoll/base/base.h \
    mca/scoll/base/buffer_cache.c mca/scoll/base/buffer_cache.h mca/scoll/base/chain.c \
    mca/scoll/base/chain.h mca/scoll/base/override.c mca/scoll/base/records.c \
    mca/scoll/base/records.h mca/scoll/base/records_passes.c mca/scoll/base/records_rounds.c \
    mca/scoll/base/rules.c

# The kernels have flags of their own: `omp simd` vectorises at plain -O2 with no OpenMP run time,
# and a fused multiply-add would round differently from node to node.
noinst_LTLIBRARIES += mca/scoll/base/libkernels.la
mca_scoll_base_libkernels_la_SOURCES = mca/scoll/base/kernels.c
mca_scoll_base_libkernels_la_CFLAGS = $(AM_CFLAGS) -fopenmp-simd -ffp-contract=off
libtessera_la_LIBADD += mca/scoll/base/libkernels.la
