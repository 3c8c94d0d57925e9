/* Whether the timings can be trusted. */
#ifndef OSHMEM_TUNE_STABILITY_H
#define OSHMEM_TUNE_STABILITY_H

#include <stdbool.h>
#include <stdio.h>

typedef struct stability {
    long timings;
    long unsteady;  /* of those */
    double seconds; /* that timed rounds took, if this PE should have a processor of its own */
    double lost;    /* of those, in which it did not run */
} stability_t;

/* Notes the seconds of three equal rounds, and returns whether they are unsteady. */
bool stability_note(stability_t *stability, double a, double b, double c);

/* If the result is unstable, says why in lines that begin with `prefix`. `lost_share` is the
 * largest of any PE. */
void stability_report(const stability_t *stability, double lost_share, const char *prefix,
                      FILE *file);

#endif
