#include "oshmem/core/sync/wait_until.h"

#include "opal/progress/wait.h"
#include "oshmem/core/state/activity.h"

#include <shmem.h>

#define SIGN_BIT (UINT64_C(1) << 63)

/* The acquire pairs with the writer's fence, signal or atomic. */
TSR_INLINE uint64_t load(const void *variable, size_t width, bool is_signed)
{
    if (width == 8)
        return __atomic_load_n((const uint64_t *)variable, __ATOMIC_ACQUIRE);
    if (width == 4) {
        const uint32_t bits = __atomic_load_n((const uint32_t *)variable, __ATOMIC_ACQUIRE);
        return is_signed ? (uint64_t)(int32_t)bits : bits;
    }
    const uint16_t bits = __atomic_load_n((const uint16_t *)variable, __ATOMIC_ACQUIRE);
    return is_signed ? (uint64_t)(int16_t)bits : bits;
}

/* A comparison is the set of outcomes that satisfy it. */
enum {
    LESS = 1,
    EQUAL = 2,
    GREATER = 4
};

TSR_INLINE unsigned outcomes(const char *routine, int cmp)
{
    tsr_require_running(routine);
    switch (cmp) {
    case SHMEM_CMP_EQ:
        return EQUAL;
    case SHMEM_CMP_NE:
        return LESS | GREATER;
    case SHMEM_CMP_GT:
        return GREATER;
    case SHMEM_CMP_GE:
        return GREATER | EQUAL;
    case SHMEM_CMP_LT:
        return LESS;
    case SHMEM_CMP_LE:
        return LESS | EQUAL;
    default:
        tsr_fatal(routine, "%d is not a comparison.\nUse one of the SHMEM_CMP_ constants.", cmp);
    }
}

TSR_INLINE bool holds(uint64_t seen, unsigned wanted, uint64_t value, bool is_signed)
{
    const uint64_t bias = is_signed ? SIGN_BIT : 0;
    return wanted >> (((seen ^ bias) >= (value ^ bias)) + ((seen ^ bias) > (value ^ bias))) & 1;
}

/* After a look that found nothing. The caller ends the activity. */
static void idle(const char *routine, const tsr_condition_t *condition, tsr_wait_t *wait)
{
    if (tsr_activity.kind != TSR_ACTIVITY_VARIABLES) {
        tsr_activity_end(); /* of the wait that a handler may run in */
        tsr_activity.condition = *condition;
        tsr_activity.others_exited = false;
        tsr_activity_begin(TSR_ACTIVITY_VARIABLES, routine);
    }
    tsr_wait_idle(wait);
}

uint64_t tsr_api_wait_until(const char *routine, const void *variable, size_t width, bool is_signed,
                            int cmp, uint64_t value)
{
    const unsigned wanted = outcomes(routine, cmp);
    tsr_symm_check(routine, "ivar", variable, width, TSR_READ);
    uint64_t seen;
    for (tsr_wait_t wait = {0};
         !holds(seen = load(variable, width, is_signed), wanted, value, is_signed);)
        idle(routine, &(tsr_condition_t){variable, 1, value, cmp, is_signed, false}, &wait);
    tsr_activity_end();
    return seen;
}

int tsr_api_test(const char *routine, const void *variable, size_t width, bool is_signed, int cmp,
                 uint64_t value)
{
    const unsigned wanted = outcomes(routine, cmp);
    tsr_symm_check(routine, "ivar", variable, width, TSR_READ);
    if (holds(load(variable, width, is_signed), wanted, value, is_signed))
        return 1;
    tsr_wait_poll();
    return 0;
}

uint64_t tsr_api_signal_fetch(const char *routine, const uint64_t *address)
{
    tsr_require_running(routine);
    tsr_symm_check(routine, "sig_addr", address, sizeof *address, TSR_READ);
    /* The same answer as last time suggests a polling loop. */
    static _Thread_local uint64_t last;
    const uint64_t seen = load(address, sizeof *address, false);
    if (seen == last)
        tsr_wait_poll();
    return last = seen;
}

