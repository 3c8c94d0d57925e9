/* A queue lock (Mellor-Crummey and Scott, 1991): first come, first served, and each PE waits on
 * its own memory. The program's long is two 32-bit words:
 *
 *     tail   on the lock's home PE only: the last PE in the queue, plus 1
 *     node   on each PE: the next in the queue, plus 1, and the two flags below
 *
 * A hand-over thus moves the same few lines however many PEs wait, and wherever they are. Passing
 * the lock round a domain first would move fewer, but would overtake those who came earlier.
 *
 * A few PEs that share a domain and have a processor each hand over sooner by tickets, so there
 * `tail` holds the number of PEs in the queue and the ticket being served. All of them read that
 * line again at each hand-over, which is why it must not pass between domains.
 *
 * Both are 0 again when nobody wants the lock. All updates are sequentially consistent atomics, so
 * a holder's quiet and hand-over come before what the next holder does after its acquiring load. */
#include "oshmem/core/sync/lock.h"

#include "mca/scoll/base/base.h"
#include "opal/progress/wait.h"
#include "oshmem/core/diagnosis/peer_exit.h"
#include "oshmem/core/group/team.h"
#include "oshmem/core/rma/amo.h"
#include "oshmem/core/state/activity.h"

#include <tessera/topology.h>

_Static_assert(sizeof(long) == 2 * sizeof(uint32_t), "a lock is two words");

#define QUEUED 0x80000000U /* a thread of this PE holds the lock or waits for it */
#define GRANTED 0x40000000U
#define NEXT 0x3fffffffU

enum {
    TICKET_PES_MAX = 16,
    TICKET_BITS = 16,
    ONE_WAITING = 1 << TICKET_BITS
};

typedef struct lock {
    tsr_symm_t tail;
    tsr_symm_t node;
    uint32_t *own_node;
    uint32_t *tickets; /* the mapped tail, if the lock goes by tickets: the same on all PEs */
    int home;
    uint32_t self;
} lock_t;

static bool tickets_suit;

static bool all_in_one_domain(void)
{
    const tsr_locality_t locality = tsr_locality_bound();
    const uint64_t domain = (uint32_t)tsr_locality_domain(&locality);
    uint64_t extremes[] = {domain, ~domain};
    tsr_agree(tsr_world, extremes, 2, TSR_MAX);
    return extremes[0] == ~extremes[1];
}

/* Of a pair only one waits, wherever they are. */
void tsr_locks_start(void)
{
    const tsr_job_t *const job = &tsr_state.job;
    tickets_suit = job->npes <= TICKET_PES_MAX && tsr_world->shared && !job->oversubscribed &&
                   tsr_state.atomic_npes && (job->npes <= 2 || all_in_one_domain());
}

static lock_t find(const char *routine, long *address)
{
    const tsr_job_t *const job = &tsr_state.job;
    const tsr_symm_t place = tsr_check_word(routine, SHMEM_CTX_DEFAULT, "lock", address,
                                            sizeof *address, job->pe, TSR_WRITE)
                                 .place;
    const int home = (int)((uint32_t)(place / sizeof *address) % tsr_state.npes);
    const tsr_target_t tail = tsr_check_target(routine, SHMEM_CTX_DEFAULT, "lock", address,
                                               sizeof *address, home, TSR_WRITE);
    const bool by_tickets =
        tickets_suit && (job->statics_mapped || tsr_symm_segment(place) == TSR_SEGMENT_HEAP);
    return (lock_t){.tail = place,
                    .node = place + sizeof(uint32_t),
                    .own_node = (uint32_t *)address + 1,
                    .tickets = by_tickets ? (uint32_t *)tail.mapped : NULL,
                    .home = home,
                    .self = (uint32_t)job->pe + 1};
}

static _Noreturn void not_zeroed(const char *routine, const long *address)
{
    tsr_fatal(routine, "the lock %p did not start as 0.\nSet it to 0 on all PEs first.",
              (const void *)address);
}

static uint32_t update(tsr_symm_t word, int pe, tsr_amo_op_t op, uint32_t value, uint32_t compare)
{
    const tsr_amo_t amo = {op, sizeof value, word, value, compare, true};
    return (uint32_t)tsr_amo_run(&tsr_default_context.routes, &amo, pe, TSR_AMO_BLOCKING, NULL);
}

static bool is_queued(const lock_t *lock, int pe)
{
    return update(lock->node, pe, TSR_AMO_COMPARE_SWAP, 0, 0) & QUEUED;
}

/* A PE that has left and is still in the queue holds the lock for ever. */
static void check_holder(const char *routine, const lock_t *lock, int pe)
{
    if (tsr_peer_exit_has_left(pe) && is_queued(lock, pe))
        tsr_fatal(routine,
                  "this wait can never end: PE %d has finalized or exited while it holds the "
                  "lock.\nCall shmem_clear_lock first.",
                  pe);
}

