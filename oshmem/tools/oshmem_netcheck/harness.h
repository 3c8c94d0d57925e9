/* What every check uses: steps with a time limit, data that any PE can predict, and faults. */
#ifndef OSHMEM_NETCHECK_HARNESS_H
#define OSHMEM_NETCHECK_HARNESS_H

#include "oshmem/tools/oshmem_verify/cli.h"
#include "ring.h"

#include <shmem.h>
#include <stdbool.h>
#include <stdint.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define COUNT(array) (sizeof(array) / sizeof *(array))

/* A step that lasts longer than `seconds` ends the job. */
void harness_start(unsigned seconds);
void harness_stop(void);

/* Brackets a check. harness_end returns whether this PE found a fault in it. */
void harness_begin(const char *name, const char *likely_cause);
bool harness_end(void);

/* Names what follows, for messages, and starts the time limit again. For the main thread only. */
void step(const char *format, ...) TSR_PRINTF(1, 2);

/* Fails the check. A PE prints its first fault in each. */
void fault(const char *format, ...) TSR_PRINTF(1, 2);

/* Ends the job, naming errno, unless a system call that the check depends on has worked. */
void require(bool worked, const char *call);

/* Data is a function of a serial number and the PE that made it, so a stale or misplaced copy never
 * passes. All PEs must draw their serial numbers in the same order. */
uint64_t new_serial(void);
uint64_t datum(uint64_t serial, int pe, size_t index);
void fill(void *buffer, size_t bytes, uint64_t serial, int pe);
bool holds(const void *buffer, size_t bytes, uint64_t serial, int pe);

/* `pe` is the other end of the operation `what`. */
void expect_data(const char *what, const void *buffer, size_t bytes, uint64_t serial, int pe);
void expect_same(const char *what, const void *buffer, const void *expected, size_t bytes, int pe);
void expect_value(const char *what, uint64_t value, uint64_t expected, int pe);

/* shmem_malloc and malloc, which end the job rather than fail. */
void *symmetric(size_t bytes);
void *allocate(size_t bytes);
void *require_block(void *block, size_t bytes);

/* Runs a check on a block of the heap, and then on static data. `memory` says which. */
#define AREA_BYTES (4 * MIB)
void on_heap_and_statics(void (*check)(void *area, const char *memory));
void *static_area(void);

/* A line of /proc/self/status, such as "VmPin", in KiB. */
long status_kib(const char *name);

double seconds_now(void);

#endif
