/* Stands in for tsr_job in a build of scoll/hier, to deal the PEs out to nodes of unequal size in
 * no order, as a launcher's rank file can. */
#undef tsr_job
#include <tessera/job.h>

const tsr_job_t *scattered_job(void)
{
    static const int domains[] = {0, 1, 0, 3, 1, 0, 0};
    static tsr_job_t job;
    job = *tsr_job();
    job.domain = domains[job.pe];
    return &job;
}
