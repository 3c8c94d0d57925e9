/* The table of operations that await a message. A ticket is a row's index and its use count.
 *
 * A row goes from FREE to HELD by its issuer, to OUT, to HELD by a handler, and to FREE or OUT
 * again. Only the holder touches the note. A row is taken by an acquiring compare-and-swap and left
 * by a releasing store, so each holder sees all that the one before did. The store of OUT precedes
 * the request, and so the reply, as any store before a send does.
 *
 * There is no lock and no shared counter: each thread looks for a free row from where it last found
 * one. A blocking operation thus keeps to one row, and a stream of others walks along the table.
 * Rows come back by the peers' handlers and this PE's, none of which needs a row or waits for one,
 * so an issuer that drives the transports while the table is full cannot deadlock. */
#include "mca/spml/base/private.h"

#include <inttypes.h>
#include <stdlib.h>

/* A row's state, from its lowest bit: the phase, the handler, the use count and the PE. With all in
 * one word, the swap that claims a row is also every check. */
enum {
    FREE = 0,
    HELD = 1,
    OUT = 2,
    PHASE_MASK = 3,
    HANDLER_SHIFT = 2,
    USE_SHIFT = 8,
    USE_MASK = (1 << 24) - 1,
    PE_SHIFT = 32,
};

_Static_assert(TSR_AM_HANDLERS << HANDLER_SHIFT <= 1 << USE_SHIFT, "a handler must fit its bits");

/* Rows between the threads' first ones: an odd number of cache lines of states. */
enum {
    THREAD_SPACING = 1032
};

typedef struct note {
    uint64_t words[TSR_TICKET_NOTE_MAX / sizeof(uint64_t)];
} note_t;

static _Atomic uint64_t *states; /* apart from the notes, to keep a search short */
static note_t *notes;
static uint32_t rows;
static atomic_uint threads;
static _Thread_local struct {
    bool placed;
    uint32_t row;
} cursor;

void tsr_tickets_open(uint32_t count)
{
    rows = count;
    states = tsr_calloc(count, sizeof *states);
    notes = tsr_calloc(count, sizeof *notes);
}

void tsr_tickets_close(void)
{
    free((void *)states);
    free(notes);
    states = NULL;
    notes = NULL;
    rows = 0;
}

static uint64_t state_of(int pe, uint64_t use, unsigned handler, unsigned phase)
{
    return (uint64_t)pe << PE_SHIFT | use << USE_SHIFT | handler << HANDLER_SHIFT | phase;
}

static uint64_t use_of(uint64_t state)
{
    return state >> USE_SHIFT & USE_MASK;
}

/* Returns whether there was a free row, and if so the ticket for its next use. */
static bool hold_free_row(tsr_ticket_t *ticket)
{
    if (TSR_UNLIKELY(!cursor.placed)) {
        cursor.row = atomic_fetch_add_explicit(&threads, THREAD_SPACING, memory_order_relaxed);
        cursor.placed = true;
    }
    const uint32_t first = cursor.row;
    for (uint32_t i = 0; i < rows; i++) {
        const uint32_t row = (first + i) & (rows - 1);
        uint64_t state = atomic_load_explicit(&states[row], memory_order_relaxed);
        if ((state & PHASE_MASK) == FREE &&
            atomic_compare_exchange_strong_explicit(&states[row], &state, state | HELD,
                                                    memory_order_acquire, memory_order_relaxed)) {
            cursor.row = row;
            *ticket = ((use_of(state) + 1) & USE_MASK) << 32 | row;
            return true;
        }
    }
    return false;
}

tsr_ticket_t tsr_ticket_issue(int pe, unsigned handler, const void *note, size_t bytes)
{
    if (TSR_UNLIKELY(bytes > TSR_TICKET_NOTE_MAX || handler >= TSR_AM_HANDLERS))
        tsr_fatal("tsr_ticket_issue", "a note of %zu bytes, or the handler id %u, is out of range.",
                  bytes, handler);
    tsr_ticket_t ticket;
    for (tsr_wait_t wait = {0}; !hold_free_row(&ticket);)
        tsr_wait_step(&wait);
    const uint32_t row = (uint32_t)ticket;
    if (bytes)
        memcpy(&notes[row], note, bytes);
    atomic_store_explicit(&states[row], state_of(pe, ticket >> 32, handler, OUT),
                          memory_order_release);
    return ticket;
}

static _Noreturn __attribute__((cold)) void
refuse(const tsr_am_t *message, const tsr_am_origin_t *origin, tsr_ticket_t ticket, uint64_t state)
{
    if ((state & PHASE_MASK) != OUT || use_of(state) != ticket >> 32)
        tsr_am_refuse(message, origin, "ticket %#" PRIx64 ", which is not out", ticket);
    tsr_am_refuse(message, origin, "ticket %#" PRIx64 ", which is for PE %d and handler %u", ticket,
                  (int)(state >> PE_SHIFT), (unsigned)(state >> HANDLER_SHIFT) % TSR_AM_HANDLERS);
}

void *tsr_ticket_claim(const tsr_am_t *message, const tsr_am_origin_t *origin, tsr_ticket_t ticket)
{
    const uint32_t row = (uint32_t)ticket;
    const uint64_t use = ticket >> 32;
    if (TSR_UNLIKELY(row >= rows || use > USE_MASK))
        refuse(message, origin, ticket, FREE);
    uint64_t state = state_of(origin->pe, use, message->handler, OUT);
    if (TSR_UNLIKELY(!atomic_compare_exchange_strong_explicit(
            &states[row], &state, state - OUT + HELD, memory_order_acquire, memory_order_relaxed)))
        refuse(message, origin, ticket, state);
    return &notes[row];
}

static void leave(tsr_ticket_t ticket, unsigned phase)
{
    _Atomic uint64_t *const state = &states[(uint32_t)ticket];
    atomic_store_explicit(state, atomic_load_explicit(state, memory_order_relaxed) - HELD + phase,
                          memory_order_release);
}

void tsr_ticket_end(tsr_ticket_t ticket)
{
    leave(ticket, FREE);
}

void tsr_ticket_keep(tsr_ticket_t ticket)
{
    leave(ticket, OUT);
}
