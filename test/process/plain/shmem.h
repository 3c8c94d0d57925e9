/* A job of one PE with no library, so that a test program also runs as a plain process. */
#ifndef TEST_PLAIN_SHMEM_H
#define TEST_PLAIN_SHMEM_H

#include <stdlib.h>

#define PLAIN_PROCESS 1

#define shmem_init() ((void)0)
#define shmem_finalize() ((void)0)
#define shmem_barrier_all() ((void)0)
#define shmem_my_pe() 0
#define shmem_n_pes() 1
#define shmem_malloc malloc
#define shmem_calloc calloc
#define shmem_realloc realloc
#define shmem_free free
#define shmem_ptr(address, pe) ((void)(pe), (void *)(address))
#define shmem_long_p(dest, value, pe) ((void)(pe), (void)(*(dest) = (value)))
#define shmem_long_g(source, pe) ((void)(pe), *(source))

#endif
