/* Tells waiting in a loop of gets, atomics or tests from work. A run is a thread's polls in a row
 * that each found what was there before. It was a wait if it ends with a change, and the thread did
 * nothing else meanwhile but spin, yield or sleep. Then all its time, between the calls too, is
 * waiting. A loop that reads a constant sees no change, and one that checks a flag between pieces
 * of work uses too much of the processor. */
#include "tables.h"

#include <sys/resource.h>
#include <tessera/base.h>

/* What a waiting thread may use of the processor, beyond its calls. */
enum {
    NS_PER_POLL = 1000,
    NS_PER_SWITCH = 50000
};

enum {
    MOST_PATIENCE = 1024,
    FEWEST_UNFINISHED = 16 /* polls, for a run whose end nobody saw */
};

static uint64_t context_switches(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    return (uint64_t)(usage.ru_nvcsw + usage.ru_nivcsw);
}

void tsr_polling_join(tsr_thread_log_t *log, tsr_site_t *site)
{
    tsr_run_t *run = &log->run;
    if (!run->sites) {
        tsr_write(&run->start, tsr_profile_time());
        tsr_write(&run->inside, tsr_time_inside(log));
        tsr_write(&run->polls, tsr_read(&log->call.polls));
        tsr_write(&run->processor_time, tsr_clock_read(CLOCK_THREAD_CPUTIME_ID));
        run->timed = tsr_read(&log->timed);
        run->switches = context_switches();
        log->call.pending |= TSR_PENDING_RUN;
    }
    tsr_write(&site->join_at, UINT64_MAX);
    site->time_joined = tsr_site_time(site);
    site->same_run = run->sites;
    run->sites = site;
}

static bool was_idle(const tsr_thread_log_t *log, const tsr_site_t *site, uint64_t length)
{
    const tsr_run_t *run = &log->run;
    uint64_t polls = tsr_read(&log->call.polls) - tsr_read(&run->polls) + 1;
    uint64_t cost = site->sampled ? site->small_time / site->small_calls : 0;
    uint64_t allowed = tsr_read(&log->timed) - run->timed + polls * (NS_PER_POLL + 2 * cost);
    return length <= allowed ||
           tsr_clock_read(CLOCK_THREAD_CPUTIME_ID) - tsr_read(&run->processor_time) <=
               allowed + (context_switches() - run->switches) * NS_PER_SWITCH;
}

/* Measuring a run costs system calls, so a site whose runs come to nothing lets ever more polls go
 * by first. */
void tsr_polling_end(tsr_thread_log_t *log, tsr_site_t *found)
{
    tsr_run_t *run = &log->run;
    uint64_t length = found ? tsr_profile_time() - tsr_read(&run->start) : 0;
    bool waited = found && was_idle(log, found, length);
    bool worthwhile = waited && tsr_read(&log->call.polls) > tsr_read(&run->polls);
    for (tsr_site_t *site = run->sites; site; site = site->same_run) {
        if (waited)
            tsr_add(&site->polling, tsr_site_time(site) - site->time_joined);
        site->patience = worthwhile ? 1 : tsr_min(2 * site->patience, (uint64_t)MOST_PATIENCE);
        tsr_write(&site->join_at, site->patience);
    }
    if (waited) {
        /* The rest lay between the calls. It is negative if a look of the sampler's gave a short
         * run more than its length, and the sums are right only if it may be. */
        uint64_t between = length - (tsr_time_inside(log) - tsr_read(&run->inside));
        tsr_add(&found->time, between);
        tsr_add(&found->polling, between);
    }
    run->sites = NULL;
    log->call.pending &= ~(unsigned)TSR_PENDING_RUN;
}

/* Only the thread itself can count its switches, so it is taken to have slept after each poll. */
uint64_t tsr_polling_so_far(const tsr_thread_log_t *log)
{
    const tsr_run_t *run = &log->run;
    int64_t polls = (int64_t)(tsr_read(&log->call.polls) - tsr_read(&run->polls));
    struct timespec used;
    if (polls < FEWEST_UNFINISHED || clock_gettime(log->processor_clock, &used) != 0)
        return 0;
    uint64_t busy = (uint64_t)used.tv_sec * TSR_NS_PER_SECOND + (uint64_t)used.tv_nsec -
                    tsr_read(&run->processor_time);
    uint64_t allowed =
        tsr_time_inside(log) - tsr_read(&run->inside) + (uint64_t)polls * NS_PER_SWITCH;
    uint64_t start = tsr_read(&run->start);
    return busy <= allowed ? tsr_profile_time() - start : 0;
}
