/* A candidate's time is the slowest member's, and the median of three rounds. */
#include "measure.h"

#include <math.h>

/* A candidate must beat one of higher priority by this factor, so that noise decides little. */
static const double margin = 0.9;

/* Seconds per call, or infinity if the candidate does not take the call. */
static double time_round(const bench_t *bench, const tsr_candidate_t *candidate, call_t call,
                         uint64_t calls)
{
    static double seconds;
    const members_t *const members = &bench->members;
    shmem_team_sync(members->team);
    tsr_scoll_pin(candidate);
    const uint64_t start = tsr_now();
    for (uint64_t i = 0; i < calls; i++) {
        /* With one root, broadcasts would overlap and their latency not count. */
        call.root = (int)(i % (uint64_t)members->size);
        call_make(members, &call, bench->dest, bench->source);
    }
    seconds = (double)(tsr_now() - start) * 1e-9 / (double)calls;
    if (tsr_scoll_pin(NULL) != calls)
        seconds = INFINITY;
    shmem_double_max_reduce(members->team, &seconds, &seconds, 1);
    return seconds;
}

static double time_candidate(const bench_t *bench, const tsr_candidate_t *candidate, call_t call)
{
    /* The first round pays for page faults and connections; the second sizes the rest. */
    if (isinf(time_round(bench, candidate, call, 1)))
        return INFINITY;
    const double estimate = time_round(bench, candidate, call, 2);
    const uint64_t calls = 1 + (uint64_t)(bench->seconds / 3 / fmax(estimate, 1e-7));
    const double a = time_round(bench, candidate, call, calls);
    const double b = time_round(bench, candidate, call, calls);
    const double c = time_round(bench, candidate, call, calls);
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
        const double seconds =
            candidate->op == op ? time_candidate(bench, candidate, call) : INFINITY;
        if (isinf(seconds))
            continue;
        outcome.slowest_seconds = fmax(outcome.slowest_seconds, seconds);
        if (seconds < margin * outcome.best_seconds) {
            outcome.best = candidate;
            outcome.best_seconds = seconds;
        }
    }
    return outcome;
}
