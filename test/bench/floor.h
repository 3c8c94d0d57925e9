/* What bench.c calls to run a row with no library: see floor.c. */
#ifndef BENCH_FLOOR_H
#define BENCH_FLOOR_H

#include <stdatomic.h>
#include <stddef.h>

/* Each PE's, zeroed at first. */
struct floor_words {
    atomic_long arrivals;
    size_t count;
    _Alignas(128) atomic_long next_ticket;
    atomic_long served;
};

/* `words` and `dests` are both PEs' copies, as shmem_ptr gives them. */
void floor_run(const char *name, long n, struct floor_words *const words[2], void *const dests[2]);

#endif
