/* Times the candidates for one call. */
#ifndef OSHMEM_TUNE_MEASURE_H
#define OSHMEM_TUNE_MEASURE_H

#include "stability.h"

#include "oshmem/tools/oshmem_verify/call.h"

typedef struct bench {
    members_t members;
    char *dest;
    const char *source;
    double seconds; /* to spend on one candidate at one size */
    stability_t *stability;
} bench_t;

typedef struct outcome {
    const tsr_candidate_t *best;
    double best_seconds;    /* for one call */
    double slowest_seconds; /* likewise */
    bool unsteady;          /* the best one's rounds */
} outcome_t;

/* Collective on the members, who all get the same outcome. */
outcome_t measure(const bench_t *bench, tsr_coll_op_t op, size_t bytes);

/* Collective: the longest of the members' times. */
double slowest(const members_t *members, double seconds);

#endif
