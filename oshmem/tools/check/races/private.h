/* What the race detector's files share. docs/checking.md gives the model.
 *
 * Every access is an act, which goes with its thread's clock to the PE that owns the memory. That
 * PE's shadow compares it with the acts that it holds for those bytes. A write's act stays there,
 * so whoever waits on the word, or fetches it, learns what the writer knew. Wherever the detector
 * cannot tell, it assumes an order: that can hide a race but not invent one. */
#ifndef OSHMEM_TOOLS_CHECK_RACES_PRIVATE_H
#define OSHMEM_TOOLS_CHECK_RACES_PRIVATE_H

#include "oshmem/tools/check/private.h"
#include "oshmem/tools/check/races/clock.h"

enum {
    TSR_WRITES = 1,
    TSR_ATOMIC = 2,
    TSR_OPEN = 4,      /* it outlasts its call, until its context completes it */
    TSR_FENCED = 8,    /* a fence orders it */
    TSR_BY_CPU = 16,   /* a load or a store */
    TSR_BUFFER = 32,   /* an operation's local side */
    TSR_SILENT = 64,   /* a handler's: it synchronises, and conflicts with nothing */
    TSR_BLIND = 128,   /* its PE has ways to synchronise with others that are not seen */
    TSR_PRIVATE = 256, /* in memory that `free` may pass between threads unseen */
    TSR_COMPUTES = 512 /* a processor's atomic that does arithmetic */
};

enum {
    TSR_DEFAULT_SLOT = 1,
    TSR_REQUEST_SLOT,       /* stands for the non-blocking collectives */
    TSR_SHARED_DOMAIN = 128 /* in an atomic's type: its context descends from SHMEM_TEAM_SHARED */
};

typedef struct tsr_act {
    uint64_t time;
    uint64_t digest; /* if not 0, equal for writes that leave the same bytes */
    void *site;      /* in its PE's process: only ever named, never followed */
    int pe, target;
    uint16_t routine, flags;
    uint16_t lane; /* of a word whose update shows that it is over, or 0 */
    uint8_t thread, context;
    uint8_t type; /* of an atomic; 0 goes with any */
} tsr_act_t;

typedef struct tsr_event {
    tsr_act_t act;
    tsr_clock_t *clock; /* what its thread knew of the others */
} tsr_event_t;

/* `count` blocks of `bytes`. */
typedef struct tsr_extent {
    uintptr_t start; /* an address or a place */
    size_t bytes, stride, count;
} tsr_extent_t;

static inline tsr_extent_t tsr_span(uintptr_t start, size_t bytes)
{
    return (tsr_extent_t){start, bytes, bytes, 1};
}

/* operations.c */
extern atomic_bool tsr_race_on;
extern atomic_bool tsr_race_blind;
/* For this PE's own memory, symmetric or not. */
void tsr_race_own(tsr_event_t event, tsr_extent_t extent);

/* order.c. Whether `first` is over before `second` begins, as far as these bytes go. */
bool tsr_race_precedes(const tsr_event_t *first, const tsr_event_t *second, uintptr_t start,
                       uintptr_t end);
/* Whether `first` was at least called before `second`. */
bool tsr_race_called_before(const tsr_event_t *first, const tsr_event_t *second);
bool tsr_race_conflict(const tsr_act_t *a, const tsr_act_t *b);
/* Adds what one knows who has seen the effect of `write` on these bytes. */
void tsr_race_observe(tsr_clock_t **clock, const tsr_event_t *write, uintptr_t start,
                      uintptr_t end);

/* threads.c. Each of these concerns the calling thread. */
extern atomic_bool tsr_race_instrumented;
/* The caller drops the event's clock. With `step`, later acts get a later time. */
tsr_event_t tsr_race_event(tsr_act_t act, bool step);
uint64_t tsr_race_time(void);
/* All that the thread knows and has done, for the caller to drop. */
tsr_clock_t *tsr_race_knowledge(void);
void tsr_race_learn(tsr_clock_t *clock); /* and drops it */
/* States a fact about the operations on a context that the thread knows of. */
void tsr_race_state(unsigned context, int target, unsigned fact);
/* A mailbox gathers clocks, from this PE or others. Keys may share one. */
void tsr_mailbox_put(uint64_t key, tsr_clock_t *clock);
tsr_clock_t *tsr_mailbox_get(uint64_t key);
void tsr_race_tell_threads(tsr_clock_t *clock);
void tsr_race_release(uintptr_t key);
void tsr_race_acquire(uintptr_t key);
void tsr_race_thread_begins(void);
void tsr_race_thread_seen(void); /* at its first load or store */
void tsr_race_merge_threads(void);
void tsr_race_merge_threads_soon(void);
bool tsr_race_threads_apart(void);

/* shadow.c. Extents are addresses. Without `keep`, the event is only compared. */
void tsr_shadow_access(const tsr_event_t *event, tsr_extent_t extent, bool keep);
tsr_clock_t *tsr_shadow_observe(uintptr_t start, size_t bytes);
void tsr_shadow_forget(uintptr_t start, size_t bytes);

/* messages.c. Extents are places. Clocks that are returned are for the caller to drop. */
void tsr_race_messages_start(void);
void tsr_race_send_access(int pe, const tsr_event_t *event, tsr_extent_t extent);
tsr_clock_t *tsr_race_ask_observed(int pe, tsr_symm_t place, size_t bytes);
void tsr_race_send_clock(int pe, uint64_t key, tsr_clock_t *clock);
tsr_clock_t *tsr_race_ask_clock(int pe, uint64_t key);
void tsr_race_send_to_threads(int pe, tsr_clock_t *clock);

/* direct.c */
void tsr_race_direct_start(void);
void tsr_race_watch(uintptr_t start, size_t bytes);
bool tsr_race_on_first_stack(uintptr_t address);
/* Records the thread's latest loads and stores. It precedes any change to its clock. */
void tsr_race_flush(void);
void tsr_race_thread_ends(void);

/* findings.c */
typedef struct tsr_finding {
    tsr_act_t acts[2];
    uint8_t called_before; /* the first was, but had not ended */
    int owner;
    uintptr_t address;
    void *made; /* where the owner allocated the heap block, or NULL */
    char object[TSR_TEXT];
} tsr_finding_t;

typedef struct tsr_race_tally {
    size_t pending, printed;
} tsr_race_tally_t;

void tsr_race_findings_start(void);
void tsr_race_found(const tsr_event_t *earlier, const tsr_event_t *later, uintptr_t address);
void tsr_race_enqueue(const tsr_finding_t *finding);
tsr_race_tally_t tsr_race_tally(void);
/* These two are in messages.c. */
void tsr_race_send_finding(const tsr_finding_t *finding);
tsr_race_tally_t tsr_race_ask_tally(int pe);

/* text.c. `names` are those of the two acts' sites and of the allocation's. */
void tsr_race_print(const tsr_finding_t *finding, const tsr_symbol_t names[3]);

#endif
