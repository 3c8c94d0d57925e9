/* A candidate's time is the slowest member's, and the median of three rounds. */
#include "measure.h"

#include <math.h>
#include <time.h>

/* A candidate must beat one of higher priority by this factor, so that noise decides little. */
static const double margin = 0.9;

double slowest(const members_t *members, double seconds)
{
    static double longest;
    longest = seconds;
    shmem_double_max_reduce(members->team, &longest, &longest, 1);
    return longest;
}

static double seconds_run(void)
{
    struct timespec time;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

/* Seconds per call, or infinity if the candidate does not take the call. */
static double time_round(const bench_t *bench, const tsr_candidate_t *candidate, call_t call,
                         uint64_t calls)
{
    const members_t *const members = &bench->members;
    const uint64_t arrival = tsr_now();
    const double run_before = seconds_run();
    shmem_team_sync(members->team);
    tsr_scoll_pin(candidate);
    const uint64_t start = tsr_now();
    for (uint64_t i = 0; i < calls; i++) {
        /* Scans in a row, or broadcasts from one root, would overlap and hide their latency. */
        call.root = (int)(i % (uint64_t)members->size);
        call_make(members, &call, bench->dest, bench->source);
        if (call.op == TSR_COLL_SCAN)
            shmem_team_sync(members->team);
    }
    const double seconds = (double)(tsr_now() - start) * 1e-9 / (double)calls;
    const double longest = slowest(members, tsr_scoll_pin(NULL) == calls ? seconds : INFINITY);
    if (!tsr_job()->oversubscribed) {
        const double round = (double)(tsr_now() - arrival) * 1e-9;
        bench->stability->seconds += round;
        bench->stability->lost += fmax(round - (seconds_run() - run_before), 0);
    }
    return longest;
}

static double time_candidate(const bench_t *bench, const tsr_candidate_t *candidate, call_t call,
                             bool *unsteady)
{
    /* The first call pays for page faults and connections. */
    if (isinf(time_round(bench, candidate, call, 1)))
        return INFINITY;

    /* Rounds grow by steps: on a busy machine a few calls say little about how long many take. */
    uint64_t calls = 1;
    double a = time_round(bench, candidate, call, calls);
    while (a * (double)calls < bench->seconds / 8) {
        calls *= 3;
        a = time_round(bench, candidate, call, calls);
    }
    const double b = time_round(bench, candidate, call, calls);
    const double c = time_round(bench, candidate, call, calls);
    *unsteady = stability_note(bench->stability, a, b, c);
    return fmax(fmin(a, b), fmin(fmax(a, b), c));
}

outcome_t measure(const bench_t *bench, tsr_coll_op_t op, size_t bytes)
{
    const bool sums = op == TSR_COLL_REDUCE || op == TSR_COLL_SCAN;
    const call_t call = {.op = op,
                         .type = sums ? TSR_DOUBLE : TSR_INT64,
                         .reduction = TSR_SUM,
                         .count = bytes / sizeof(int64_t),
                         .dest_stride = 1,
                         .source_stride = 1};
    outcome_t outcome = {.best_seconds = INFINITY};
    const tsr_candidate_t *candidate;
    for (size_t i = 0; (candidate = tsr_scoll_candidate(i)); i++) {
        bool unsteady = false;
        const double seconds =
            candidate->op == op ? time_candidate(bench, candidate, call, &unsteady) : INFINITY;
        if (isinf(seconds))
            continue;
        outcome.slowest_seconds = fmax(outcome.slowest_seconds, seconds);
        /* The leader gets a second try before it loses, in case something disturbed its first. */
        if (outcome.best && seconds < margin * outcome.best_seconds)
            outcome.best_seconds = fmin(
                outcome.best_seconds, time_candidate(bench, outcome.best, call, &outcome.unsteady));
        if (seconds < margin * outcome.best_seconds) {
            outcome.best = candidate;
            outcome.best_seconds = seconds;
            outcome.unsteady = unsteady;
        }
    }
    return outcome;
}