static void take_ticket(const char *routine, const long *address, const lock_t *lock)
{
    const uint32_t queue = __atomic_fetch_add(lock->tickets, ONE_WAITING, __ATOMIC_SEQ_CST);
    const uint32_t ahead = queue >> TICKET_BITS;
    if (ahead >= tsr_state.npes || (ahead == 0 && queue != 0))
        not_zeroed(routine, address);
    for (tsr_wait_t wait = {0};
         ahead &&
         (uint16_t)__atomic_load_n(lock->tickets, __ATOMIC_ACQUIRE) != (uint16_t)(queue + ahead);) {
        tsr_wait_step(&wait);
        for (int pe = 0; tsr_wait_is_long(&wait) && pe < tsr_state.job.npes; pe++)
            if (pe != tsr_state.job.pe && is_queued(lock, pe))
                check_holder(routine, lock, pe);
    }
}

static void serve_next_ticket(const lock_t *lock)
{
    uint32_t queue = __atomic_load_n(lock->tickets, __ATOMIC_RELAXED);
    uint32_t next;
    do {
        const uint32_t waiting = (queue >> TICKET_BITS) - 1;
        next = waiting ? waiting << TICKET_BITS | (uint16_t)(queue + 1) : 0;
    } while (!__atomic_compare_exchange_n(lock->tickets, &queue, next, true, __ATOMIC_SEQ_CST,
                                          __ATOMIC_RELAXED));
    for (int pe = 0; next && pe < tsr_state.job.npes; pe++)
        tsr_wake(pe);
}

static void notify(const lock_t *lock, uint32_t member, uint32_t bits)
{
    const tsr_amo_t amo = {TSR_AMO_OR, sizeof bits, lock->node, bits, 0, true};
    tsr_amo_run(&tsr_default_context.routes, &amo, (int)member - 1, TSR_AMO_POSTED, NULL);
    tsr_wake((int)member - 1);
}

/* `ahead` is the PE that will grant the lock, plus 1; or 0. */
static uint32_t await(const char *routine, const lock_t *lock, uint32_t bits, uint32_t ahead)
{
    uint32_t node;
    for (tsr_wait_t wait = {0};
         !((node = __atomic_load_n(lock->own_node, __ATOMIC_ACQUIRE)) & bits);) {
        tsr_wait_step(&wait);
        if (ahead && tsr_wait_is_long(&wait))
            check_holder(routine, lock, (int)ahead - 1);
    }
    return node & bits;
}

/* A PE has one place in the queue, which its threads take in turn. */
static bool claim_node(const char *routine, const lock_t *lock)
{
    const uint32_t node = update(lock->node, tsr_state.job.pe, TSR_AMO_COMPARE_SWAP, QUEUED, 0);
    if (node && !(node & QUEUED))
        tsr_fatal(routine,
                  "the lock holds a value that no lock has.\nSet it to 0 on all PEs first.");
    return node == 0;
}

static void release_node(const lock_t *lock)
{
    update(lock->node, tsr_state.job.pe, TSR_AMO_SWAP, 0, 0);
    if (tsr_state.job.threaded) /* another thread may sleep until the place is free */
        tsr_wake(tsr_state.job.pe);
}

static void acquire(const char *routine, long *address)
{
    const lock_t lock = find(routine, address);
    for (tsr_wait_t wait = {0}; !claim_node(routine, &lock); tsr_wait_step(&wait))
        if (!tsr_state.job.threaded)
            tsr_fatal(routine,
                      "this PE already holds the lock %p, or it did not start as 0.\n"
                      "Locks are not recursive: call shmem_clear_lock first.",
                      (void *)address);
    if (lock.tickets) {
        take_ticket(routine, address, &lock);
        return;
    }
    const uint32_t ahead = update(lock.tail, lock.home, TSR_AMO_SWAP, lock.self, 0);
    if (ahead > tsr_state.npes || ahead == lock.self)
        not_zeroed(routine, address);
    if (ahead) {
        notify(&lock, ahead, lock.self);
        await(routine, &lock, GRANTED, ahead);
    }
}

void tsr_api_set_lock(const char *routine, long *address)
{
    tsr_activity_end(); /* of the wait that a handler may run in */
    tsr_activity.lock = address;
    tsr_activity_begin(TSR_ACTIVITY_LOCK, routine);
    acquire(routine, address);
    tsr_activity_end();
}

int tsr_api_test_lock(const char *routine, long *address)
{
    const lock_t lock = find(routine, address);
    if (claim_node(routine, &lock)) {
        const uint32_t alone = lock.tickets ? ONE_WAITING : lock.self;
        if (update(lock.tail, lock.home, TSR_AMO_COMPARE_SWAP, alone, 0) == 0)
            return 0;
        release_node(&lock);
    }
    tsr_wait_poll();
    return 1;
}

void tsr_api_clear_lock(const char *routine, long *address)
{
    const lock_t lock = find(routine, address);
    tsr_quiet();
    const uint32_t node = __atomic_load_n(lock.own_node, __ATOMIC_ACQUIRE);
    if (!(node & QUEUED))
        tsr_fatal(routine, "this PE does not hold the lock %p.\nCall shmem_set_lock first.",
                  (void *)address);
    if (lock.tickets) {
        serve_next_ticket(&lock);
        release_node(&lock);
        return;
    }
    uint32_t next = node & NEXT;
    if (!next && update(lock.tail, lock.home, TSR_AMO_COMPARE_SWAP, 0, lock.self) != lock.self)
        next = await(routine, &lock, NEXT, 0);
    release_node(&lock);
    if (next)
        notify(&lock, next, GRANTED);
}
