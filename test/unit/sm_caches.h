/* A model of a machine's caches, which sees every load and store of code that was compiled with
 * -fsanitize=thread and linked with this in place of the sanitizer, and with memcpy, memmove and
 * memset wrapped.
 *
 * Each PE has a cache of its own that never fills, and fetches nothing ahead. A store takes the
 * line from all others. A page lies in the NUMA node of the PE that touches it first. */
#ifndef TEST_UNIT_SM_CACHES_H
#define TEST_UNIT_SM_CACHES_H

#include <stdint.h>

typedef struct counts {
    long reads;    /* misses of a line that a PE of another domain wrote last */
    long writes;   /* stores that take a line from a PE of another domain */
    long path;     /* the most of those reads in a chain, each leading to the next one's store */
    long in_a_row; /* the longest chain of all misses, if each PE has one at a time */
    long far;      /* loads of a flag that lies in another NUMA node */
} counts_t;

/* Watches the memories of sm_library.h, with PE n on processor n of hwloc's machine. */
void caches_start(int size);
void caches_stop(void);

/* What was counted since the last call. */
counts_t caches_take_counts(void);

/* The program's: called before each atomic operation, where another PE may get ahead. */
void before_atomic(void);

#endif
