/* Most launchers send SIGTERM, on which a PE flushes, so it is enough to ask them. Slurm and Hydra
 * send only SIGKILL, and cannot report a status of 0 after that. There the PEs tell each other,
 * along a fixed tree, in which each sends at most 2 (RADIX + 1) messages however many PEs began it:
 *
 *   1. The news spreads from any PE to its neighbours. Each lets its program run for a moment, in
 *      case that is about to end in the same way, and flushes.
 *   2. Each tells its parent when it and all below it have flushed.
 *   3. PE 0 sends word down that all have. Those that were only told then exit with 0.
 *
 * A thread does this, since the program may be computing or hold any lock. It sleeps on a word of
 * work memory, whose bits a mapped neighbour sets itself, and any other by a message. The bits
 * publish no data. If a PE is stuck or gone, the one that began runs out of patience, and turns to
 * the launcher after all. */
#include "oshmem/core/runtime/job_exit.h"

#include "mca/spml/base/base.h"
#include "opal/process/terminate.h"
#include "opal/process/thread.h"
#include "opal/runtime/launcher.h"
#include "oshmem/core/rma/context.h"
#include "oshmem/core/runtime/death_watch.h"
#include "oshmem/core/state/state.h"

#include <limits.h>
#include <linux/futex.h>
#include <poll.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <tessera/decode.h>
#include <time.h>
#include <unistd.h>

enum {
    RADIX = 8
};

/* Milliseconds. The two graces are oshrun's. */
enum {
    GRACE_AFTER_ABORT = 200,
    GRACE_AFTER_FAILURE = 1000,
    STEP_PATIENCE = 1000,  /* for a flush, or for the launcher's answer */
    ERROR_PATIENCE = 2000, /* the fault may be in the transport */
    PATIENCE = 10000,
    LINGER = 100, /* for the last messages to leave */
    HANDLER_TIME = 5000,
    WATCH_PERIOD = 1000,
    FOREVER = -1
};

enum {
    /* From neighbours. The low bits say which children have flushed. */
    ABORTED = 1 << RADIX,
    FAILED = ABORTED << 1,
    ALL_FLUSHED = ABORTED << 2,
    FROM_NEIGHBOURS = (ABORTED << 3) - 1,
    /* From this PE. */
    BEGAN_HERE = ABORTED << 3,
    SETTLED = ABORTED << 4,
    STOPPED = ABORTED << 5,
};

/* Who may end this process. */
enum {
    OFF,
    UNCLAIMED,
    PROGRAM,
    THREAD
};

static const char *const reasons[] = {[TSR_EXIT_GLOBAL] = "shmem_global_exit",
                                      [TSR_EXIT_ERROR] = "error",
                                      [TSR_EXIT_FAILURE] = "exit"};

static atomic_int claim;
static _Thread_local bool claimed_here;
static pid_t owner;
static pthread_t thread;
static _Atomic tsr_exit_cause_t own_cause;
static atomic_int own_status;

/* In the cache line after the PE's bell. NULL if that is not mapped here. */
static _Atomic uint32_t *word_of(int pe)
{
    char *const work = tsr_state.segments[TSR_SEGMENT_WORK].mapped[pe];
    return work ? (_Atomic uint32_t *)(work + TSR_CACHE_LINE) : NULL;
}

