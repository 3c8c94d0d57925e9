/* Waiting for, and testing, this PE's own variables. */
#ifndef OSHMEM_CORE_SYNC_WAIT_UNTIL_H
#define OSHMEM_CORE_SYNC_WAIT_UNTIL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* One variable of 2, 4 or 8 bytes. `value` is the program's, converted to uint64_t. The wait
 * returns what satisfied it, which is shmem_signal_wait_until's result. */
uint64_t tsr_api_wait_until(const char *routine, const void *variable, size_t width, bool is_signed,
                            int cmp, uint64_t value);
int tsr_api_test(const char *routine, const void *variable, size_t width, bool is_signed, int cmp,
                 uint64_t value);
uint64_t tsr_api_signal_fetch(const char *routine, const uint64_t *address);

typedef struct tsr_wait_set {
    const void *variables;
    size_t count;
    size_t width;
    bool is_signed;
    const int *status;
    int cmp;
    const void *values; /* one, or with `vector` one per variable */
    bool vector;
} tsr_wait_set_t;

/* With `block` these are the waits, and without it the tests. */
int tsr_api_all(const char *routine, const tsr_wait_set_t *set, bool block);
size_t tsr_api_any(const char *routine, const tsr_wait_set_t *set, bool block);
size_t tsr_api_some(const char *routine, const tsr_wait_set_t *set, size_t *indices, bool block);

#endif
