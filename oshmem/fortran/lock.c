/* A ticket lock, since 32 bits have no room for a queue's two PE numbers. The home PE's copy holds
 * how many want the lock, and below that the ticket being served; it is 0 when nobody does. Which
 * locks a PE holds is in a private list.
 *
 * Every access is a sequentially consistent atomic, so a holder's quiet and hand-over come before
 * what the next holder does. */
#include "oshmem/fortran/lock.h"

#include "opal/progress/wait.h"
#include "oshmem/core/rma/amo.h"
#include "oshmem/core/state/activity.h"

#include <stdlib.h>

enum {
    TICKET_BITS = 16,
    ONE_WAITING = 1 << TICKET_BITS,
};

typedef struct held {
    const void *address;
    struct held *next;
} held_t;

static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static held_t *held;

/* Where the list has the lock, or its end. Under list_lock. */
static held_t **link_of(const void *address)
{
    held_t **link = &held;
    while (*link && (*link)->address != address)
        link = &(*link)->next;
    return link;
}

/* Returns whether the lock was held before. */
static bool set_held(const void *address, bool holds)
{
    pthread_mutex_lock(&list_lock);
    held_t **const link = link_of(address);
    held_t *const old = *link;
    if (holds && !old) {
        *link = tsr_malloc(sizeof **link);
        **link = (held_t){address, NULL};
    } else if (!holds && old) {
        *link = old->next;
        free(old);
    }
    pthread_mutex_unlock(&list_lock);
    return old != NULL;
}

static uint32_t update(const char *routine, const void *address, tsr_amo_op_t op, uint32_t value,
                       uint32_t compare)
{
    const tsr_symm_t place = tsr_check_word(routine, SHMEM_CTX_DEFAULT, "lock", address,
                                            sizeof value, tsr_state.job.pe, TSR_WRITE)
                                 .place;
    const int home = (int)((uint32_t)(place / sizeof value) % tsr_state.npes);
    const tsr_target_t word =
        tsr_check_word(routine, SHMEM_CTX_DEFAULT, "lock", address, sizeof value, home, TSR_WRITE);
    const tsr_amo_t amo = {op, sizeof value, place, value, compare, true};
    return (uint32_t)tsr_amo_run(word.routes, &amo, home, TSR_AMO_BLOCKING, NULL);
}

/* Returns the word as it was, and takes a ticket. */
static uint32_t join(const char *routine, const void *address)
{
    const uint32_t queue = update(routine, address, TSR_AMO_ADD, ONE_WAITING, 0);
    const uint32_t ahead = queue >> TICKET_BITS;
    if ((ahead == 0 && queue != 0) || (ahead >= tsr_state.npes && !tsr_state.job.threaded))
        tsr_fatal(routine, "the lock %p did not start as 0.\nSet it to 0 on all PEs first.",
                  address);
    if (ahead == UINT16_MAX)
        tsr_fatal(routine, "more than %d PEs want the lock %p.\nUse the locks of `use shmem`.",
                  UINT16_MAX, address);
    return queue;
}

void tsr_api_set_lock32(const char *routine, void *lock)
{
    if (!tsr_state.job.threaded && set_held(lock, false) &&
        update(routine, lock, TSR_AMO_FETCH, 0, 0))
        tsr_fatal(routine,
                  "this PE already holds the lock %p.\n"
                  "Locks are not recursive: call shmem_clear_lock first.",
                  lock);
    tsr_activity_end(); /* of the wait that a handler may run in */
    tsr_activity.lock = lock;
    tsr_activity_begin(TSR_ACTIVITY_LOCK, routine);
    uint32_t queue = join(routine, lock);
    const uint16_t ticket = (uint16_t)(queue + (queue >> TICKET_BITS));
    for (tsr_wait_t wait = {0}; (uint16_t)queue != ticket;) {
        tsr_wait_step(&wait);
        queue = update(routine, lock, TSR_AMO_FETCH, 0, 0);
    }
    set_held(lock, true);
    tsr_activity_end();
}

int tsr_api_test_lock32(const char *routine, void *lock)
{
    if (update(routine, lock, TSR_AMO_COMPARE_SWAP, ONE_WAITING, 0) != 0) {
        tsr_wait_poll();
        return 1;
    }
    set_held(lock, true);
    return 0;
}

void tsr_api_clear_lock32(const char *routine, void *lock)
{
    tsr_api_quiet(routine, SHMEM_CTX_DEFAULT);
    if (!set_held(lock, false))
        tsr_fatal(routine, "this PE does not hold the lock %p.\nCall shmem_set_lock first.", lock);
    uint32_t expected;
    uint32_t queue = ONE_WAITING;
    do {
        expected = queue;
        const uint32_t waiting = (queue >> TICKET_BITS) - 1;
        const uint32_t next = waiting ? waiting << TICKET_BITS | (uint16_t)(queue + 1) : 0;
        queue = update(routine, lock, TSR_AMO_COMPARE_SWAP, next, expected);
    } while (queue != expected);
}
