/* Stands in for the library in a build of scoll/hier, to place the PEs on nodes as a launcher's
 * rank file can. Digit n of $DOMAINS is PE n's domain. */
#undef tsr_job
#undef tsr_symm_ptr
#include <stdlib.h>
#include <tessera/job.h>

static int domain_of(int pe)
{
    const char *const domains = getenv("DOMAINS");
    return domains ? domains[pe] - '0' : 0;
}

const tsr_job_t *scattered_job(void)
{
    static tsr_job_t job;
    job = *tsr_job();
    job.domain = domain_of(job.pe);
    return &job;
}

void *scattered_ptr(tsr_symm_t place, int pe)
{
    const int own = tsr_job()->pe;
    return domain_of(pe) == domain_of(own) ? tsr_symm_ptr(place, own) : NULL;
}