static void tell(int pe, uint32_t bits)
{
    _Atomic uint32_t *const word = word_of(pe);
    if (!word) {
        tsr_am_send(&tsr_default_context.routes, pe,
                    &(tsr_am_t){TSR_AM_JOB_EXIT, false, &bits, sizeof bits, NULL, 0});
        return;
    }
    atomic_fetch_or(word, bits);
    syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

static void on_message(const tsr_am_t *message, const tsr_am_origin_t *origin)
{
    uint32_t bits;
    tsr_am_read_header(message, origin, &bits, sizeof bits);
    if (!bits || (bits & ~(uint32_t)FROM_NEIGHBOURS))
        tsr_am_refuse(message, origin, "the news %#x", (unsigned)bits);
    tell(tsr_state.job.pe, bits);
}

/* Returns those of `bits` that are set, as soon as there are any, or 0 after `milliseconds`. */
static uint32_t await(uint32_t bits, int milliseconds)
{
    _Atomic uint32_t *const word = word_of(tsr_state.job.pe);
    const uint64_t end = tsr_now() + (uint64_t)milliseconds * 1000000;
    const struct timespec deadline = {(time_t)(end / 1000000000), (long)(end % 1000000000)};
    const bool timed = milliseconds != FOREVER;
    for (;;) {
        const uint32_t seen = atomic_load(word);
        if ((seen & bits) || (timed && tsr_now() >= end))
            return seen & bits;
        syscall(SYS_futex, word, FUTEX_WAIT_BITSET, seen, timed ? &deadline : NULL, NULL,
                FUTEX_BITSET_MATCH_ANY);
    }
}

/* Lists the children and then the parent. Returns how many that makes. */
static int find_neighbours(int neighbours[RADIX + 1], int *children)
{
    const int64_t first = (int64_t)tsr_state.job.pe * RADIX + 1;
    int count = 0;
    for (; count < RADIX && first + count < tsr_state.job.npes; count++)
        neighbours[count] = (int)first + count;
    *children = count;
    if (tsr_state.job.pe > 0)
        neighbours[count++] = (tsr_state.job.pe - 1) / RADIX;
    return count;
}

/* A send may never return, so the mapped ones come first. */
static void tell_all(const int *pes, int count, uint32_t bits)
{
    for (int i = 0; i < count; i++)
        if (word_of(pes[i]))
            tell(pes[i], bits);
    for (int i = 0; i < count; i++)
        if (!word_of(pes[i]))
            tell(pes[i], bits);
}

/* Steps 2 and 3. It outwaits the PE that began, which is the one to give up. */
static void settle(const int *neighbours, int children)
{
    for (int child = 0; child < children; child++)
        if (!await(1U << child, 2 * PATIENCE))
            return;
    if (tsr_state.job.pe > 0) {
        tell(neighbours[children], 1U << (tsr_state.job.pe - 1) % RADIX);
        if (!await(ALL_FLUSHED, 2 * PATIENCE))
            return;
    }
    tell_all(neighbours, children, ALL_FLUSHED);
    poll(NULL, 0, LINGER);
    tell(tsr_state.job.pe, SETTLED);
}

/* If Slurm kills the others for this PE's status (-K), it reports their signal, unless it has been
 * given the status by an abort. A plain exit is left to look like one. */
static void leave_launcher(void)
{
    tsr_flush_within(STEP_PATIENCE);
    if ((own_status & 0xff) != 0 && own_cause != TSR_EXIT_FAILURE &&
        tsr_launcher_manner().needs_status)
        tsr_launcher_abort(own_status, reasons[own_cause]);
    else
        tsr_thread_run_within("tessera-pmix", tsr_launcher_abandon, STEP_PATIENCE);
}

/* The tree has a gap, so the news goes as far as it can, and the launcher does the rest. */
static _Noreturn void end_after_death(int pe)
{
    int neighbours[RADIX + 1];
    int children;
    tsr_note(NULL, "PE %d has ended without finalizing, and the launcher lets the job go on.", pe);
    tell_all(neighbours, find_neighbours(neighbours, &children), ABORTED);
    tsr_flush_within(STEP_PATIENCE);
    poll(NULL, 0, GRACE_AFTER_FAILURE);
    tsr_launcher_abort(1, reasons[TSR_EXIT_ERROR]);
    _exit(1);
}

/* A PE that ends in order has sent news first. */
static uint32_t await_news(void)
{
    const uint32_t any = ABORTED | FAILED | STOPPED;
    if (!tsr_launcher_manner().ignores_death)
        return await(any, FOREVER);
    tsr_death_watch_start();
    uint32_t news;
    for (int dead = -1; !(news = await(any, WATCH_PERIOD)); dead = tsr_death_watch_check())
        if (dead >= 0)
            end_after_death(dead);
    tsr_death_watch_stop();
    return news;
}

static void *serve(void *unused)
{
    const uint32_t news = await_news();
    if (news & STOPPED)
        return unused;
    int neighbours[RADIX + 1];
    int children;
    tell_all(neighbours, find_neighbours(neighbours, &children), news);

    await(BEGAN_HERE, news & ABORTED ? GRACE_AFTER_ABORT : GRACE_AFTER_FAILURE);
    int before = UNCLAIMED;
    atomic_compare_exchange_strong(&claim, &before, THREAD);
    tsr_flush_within(STEP_PATIENCE);
    settle(neighbours, children);

    /* The program is exiting, and only a handler that waits for the others needs help. */
    if (before == PROGRAM) {
        await(BEGAN_HERE, FOREVER); /* which follows the cause and the status */
        if (own_cause != TSR_EXIT_GLOBAL)
            return unused;
        poll(NULL, 0, HANDLER_TIME);
    }
    leave_launcher();
    _exit(own_status);
}

void tsr_job_exit_register(void)
{
    tsr_am_register_request(TSR_AM_JOB_EXIT, "job exit", on_message);
}

void tsr_job_exit_start(void)
{
    if (!tsr_launcher_manner().kills)
        return;
    int neighbours[RADIX + 1];
    int children;
    for (int i = find_neighbours(neighbours, &children); i-- > 0;)
        if (!word_of(neighbours[i]) && tsr_spml_of(neighbours[i])->serve)
            tsr_spml_of(neighbours[i])->serve();
    owner = getpid();
    claim = UNCLAIMED;
    thread = tsr_thread_start("tessera-exit", serve, NULL);
}

/* Not for ever: the thread that ends the process may need a lock that the caller holds. */
void tsr_job_exit_yield(void)
{
    if (claim < PROGRAM || claimed_here || owner != getpid())
        return;
    const uint64_t end = tsr_now() + (uint64_t)3 * PATIENCE * 1000000;
    while (tsr_now() < end)
        sleep(1);
    claimed_here = true;
    tsr_launcher_abort(1, reasons[TSR_EXIT_ERROR]);
}

void tsr_job_exit_stop(void)
{
    int before = UNCLAIMED;
    if (!atomic_compare_exchange_strong(&claim, &before, OFF)) {
        tsr_job_exit_yield();
        return;
    }
    tell(tsr_state.job.pe, STOPPED);
    pthread_join(thread, NULL);
}

void tsr_job_exit_begin(tsr_exit_cause_t cause, int status)
{
    int before = UNCLAIMED;
    if (owner == getpid() && atomic_compare_exchange_strong(&claim, &before, PROGRAM)) {
        claimed_here = true;
        own_cause = cause;
        own_status = status;
        tell(tsr_state.job.pe, BEGAN_HERE | (cause == TSR_EXIT_FAILURE ? FAILED : ABORTED));
        if (await(SETTLED, cause == TSR_EXIT_ERROR ? ERROR_PATIENCE : PATIENCE))
            return;
    } else if (cause == TSR_EXIT_FAILURE && !tsr_launcher_manner().kills) {
        return;
    }
    tsr_job_exit_yield();
    if (tsr_launcher_manner().kills)
        tsr_flush_within(STEP_PATIENCE);
    tsr_launcher_abort(status, reasons[cause]);
}

void tsr_job_exit_finish(void)
{
    static atomic_bool finished;
    if (claimed_here && owner == getpid() && !atomic_exchange(&finished, true))
        leave_launcher();
}