static unsigned check_set(const char *routine, const tsr_wait_set_t *set)
{
    const unsigned wanted = outcomes(routine, set->cmp);
    if (set->count) {
        tsr_symm_check(routine, "ivars", set->variables, tsr_bytes(set->count, set->width),
                       TSR_READ);
        tsr_check_buffer(routine, "cmp_values", set->values);
    }
    return wanted;
}

static bool masked(const tsr_wait_set_t *set, size_t i)
{
    return set->status && set->status[i];
}

static bool ready(const tsr_wait_set_t *set, unsigned wanted, size_t i)
{
    const char *const variable = (const char *)set->variables + i * set->width;
    const char *const value = (const char *)set->values + (set->vector ? i * set->width : 0);
    return holds(load(variable, set->width, set->is_signed), wanted,
                 load(value, set->width, set->is_signed), set->is_signed);
}

/* After a look that found nothing: whether to look again. */
static bool again(const char *routine, const tsr_wait_set_t *set, tsr_wait_t *wait, bool block)
{
    if (block)
        idle(routine,
             &(tsr_condition_t){set->variables, set->count,
                                load(set->values, set->width, set->is_signed), set->cmp,
                                set->is_signed, set->vector},
             wait);
    else
        tsr_wait_poll();
    return block;
}

int tsr_api_all(const char *routine, const tsr_wait_set_t *set, bool block)
{
    const unsigned wanted = check_set(routine, set);
    tsr_wait_t wait = {0};
    for (size_t i = 0; i < set->count; i++)
        while (!masked(set, i) && !ready(set, wanted, i))
            if (!again(routine, set, &wait, block))
                return 0;
    tsr_activity_end();
    return 1;
}

/* Repeated calls must reach every ready index. Calls on one array go round it. After a lap, or for
 * another array, mask or condition, the start is random, so that calls which take turns cannot
 * starve an index. */
static _Thread_local struct {
    const void *variables;
    const int *status;
    size_t count;
    int cmp;
    uint64_t value;
    size_t next;
    size_t calls_left;
    uint64_t random;
} cursor;

static size_t first_to_try(const tsr_wait_set_t *set)
{
    const uint64_t value =
        set->vector ? (uintptr_t)set->values : load(set->values, set->width, set->is_signed);
    if (cursor.variables != set->variables || cursor.status != set->status ||
        cursor.count != set->count || cursor.cmp != set->cmp || cursor.value != value ||
        cursor.calls_left == 0) {
        cursor.random = cursor.random * UINT64_C(6364136223846793005) + 1442695040888963407;
        cursor.variables = set->variables;
        cursor.status = set->status;
        cursor.count = set->count;
        cursor.cmp = set->cmp;
        cursor.value = value;
        cursor.next = (size_t)(cursor.random >> 24);
        cursor.calls_left = 2 * set->count;
    }
    cursor.calls_left--;
    return cursor.next % set->count;
}

size_t tsr_api_any(const char *routine, const tsr_wait_set_t *set, bool block)
{
    const unsigned wanted = check_set(routine, set);
    if (set->count == 0)
        return SIZE_MAX;
    const size_t first = first_to_try(set);
    for (tsr_wait_t wait = {0};;) {
        bool empty = true;
        for (size_t step = 0; step < set->count; step++) {
            const size_t i = first + step < set->count ? first + step : first + step - set->count;
            if (masked(set, i))
                continue;
            empty = false;
            if (ready(set, wanted, i)) {
                cursor.next = i + 1;
                tsr_activity_end();
                return i;
            }
        }
        if (empty || !again(routine, set, &wait, block)) {
            tsr_activity_end();
            return SIZE_MAX;
        }
    }
}

size_t tsr_api_some(const char *routine, const tsr_wait_set_t *set, size_t *indices, bool block)
{
    const unsigned wanted = check_set(routine, set);
    if (set->count)
        tsr_check_buffer(routine, "indices", indices);
    for (tsr_wait_t wait = {0};;) {
        bool empty = true;
        size_t found = 0;
        for (size_t i = 0; i < set->count; i++) {
            if (masked(set, i))
                continue;
            empty = false;
            if (ready(set, wanted, i))
                indices[found++] = i;
        }
        if (found || empty || !again(routine, set, &wait, block)) {
            tsr_activity_end();
            return found;
        }
    }
}
