/* A passing disturbance makes equal rounds differ. A steady one need not, but keeps PEs from their
 * processors, and favours the algorithms that wait least often. */
#include "stability.h"

#include <math.h>

static const double steady_ratio = 1.5; /* of the slowest round to the fastest */
static const double tolerable = 0.2;    /* as a share of the timings, and of the time */

bool stability_note(stability_t *stability, double a, double b, double c)
{
    const bool unsteady = fmax(fmax(a, b), c) > steady_ratio * fmin(fmin(a, b), c);
    stability->timings++;
    stability->unsteady += unsteady;
    return unsteady;
}

void stability_report(const stability_t *stability, double lost_share, const char *prefix,
                      FILE *file)
{
    const bool erratic = (double)stability->unsteady > tolerable * (double)stability->timings;
    if (!erratic && lost_share <= tolerable)
        return;
    fprintf(file, "%sthe result is unstable: the machine seems busy.\n", prefix);
    if (erratic)
        fprintf(file, "%sIn %ld of %ld timings, equal rounds differed by more than %.0f%%.\n",
                prefix, stability->unsteady, stability->timings, (steady_ratio - 1) * 100);
    if (lost_share > tolerable)
        fprintf(file, "%sA PE was off its processor for %.0f%% of the time.\n", prefix,
                lost_share * 100);
    fprintf(file, "%sRun it again on an idle machine, or with more --seconds.\n", prefix);
}
