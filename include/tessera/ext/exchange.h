/* Record exchange: the types and constants of shmemx_exchange(3). Include <shmemx.h>, not this. */
#ifndef TESSERA_EXT_EXCHANGE_H
#define TESSERA_EXT_EXCHANGE_H

#include <stddef.h>

/* Programs that include <shmemx.h> for other reasons may have macros of these names. */
#pragma push_macro("data")
#pragma push_macro("size")
#pragma push_macro("capacity")
#pragma push_macro("flags")
#undef data
#undef size
#undef capacity
#undef flags

/* An array of records in ordinary memory. */
typedef struct shmemx_array {
    void *data;      /* from malloc, or null with no capacity: the call may replace it */
    size_t size;     /* bytes in a record */
    size_t capacity; /* records that `data` has room for */
    long flags;      /* 0 or SHMEMX_ARRAY_FIXED */
} shmemx_array_t;

#pragma pop_macro("data")
#pragma pop_macro("size")
#pragma pop_macro("capacity")
#pragma pop_macro("flags")

/* `data` is any memory, and is neither replaced nor written past its capacity. */
#define SHMEMX_ARRAY_FIXED (1L << 8)

/* Options. */
#define SHMEMX_EXCHANGE_ORIGIN (1L << 0)  /* the destination field becomes the sender's number */
#define SHMEMX_EXCHANGE_RELEASE (1L << 1) /* keep no memory for the next call */

/* Results other than 0, equal on all members. After a negative one nothing has changed. */
#define SHMEMX_EXCHANGE_TRUNCATED 1    /* more arrived on some member than a fixed array holds */
#define SHMEMX_EXCHANGE_BAD_PE (-1)    /* a destination is not in the team */
#define SHMEMX_EXCHANGE_NO_MEMORY (-2) /* an allocation failed */

#endif
