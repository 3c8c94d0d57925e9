# The kernels have flags of their own: `omp simd` vectorises at plain -O2 with no OpenMP run time,
# and a fused multiply-add would round differently from node to node.
noinst_LTLIBRARIES += oshmem/kernels/libkernels.la
oshmem_kernels_libkernels_la_SOURCES = oshmem/kernels/kernels.c
oshmem_kernels_libkernels_la_CFLAGS = $(AM_CFLAGS) -fopenmp-simd -ffp-contract=off
libtessera_la_LIBADD += oshmem/kernels/libkernels.la
