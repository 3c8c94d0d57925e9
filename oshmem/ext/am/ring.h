/* A ring of short messages from one PE to another, in the reader's memory.
 *
 * A slot carries its own flag, the stamp, so a message moves one line. It is half a line: some
 * processors take back the lines that the reader has seen only one at a time, and that bounds a
 * stream. The reader stores to no slot, and says how far it is only now and then.
 *
 * A writer's only atomic operation is to enter by the gate. That keeps its PE's other threads out,
 * and tells it that the reader is watching, so it needs no fence and wakes no thread. The reader
 * stops watching only once it has closed the gate and read what was left. Nobody else touches the
 * gate, so its line stays with the writer. test/models/ring.pml checks this. */
#ifndef OSHMEM_EXT_AM_RING_H
#define OSHMEM_EXT_AM_RING_H

#include "oshmem/core/state/state.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <string.h>

enum {
    TSR_AMX_FIRST_BYTES = 16, /* of payload, in a message's first slot */
    TSR_AMX_MORE_BYTES = 30,  /* and in each further one */
    TSR_AMX_SHORT = 288,      /* the longest payload in a ring */
    TSR_AMX_SLOTS_MAX = 12,   /* that it takes */
    TSR_AMX_READ_BATCH = 16,  /* slots that are given back together */
    TSR_AMX_WRITE_AHEAD = 8   /* slots whose lines a writer asks for early */
};

enum {
    TSR_AMX_CLOSED,
    TSR_AMX_OPEN,
    TSR_AMX_ENTERED
};

/* A longer payload goes on in the next slots, right after their stamps. */
typedef struct tsr_amx_slot {
    _Atomic uint16_t stamp; /* the slot's number, from 1. A lap is too short for it to repeat */
    uint16_t bytes : 15;
    uint16_t account : 1;
    int32_t id;
    uint64_t after; /* the position in the lane up to which messages run first */
    char data[TSR_AMX_FIRST_BYTES];
} tsr_amx_slot_t;

_Static_assert(sizeof(tsr_amx_slot_t) == sizeof(uint16_t) + TSR_AMX_MORE_BYTES, "half a line");

/* The payload that a message's first `slots` hold. */
#define TSR_AMX_BYTES_IN(slots) (TSR_AMX_FIRST_BYTES + ((slots)-1) * TSR_AMX_MORE_BYTES)

_Static_assert(TSR_AMX_BYTES_IN(TSR_AMX_SLOTS_MAX - 1) >= TSR_AMX_SHORT,
               "the longest payload leaves a slot for padding");

/* Room for a payload that is copied by whole slots. */
#define TSR_AMX_COPY_BYTES TSR_AMX_BYTES_IN(TSR_AMX_SLOTS_MAX)

TSR_INLINE char *tsr_amx_more_data(tsr_amx_slot_t *slot)
{
    return (char *)slot + sizeof slot->stamp;
}

/* The slots of a message that follows `count` slots. One of several is padded to the end of
 * a line, so that the next of its size moves no more lines than it must. */
TSR_INLINE size_t tsr_amx_slots_for(uint64_t count, size_t bytes)
{
    if (TSR_LIKELY(bytes <= TSR_AMX_FIRST_BYTES))
        return 1;
    const size_t filled = 2 + (bytes - TSR_AMX_FIRST_BYTES - 1) / TSR_AMX_MORE_BYTES;
    return filled + (count + filled) % 2;
}

/* Processors fetch lines in pairs. */
typedef struct tsr_amx_ring {
    alignas(128) atomic_uint gate;
    alignas(128) _Atomic uint64_t read;
    alignas(128) tsr_amx_slot_t slots[];
} tsr_amx_ring_t;

/* One PE's end of a ring. Whoever is inside the gate owns a writer's, and whoever runs handlers a
 * reader's. Other threads may load the atomic members. */
typedef struct tsr_amx_end {
    _Atomic(tsr_amx_ring_t *) ring;
    _Atomic(tsr_amx_slot_t *) next;
    _Atomic uint64_t count; /* of slots written, or read */
    uint64_t given;         /* the ring's `read`, as last seen or stored */
    size_t capacity;
} tsr_amx_end_t;

static inline void tsr_amx_end_init(tsr_amx_end_t *end, void *memory, size_t bytes)
{
    tsr_amx_ring_t *const ring = memory;
    end->capacity = (bytes - sizeof *ring) / sizeof *ring->slots;
    end->next = ring->slots;
    end->ring = ring;
}

TSR_INLINE tsr_amx_slot_t *tsr_amx_slot_after(tsr_amx_ring_t *ring, size_t capacity,
                                              tsr_amx_slot_t *slot, size_t distance)
{
    const size_t offset = (size_t)((char *)slot - (char *)ring->slots) + distance * sizeof *slot;
    return offset < capacity * sizeof *slot ? slot + distance : slot - (capacity - distance);
}

/* The next entry by the gate waits for a slot's stores, and so for its line. */
TSR_INLINE void tsr_amx_prefetch_for_store(const tsr_amx_slot_t *slot)
{
#ifdef __x86_64__ /* the builtin asks only to read, unless -march allows more */
    __asm__ volatile("prefetchw %0" : : "m"(slot->data[0]));
#else
    __builtin_prefetch(slot, 1);
#endif
}

typedef enum tsr_amx_outcome {
    TSR_AMX_WRITTEN,
    TSR_AMX_LATER, /* it is full, or another thread is writing */
    TSR_AMX_REFUSED
} tsr_amx_outcome_t;

