/* Waiting: spin, then yield, then sleep.
 *
 * Yielding hands over in a third of the time of a futex when the processor's other users are
 * waiting too, but gives a whole time slice to one that computes. That is no loss if it is a PE of
 * a job in which all compute. But when slow yields add up while this process hardly gets to run,
 * yielding is banned, and for longer each time that the next try ends the same way.
 *
 * A sleeper sets the low bit of its PE's bell, checks its condition once more, and sleeps on that
 * value. A waker that sees the bit raises the word, which clears it. The waker does not fence
 * between its own store and the bell's load, since that would slow every barrier, and a plain put
 * rings no bell at all. Sleeps are therefore timed, at a small share of the wait so far. */
#include "opal/progress/wait.h"

#include "opal/util/clock.h"

#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Nanoseconds. */
enum {
    SPIN_TIME = 20000,
    YIELD_TIME = 5000000,
    SLOW_YIELD = 500000,
    TURN_TIME = 10000,         /* what each process that shares the processor may add to a yield */
    FIRST_PATIENCE = 24000000, /* slow yields add up to this before they are judged */
    LATER_PATIENCE = 6000000,
    BAN_MIN = 64000000,
    BAN_MAX = 1024000000,
    NAP_MIN = 20000,
    NAP_MAX = 2000000,
};

enum {
    ADDED_MAX = 8,
    STEPS_PER_CLOCK = 32,
    NAP_SHARE = 16,
    CALM_YIELDS = 256,  /* after so many quick ones in a row, */
    UNTIMED_YIELDS = 7, /* so many first steps go without the clock for each one that is timed */
    STARVED_SHARE = 2   /* below this part of its fair share, a process is starved */
};
enum {
    SPINNING,
    YIELDING,
    SLEEPING
};

static tsr_wait_setup_t setup;
static _Atomic(tsr_idle_callback_t *) idle_callback;

/* Hints that threads share; a lost update does no harm. */
static _Atomic uint64_t banned_until;
static _Atomic uint64_t ban;
static atomic_uint quick_yields;
static atomic_uint untimed;
static _Atomic uint64_t slow_time;
static _Atomic uint64_t run_time_before; /* at the first of the yields in slow_time */

void tsr_wait_setup(const tsr_wait_setup_t *new_setup)
{
    setup = *new_setup;
}

void tsr_wait_set_sharers(int sharers)
{
    setup.sharers = sharers;
}

/* The store to a slot publishes what its function needs. */
typedef void progress_t(void);
static _Atomic(progress_t *) added[ADDED_MAX];
static atomic_int added_count;

void tsr_wait_add_progress(progress_t *progress)
{
    for (int i = 0; i < ADDED_MAX; i++)
        if (!added[i]) {
            added[i] = progress;
            added_count++;
            return;
        }
    tsr_fatal("tsr_wait_add_progress", "there are %d such functions already.", added_count);
}

void tsr_wait_remove_progress(progress_t *progress)
{
    for (int i = 0; i < ADDED_MAX; i++)
        if (added[i] == progress) {
            added[i] = NULL;
            added_count--;
        }
}

static inline bool make_progress(bool resting)
{
    if (TSR_UNLIKELY(atomic_load_explicit(&added_count, memory_order_relaxed)))
        for (int i = 0; i < ADDED_MAX; i++) {
            progress_t *const progress = atomic_load_explicit(&added[i], memory_order_acquire);
            if (progress)
                progress();
        }
    return setup.progress(resting);
}

