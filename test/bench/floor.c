/* The floor: what the benchmark's rows cost with no library. This file compiles rows.h a second
 * time, over routines that work on plain shared memory, inline and with no check of any argument.
 * It has only what the rows call, for exactly two PEs. */
#include "floor.h"

#include <stdatomic.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters): the active set is always both PEs. */

#define SHMEM_MAJOR_VERSION 1
#define SHMEM_MINOR_VERSION 4
enum {
    SHMEM_CMP_EQ = 0
};

static int floor_pe;
static struct floor_words *floor_words[2];
/* From a buffer to each PE's copy. Its type tells the compiler that no row's store changes it. */
static long long floor_distance[2];

static inline void *floor_at(const void *address, int pe)
{
    return (char *)address + floor_distance[pe];
}

/* The acquire pairs with the other process's release of its own count. */
static inline void shmem_barrier_all(void)
{
    static long count;
    atomic_long *const theirs = &floor_words[!floor_pe]->arrivals;
    atomic_store_explicit(&floor_words[floor_pe]->arrivals, ++count, memory_order_release);
    while (atomic_load_explicit(theirs, memory_order_acquire) < count)
        continue;
}

/* An allocation that takes no time, between the barriers that the specification asks for. */
static inline void *shmem_malloc(size_t bytes)
{
    shmem_barrier_all();
    return floor_words;
}

static inline void shmem_free(void *block)
{
    shmem_barrier_all();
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

/* A ticket lock, first come first served like the real one. */
static inline void shmem_set_lock(long *lock)
{
    const long ticket = atomic_fetch_add(&floor_words[0]->next_ticket, 1);
    while (atomic_load(&floor_words[0]->served) != ticket)
        continue;
}

static inline void shmem_clear_lock(long *lock)
{
    atomic_fetch_add(&floor_words[0]->served, 1);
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
    floor_words[floor_pe]->count = count;
    shmem_barrier_all();
    const size_t first = floor_words[0]->count;
    const size_t second = floor_words[1]->count;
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

#include "rows.h"

void floor_run(const char *name, long n, struct floor_words *const words[2], void *const dests[2])
{
    floor_pe = me;
    for (int pe = 0; pe < 2; pe++) {
        floor_words[pe] = words[pe];
        floor_distance[pe] = (char *)dests[pe] - (char *)dest;
    }
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        if (strcmp(rows[i].name, name) == 0)
            rows[i].run(n);
}
