/* The floor: what the benchmark's rows cost with no library. With this folder first in the include
 * path, bench.c becomes two pinned processes that work on plain shared memory, inline and with no
 * check of any argument. It has only what bench.c calls, for exactly two PEs. */
#ifndef BENCH_FLOOR_SHMEM_H
#define BENCH_FLOOR_SHMEM_H

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters): the active set is always both PEs. */

#define SHMEM_MAJOR_VERSION 1
#define SHMEM_MINOR_VERSION 4
enum {
    SHMEM_SYNC_SIZE = 1,
    SHMEM_SYNC_VALUE = 0,
    SHMEM_CMP_EQ = 0,
    FLOOR_PAGE = 4096,
    FLOOR_HEAP = 8 << 20
};

/* The two heaps lie side by side. The first page of each holds its owner's barrier count. */
static char *floor_heap;
static size_t floor_used = FLOOR_PAGE;
static int floor_pe;
static pid_t floor_other;

static inline void *floor_at(const void *address, int pe)
{
    return (char *)address + (ptrdiff_t)(pe - floor_pe) * FLOOR_HEAP;
}

static inline void floor_pin(void)
{
    cpu_set_t allowed, one;
    CPU_ZERO(&one);
    sched_getaffinity(0, sizeof allowed, &allowed);
    for (int cpu = 0, seen = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed) && seen++ == floor_pe)
            CPU_SET(cpu, &one);
    if (sched_setaffinity(0, sizeof one, &one) != 0)
        perror("floor: cannot have a processor of its own");
}

static inline void shmem_init(void)
{
    char *const heaps =
        mmap(NULL, 2 * FLOOR_HEAP, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    const pid_t child = heaps == MAP_FAILED ? -1 : fork();
    if (child < 0) {
        perror("floor");
        exit(1);
    }
    if (child == 0)
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    floor_pe = child == 0;
    floor_other = child == 0 ? getppid() : child;
    floor_heap = heaps + floor_pe * FLOOR_HEAP;
    floor_pin();
}

static inline void shmem_finalize(void)
{
    if (floor_pe == 0)
        waitpid(floor_other, NULL, 0);
}

static inline void shmem_global_exit(int status)
{
    kill(floor_other, SIGTERM);
    exit(status);
}

static inline int shmem_my_pe(void)
{
    return floor_pe;
}

static inline int shmem_n_pes(void)
{
    return 2;
}

static inline int shmem_addr_accessible(const void *address, int pe)
{
    return (size_t)address - (size_t)floor_heap < FLOOR_HEAP;
}

/* The acquire pairs with the other process's release of its own count. */
static inline void shmem_barrier_all(void)
{
    static long count;
    atomic_long *const theirs = floor_at(floor_heap, !floor_pe);
    atomic_store_explicit((atomic_long *)floor_heap, ++count, memory_order_release);
    while (atomic_load_explicit(theirs, memory_order_acquire) < count)
        continue;
}

static inline void *shmem_malloc(size_t bytes)
{
    void *const block = floor_heap + floor_used;
    floor_used += (bytes + FLOOR_PAGE - 1) / FLOOR_PAGE * FLOOR_PAGE;
    shmem_barrier_all();
    return floor_used <= FLOOR_HEAP ? block : NULL;
}

static inline void *shmem_align(size_t page, size_t bytes)
{
    return shmem_malloc(bytes);
}

/* Only ever the newest block. */
static inline void shmem_free(void *block)
{
    shmem_barrier_all();
    floor_used = (size_t)((char *)block - floor_heap);
}

static inline void shmem_long_p(long *dest, long value, int pe)
{
    *(volatile long *)floor_at(dest, pe) = value;
}

static inline long shmem_long_g(const long *source, int pe)
{
    return *(volatile long *)floor_at(source, pe);
}

static inline long shmem_long_atomic_fetch_add(long *dest, long value, int pe)
{
    return atomic_fetch_add((atomic_long *)floor_at(dest, pe), value);
}

static inline void shmem_quiet(void)
{
    atomic_thread_fence(memory_order_seq_cst);
}

static inline void shmem_long_wait_until(long *word, int equal, long value)
{
    while (atomic_load((atomic_long *)word) != value)
        continue;
}

/* A ticket lock, first come first served like the real one: next ticket, then the one served. */
static inline void shmem_set_lock(long *lock)
{
    const long ticket = shmem_long_atomic_fetch_add(lock, 1, 0);
    shmem_long_wait_until(floor_at(lock + 1, 0), SHMEM_CMP_EQ, ticket);
}

static inline void shmem_clear_lock(long *lock)
{
    shmem_long_atomic_fetch_add(lock + 1, 1, 0);
}

/* Keeps the compiler from merging a loop's identical copies into one. */
static inline void floor_keep(void)
{
    __asm__ volatile("" ::: "memory");
}

static inline void shmem_putmem(void *dest, const void *source, size_t bytes, int pe)
{
    memcpy(floor_at(dest, pe), source, bytes);
    floor_keep();
}

static inline void shmem_int_iput(int *dest, const int *source, size_t dest_stride,
                                  size_t source_stride, size_t count, int pe)
{
    int *const to = floor_at(dest, pe);
    for (size_t i = 0; i < count; i++)
        to[i * dest_stride] = source[i * source_stride];
    floor_keep();
}

static inline void shmem_int_iget(int *dest, const int *source, size_t dest_stride,
                                  size_t source_stride, size_t count, int pe)
{
    shmem_int_iput(dest, floor_at(source, pe), dest_stride, source_stride, count, floor_pe);
}

/* In the collectives one barrier says that the sources are ready, and one that they are free. */

static inline void shmem_double_sum_to_all(double *dest, const double *source, int count, int start,
                                           int stride, int size, double *work, long *sync)
{
    const double *const theirs = floor_at(source, !floor_pe);
    shmem_barrier_all();
    for (int i = 0; i < count; i++)
        dest[i] = source[i] + theirs[i];
    shmem_barrier_all();
}

/* The row's own barrier frees the source. */
static inline void shmem_broadcast64(void *dest, const void *source, size_t count, int root,
                                     int start, int stride, int size, long *sync)
{
    shmem_barrier_all();
    if (floor_pe != root)
        memcpy(dest, floor_at(source, root), 8 * count);
}

static inline void shmem_collect64(void *dest, const void *source, size_t count, int start,
                                   int stride, int size, long *sync)
{
    size_t *const published = (size_t *)floor_heap + 1;
    *published = count;
    shmem_barrier_all();
    const size_t first = *(size_t *)floor_at(published, 0);
    const size_t second = *(size_t *)floor_at(published, 1);
    memcpy(dest, floor_at(source, 0), 8 * first);
    memcpy((long *)dest + first, floor_at(source, 1), 8 * second);
    shmem_barrier_all();
}

static inline void shmem_alltoall64(void *dest, const void *source, size_t count, int start,
                                    int stride, int size, long *sync)
{
    const long *const for_me = (const long *)source + count * (size_t)floor_pe;
    shmem_barrier_all();
    memcpy(dest, floor_at(for_me, 0), 8 * count);
    memcpy((long *)dest + count, floor_at(for_me, 1), 8 * count);
    shmem_barrier_all();
}

/* NOLINTEND(misc-unused-parameters) */
#endif
