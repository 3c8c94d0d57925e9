/* Finds the time of the calls that are too quick to time. A thread looks, now and then, at which
 * call each of the program's threads is in, and gives that call the thread's untimed time since the
 * look before. So a call is found in proportion to how long it takes, however rare it is.
 *
 * The pauses are exponentially distributed. The looks then cannot fall in step with the program,
 * and those that fall outside timed calls are again a Poisson process, in untimed time: the
 * estimate has no bias, and a thread is never given more time than has passed. */
#include "tables.h"

#include <semaphore.h>
#include <sys/syscall.h>
#include <tessera/wait.h>
#include <unistd.h>

/* The mean pause grows with the job's age, so a short job has enough looks and a long one few. */
enum {
    LOOKS_PER_AGE = 400,
    SHORTEST_NS = 250000,
    LONGEST_NS = 5000000,
    SLICE_NS = 100000
};

static sem_t wake;
static atomic_bool needed;

static uint64_t calls_of(const tsr_thread_log_t *log)
{
    uint64_t calls = 0;
    for (const tsr_site_t *site = log->sites; site; site = site->same_log)
        calls += tsr_read(&site->calls);
    return calls;
}

uint64_t tsr_sampler_life(const tsr_thread_log_t *log, uint64_t now)
{
    uint64_t first = tsr_read(&log->first), last = tsr_read(&log->last);
    if (log->sampled)
        last = tsr_max(
            last, calls_of(log) != tsr_read(&log->calls_seen) ? now : tsr_read(&log->last_seen));
    return log->vacant || last < first ? 0 : last - first;
}

static void look_at(tsr_thread_log_t *log)
{
    uint64_t now = tsr_profile_time();
    /* These pair with the stores in record.c's tsr_profile_enter_any and stop_clock. */
    tsr_site_t *site = atomic_load_explicit(&log->call.open, memory_order_acquire);
    if (atomic_load_explicit(&log->opened, memory_order_acquire))
        return;
    int64_t share = (int64_t)(now - tsr_read(&log->timed) - tsr_read(&log->shared_out));
    if (share <= 0)
        return;
    tsr_add(&log->shared_out, (uint64_t)share);
    if (site && site->sampled) {
        tsr_add(&site->sampled_time, (uint64_t)share);
        tsr_add(&log->sampled_time, (uint64_t)share);
    }
    /* The first thread lives throughout. */
    uint64_t calls = log->number > 0 ? calls_of(log) : 0;
    if (site || calls != tsr_read(&log->calls_seen))
        tsr_write(&log->last_seen, now);
    tsr_write(&log->calls_seen, calls);
}

/* -ln(u) for a uniform u, with the logarithm drawn straight between powers of two. */
static double draw_exponential(uint64_t *state)
{
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    uint32_t u = (uint32_t)(*state >> 32) | 1;
    int zeros = __builtin_clz(u);
    return (zeros + 2 - (double)(u << zeros) / 0x1p31) * 0.693;
}

/* On a processor that it shares with the program, a look that waits for its turn would tend to come
 * when the program blocks. From Linux 6.12, a thread with a shorter time slice goes first. */
static void ask_for_short_slice(void)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attributes = {0}; /* struct sched_attr, which older C libraries lack */
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) == 0 &&
        attributes.policy == SCHED_OTHER) {
        attributes.runtime = SLICE_NS;
        syscall(SYS_sched_setattr, 0, &attributes, 0);
    }
}

static void *sample(void *unused)
{
    ask_for_short_slice();
    uint64_t state = (uint64_t)tsr_tables.pe, born = 0;
    for (;;) {
        if (sem_wait(&wake) != 0)
            continue;
        born = born ? born : tsr_profile_time();
        while (tsr_tables.on) {
            uint64_t mean = (tsr_profile_time() - born) / LOOKS_PER_AGE;
            mean = tsr_min(tsr_max(mean, (uint64_t)SHORTEST_NS), (uint64_t)LONGEST_NS);
            struct timespec pause =
                tsr_timespec((uint64_t)((double)mean * draw_exponential(&state)));
            nanosleep(&pause, NULL);
            for (tsr_thread_log_t *log = tsr_tables.logs; log && tsr_tables.on; log = log->older)
                if (log->sampled && !log->vacant)
                    look_at(log);
        }
    }
    return unused;
}

void tsr_sampler_start(void)
{
    sem_init(&wake, 0, 0);
    pthread_detach(tsr_thread_start("tsr-sampler", sample, NULL));
}

void tsr_sampler_watch(tsr_thread_log_t *log)
{
    if (log->sampled)
        return;
    log->watched_from = tsr_profile_time() - tsr_read(&log->timed);
    tsr_write(&log->shared_out, log->watched_from);
    log->sampled = true; /* hands `shared_out` over to the sampler's load of this */
    needed = true;
    tsr_sampler_resume();
}

void tsr_sampler_resume(void)
{
    int posted = 0;
    if (needed && sem_getvalue(&wake, &posted) == 0 && posted == 0)
        sem_post(&wake);
}