/* For at most TSR_AMX_SHORT bytes. `position` is that of the lane's next message by transport. */
TSR_INLINE tsr_amx_outcome_t tsr_amx_ring_write(tsr_amx_end_t *end,
                                                const _Atomic uint64_t *position, int id,
                                                unsigned account, const char *payload, size_t bytes)
{
    /* Pairs with the last store of tsr_amx_end_init. */
    tsr_amx_ring_t *const ring = atomic_load_explicit(&end->ring, memory_order_acquire);
    unsigned gate = TSR_AMX_OPEN;
    if (!ring)
        return TSR_AMX_REFUSED;
    /* Pairs with the last writer's release of the gate. */
    if (!atomic_compare_exchange_strong_explicit(&ring->gate, &gate, TSR_AMX_ENTERED,
                                                 memory_order_acquire, memory_order_relaxed))
        return gate == TSR_AMX_CLOSED ? TSR_AMX_REFUSED : TSR_AMX_LATER;

    const size_t capacity = end->capacity;
    const uint64_t count = atomic_load_explicit(&end->count, memory_order_relaxed);
    const size_t slots = tsr_amx_slots_for(count, bytes);
    if (TSR_UNLIKELY(count + slots - end->given > capacity)) {
        /* Pairs with the release in tsr_amx_ring_read. */
        end->given = atomic_load_explicit(&ring->read, memory_order_acquire);
        if (count + slots - end->given > capacity) {
            atomic_store_explicit(&ring->gate, TSR_AMX_OPEN, memory_order_release);
            return TSR_AMX_LATER;
        }
    }

    tsr_amx_slot_t *const first = atomic_load_explicit(&end->next, memory_order_relaxed);
    for (size_t i = 1; i < slots; i++) {
        tsr_amx_slot_t *const slot = tsr_amx_slot_after(ring, capacity, first, i);
        const size_t done = tsr_min(TSR_AMX_BYTES_IN(i), bytes);
        memcpy(tsr_amx_more_data(slot), payload + done, tsr_min(bytes - done, TSR_AMX_MORE_BYTES));
        atomic_store_explicit(&slot->stamp, (uint16_t)(count + i + 1), memory_order_relaxed);
    }
    tsr_copy(first->data, payload, tsr_min(bytes, TSR_AMX_FIRST_BYTES));
    first->after = atomic_load_explicit(position, memory_order_relaxed);
    first->id = id;
    first->bytes = bytes & INT16_MAX;
    first->account = account & 1;
    /* Whoever sees the new count raises `position` too late for the load above. And whoever hears
     * from this message's handler sees the new count. */
    atomic_store_explicit(&end->count, count + slots, memory_order_release);
    atomic_store_explicit(&first->stamp, (uint16_t)(count + 1), memory_order_release);

    tsr_amx_slot_t *const next = tsr_amx_slot_after(ring, capacity, first, slots);
    atomic_store_explicit(&end->next, next, memory_order_relaxed);
    atomic_store_explicit(&ring->gate, TSR_AMX_OPEN, memory_order_release);
    tsr_amx_prefetch_for_store(tsr_amx_slot_after(ring, capacity, next, TSR_AMX_WRITE_AHEAD));
    return TSR_AMX_WRITTEN;
}

/* The next message's first slot, or NULL. Only a hint to a thread that does not own the end. */
TSR_INLINE const tsr_amx_slot_t *tsr_amx_ring_peek(const tsr_amx_end_t *end)
{
    const tsr_amx_slot_t *const slot = atomic_load_explicit(&end->next, memory_order_relaxed);
    const uint16_t due = (uint16_t)(atomic_load_explicit(&end->count, memory_order_relaxed) + 1);
    /* Pairs with the release in tsr_amx_ring_write. */
    return atomic_load_explicit(&slot->stamp, memory_order_acquire) == due ? slot : NULL;
}

/* Takes the message that a peek has found. Whole slots are copied. */
TSR_INLINE void tsr_amx_ring_read(tsr_amx_end_t *end, char payload[TSR_AMX_COPY_BYTES],
                                  size_t bytes)
{
    tsr_amx_ring_t *const ring = atomic_load_explicit(&end->ring, memory_order_relaxed);
    tsr_amx_slot_t *slot = atomic_load_explicit(&end->next, memory_order_relaxed);
    uint64_t count = atomic_load_explicit(&end->count, memory_order_relaxed);
    const size_t slots = tsr_amx_slots_for(count, bytes);
    memcpy(payload, slot->data, TSR_AMX_FIRST_BYTES);
    for (size_t i = 1; i < slots; i++)
        memcpy(payload + TSR_AMX_BYTES_IN(i),
               tsr_amx_more_data(tsr_amx_slot_after(ring, end->capacity, slot, i)),
               TSR_AMX_MORE_BYTES);
    slot = tsr_amx_slot_after(ring, end->capacity, slot, slots);
    count += slots;
    atomic_store_explicit(&end->next, slot, memory_order_relaxed);
    atomic_store_explicit(&end->count, count, memory_order_relaxed);
    if (count - end->given >= TSR_AMX_READ_BATCH) {
        end->given = count;
        atomic_store_explicit(&ring->read, count, memory_order_release);
    }
}

static inline void tsr_amx_ring_open(tsr_amx_end_t *end)
{
    atomic_compare_exchange_strong(&end->ring->gate, &(unsigned){TSR_AMX_CLOSED}, TSR_AMX_OPEN);
}

/* Fails while a writer is inside. After a success, a peek finds whatever has been written. */
static inline bool tsr_amx_ring_close(tsr_amx_end_t *end)
{
    unsigned gate = TSR_AMX_OPEN;
    return atomic_compare_exchange_strong(&end->ring->gate, &gate, TSR_AMX_CLOSED) ||
           gate == TSR_AMX_CLOSED;
}

#endif