static inline void relax(void)
{
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

static void judge_slow_yield(uint64_t now, uint64_t duration)
{
    const uint64_t run_time = tsr_clock_read(CLOCK_PROCESS_CPUTIME_ID);
    if (atomic_fetch_add(&slow_time, duration) == 0) {
        run_time_before = run_time;
        return;
    }
    if (slow_time < (ban ? LATER_PATIENCE : FIRST_PATIENCE))
        return;
    const bool starved =
        (run_time - run_time_before) * STARVED_SHARE * (uint64_t)setup.sharers < slow_time;
    ban = starved ? tsr_min(tsr_max(4 * ban, BAN_MIN), BAN_MAX) : 0;
    banned_until = now + ban;
    slow_time = 0;
}

static inline unsigned peek(const atomic_uint *hint)
{
    return atomic_load_explicit(hint, memory_order_relaxed);
}

static inline void poke(atomic_uint *hint, unsigned value)
{
    atomic_store_explicit(hint, value, memory_order_relaxed);
}

/* Returns the time afterwards. */
static uint64_t timed_yield(uint64_t before)
{
    sched_yield();
    const uint64_t after = tsr_now();
    if (after - before >= SLOW_YIELD + (uint64_t)setup.sharers * TURN_TIME) {
        poke(&quick_yields, 0);
        poke(&untimed, 0);
        judge_slow_yield(after, after - before);
    } else if (peek(&quick_yields) < CALM_YIELDS) {
        poke(&quick_yields, peek(&quick_yields) + 1);
    } else {
        poke(&untimed, UNTIMED_YIELDS);
    }
    return after;
}

/* Two steps, so that the caller checks its condition between them. */
static void sleep_step(tsr_wait_t *wait)
{
    _Atomic uint32_t *const bell = (_Atomic uint32_t *)setup.bells[setup.self];
    if (!wait->ticket) {
        wait->ticket = atomic_fetch_or(bell, 1) | 1;
        atomic_thread_fence(memory_order_seq_cst);
        return;
    }
    const uint64_t share = (tsr_now() - wait->since) / NAP_SHARE;
    const uint64_t nap = tsr_min(tsr_max(share, (uint64_t)NAP_MIN * setup.sharers),
                                 (uint64_t)NAP_MAX * setup.sharers);
    const struct timespec timeout = tsr_timespec(nap);
    syscall(SYS_futex, bell, FUTEX_WAIT, wait->ticket, &timeout, NULL, 0);
    wait->ticket = 0;
    setup.stalled(wait, false);
}

void tsr_wait_step(tsr_wait_t *wait)
{
    uint64_t *const phase = &wait->state[0];
    uint64_t *const now = &wait->state[1];
    if (make_progress(*phase == SLEEPING)) {
        *wait = (tsr_wait_t){0};
        return;
    }

    if (*phase == SPINNING) {
        if (setup.sharers == 1 && ++wait->steps % STEPS_PER_CLOCK != 0) {
            relax();
            return;
        }
        const unsigned credit = setup.sharers > 1 && wait->steps++ == 0 ? peek(&untimed) : 0;
        if (credit) {
            poke(&untimed, credit - 1);
            sched_yield();
            return;
        }
        *now = tsr_now();
        if (!wait->since)
            wait->since = *now;
        if (setup.sharers == 1 && *now - wait->since < SPIN_TIME)
            return;
        *phase = YIELDING;
    }
    if (*phase == YIELDING) {
        if (*now - wait->since < YIELD_TIME &&
            *now >= atomic_load_explicit(&banned_until, memory_order_relaxed)) {
            *now = timed_yield(*now);
            return;
        }
        *phase = SLEEPING;
        setup.rest();
    }
    sleep_step(wait);
}

void tsr_wait_set_idle_callback(tsr_idle_callback_t *callback)
{
    atomic_store_explicit(&idle_callback, callback, memory_order_relaxed);
}

/* Returns whether there was a callback, and it did anything. */
static inline bool with_callback(tsr_wait_step_t *step, tsr_wait_t *wait)
{
    tsr_idle_callback_t *const callback =
        atomic_load_explicit(&idle_callback, memory_order_relaxed);
    if (TSR_UNLIKELY(callback))
        return callback(step, wait);
    step(wait);
    return false;
}

void tsr_wait_idle(tsr_wait_t *wait)
{
    if (with_callback(tsr_wait_step, wait))
        *wait = (tsr_wait_t){0};
    else if (TSR_UNLIKELY(wait->state[0] == SLEEPING) && !wait->ticket)
        setup.stalled(wait, true);
}

bool tsr_wait_has_idle_callback(void)
{
    return atomic_load_explicit(&idle_callback, memory_order_relaxed) != NULL;
}

bool tsr_wait_is_long(const tsr_wait_t *wait)
{
    return wait->state[0] == SLEEPING && tsr_now() - wait->since > TSR_WAIT_LONG;
}

static void poll_step(tsr_wait_t *unused)
{
    (void)unused;
    if (!make_progress(false) && setup.sharers > 1 &&
        tsr_now() >= atomic_load_explicit(&banned_until, memory_order_relaxed))
        timed_yield(tsr_now());
}

void tsr_wait_poll(void)
{
    with_callback(poll_step, NULL);
}

void tsr_wake(int pe)
{
    _Atomic uint32_t *const bell = (_Atomic uint32_t *)setup.bells[pe];
    if (!bell)
        return;
    uint32_t seen = atomic_load_explicit(bell, memory_order_relaxed);
    if (TSR_UNLIKELY(seen & 1) && atomic_compare_exchange_strong(bell, &seen, seen + 1))
        syscall(SYS_futex, bell, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}
