/* What a request's handle holds. For the extensions that make requests.
 *
 * A handle is a number, not an address: the place of an operation in a stream whose operations end
 * in order. So there is nothing to free or to leak, and a handle can be asked about for ever. */
#ifndef OSHMEM_EXT_NONBLOCKING_HANDLE_H
#define OSHMEM_EXT_NONBLOCKING_HANDLE_H

#include <stdatomic.h>
#include <tessera/base.h>

typedef enum tsr_request_kind {
    TSR_REQUEST_QUIET,      /* only a quiet completes it. NULL is one of these */
    TSR_REQUEST_STORED,     /* loads and stores have done it */
    TSR_REQUEST_MESSAGES,   /* the stream is a PE */
    TSR_REQUEST_COLLECTIVE, /* the stream is a team's queue */
    TSR_REQUEST_KINDS
} tsr_request_kind_t;

typedef struct tsr_request {
    tsr_request_kind_t kind;
    uint32_t stream;
    uint32_t number;
} tsr_request_t;

_Static_assert(sizeof(void *) == sizeof(uint64_t), "a handle holds 64 bits");

static inline void *tsr_request_pack(tsr_request_t request)
{
    const uint32_t low = request.stream * TSR_REQUEST_KINDS + request.kind;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): programs fix the type, and never follow it
    return (void *)(uintptr_t)((uint64_t)request.number << 32 | low);
}

static inline tsr_request_t tsr_request_unpack(const void *handle)
{
    const uint32_t low = (uint32_t)(uintptr_t)handle;
    return (tsr_request_t){(tsr_request_kind_t)(low % TSR_REQUEST_KINDS), low / TSR_REQUEST_KINDS,
                           (uint32_t)((uintptr_t)handle >> 32)};
}

/* A stream's counts. They wrap, and outlive finalize, as handles do. */
typedef struct tsr_tally {
    atomic_uint begun;
    atomic_int ended;
} tsr_tally_t;

/* Returns the new operation's number. */
static inline uint32_t tsr_tally_begin(tsr_tally_t *tally)
{
    return atomic_fetch_add(&tally->begun, 1) + 1;
}

/* Whether ended < number <= begun. The acquire pairs with the release that raised `ended`. */
static inline bool tsr_tally_pending(const tsr_tally_t *tally, uint32_t number)
{
    const uint32_t ended = (uint32_t)atomic_load_explicit(&tally->ended, memory_order_acquire);
    return number - ended - 1 < atomic_load_explicit(&tally->begun, memory_order_relaxed) - ended;
}

_Noreturn void tsr_request_unknown(const char *routine, tsr_request_t request);

#endif
