/* Tessera SDK: messages and private memory. Any thread may call these at any time. */
#ifndef TESSERA_BASE_H
#define TESSERA_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TSR_EXPORT __attribute__((visibility("default")))
#define TSR_PRINTF(string, first) __attribute__((format(printf, string, first)))
#define TSR_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define TSR_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define TSR_CACHE_LINE 64
#define TSR_HUGE_PAGE (2 << 20)

/* Prints "tessera: PE n: where: message" and ends the job with status 1. `where` is a routine or
 * a component, or NULL. The message gives the value at fault; after a newline, the remedy. */
TSR_EXPORT _Noreturn void tsr_fatal(const char *where, const char *format, ...) TSR_PRINTF(2, 3)
    __attribute__((cold));

/* The same line, and the job goes on. */
TSR_EXPORT void tsr_note(const char *where, const char *format, ...) TSR_PRINTF(2, 3);

/* Zeroed private memory, for free(). Never NULL: running out is fatal. */
TSR_EXPORT void *tsr_calloc(size_t count, size_t size) __attribute__((malloc, returns_nonnull));

/* The same, not zeroed. */
TSR_EXPORT void *tsr_malloc(size_t bytes) __attribute__((malloc, returns_nonnull));

/* Monotonic nanoseconds. */
TSR_EXPORT uint64_t tsr_now(void);

static inline size_t tsr_min(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t tsr_max(size_t a, size_t b)
{
    return a > b ? a : b;
}

/* `unit` is a power of two. */
static inline size_t tsr_round_up(size_t value, size_t unit)
{
    return (value + unit - 1) & ~(unit - 1);
}

#endif
