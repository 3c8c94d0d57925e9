/* What random_updates.c, index_gather.c and graph_search.c share. They use OpenSHMEM 1.4 alone, so
 * that other libraries can run them too. */
#ifndef WORKLOAD_H
#define WORKLOAD_H

#include <shmem.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>

/* An element of an array that is spread over the PEs. */
typedef struct {
    int pe;
    int index;
} place_t;

static int me, npes;

/* A number that looks random: the finaliser of SplitMix64. */
static inline uint64_t mix(uint64_t x)
{
    x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
    return x ^ x >> 31;
}

static inline long number_of(place_t place)
{
    return (long)place.pe << 32 | place.index;
}

/* The place that `seed` picks, where every PE has `length` elements. */
static inline place_t random_place(long seed, int length)
{
    const uint64_t bits = mix((uint64_t)seed + 1);
    return (place_t){(int)((bits >> 32) * (uint64_t)npes >> 32),
                     (int)((bits & UINT32_MAX) * (uint64_t)length >> 32)};
}

/* Starts the library, and returns the program's one argument. */
static inline int start(int argc, char **argv, const char *meaning, int usual)
{
    shmem_init();
    me = shmem_my_pe();
    npes = shmem_n_pes();
    char *end = NULL;
    const long count = argc > 1 ? strtol(argv[1], &end, 10) : usual;
    if (argc > 2 || (end && *end) || count < 1 || count > 100000000) {
        if (me == 0)
            fprintf(stderr, "Usage: %s [%s on each PE, from 1 to 100000000; default %d]\n", argv[0],
                    meaning, usual);
        shmem_finalize();
        exit(2);
    }
    return (int)count;
}

/* Symmetric, and not yet filled. */
static inline void *allocate(int count, size_t size)
{
    void *const block = shmem_malloc((size_t)count * size);
    if (!block) {
        fprintf(stderr, "PE %d: no symmetric memory for %d elements\n", me, count);
        shmem_global_exit(1);
    }
    return block;
}

/* Milliseconds, once all PEs have come and their operations are complete. */
static inline double common_time(void)
{
    struct timeval now;
    shmem_barrier_all();
    gettimeofday(&now, NULL);
    return (double)now.tv_sec * 1e3 + (double)now.tv_usec / 1e3;
}

/* Over all PEs, modulo 2^64. */
static inline unsigned long sum_of(unsigned long part)
{
    static unsigned long sum;
    shmem_barrier_all();
    sum = 0;
    shmem_barrier_all();
    shmem_ulong_atomic_add(&sum, part, 0);
    shmem_barrier_all();
    return shmem_ulong_g(&sum, 0);
}

/* Prints the outcome, ends the library and returns the program's status. */
static inline int finish(const char *what, unsigned long count, double time, int wrong)
{
    wrong = sum_of(wrong != 0) != 0;
    if (me == 0)
        printf("%lu %s in %.3f ms: %s\n", count, what, time, wrong ? "WRONG" : "verified");
    shmem_finalize();
    return wrong;
}

#endif
