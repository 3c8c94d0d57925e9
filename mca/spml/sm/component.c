/* spml/sm's descriptor, and which PEs it reaches. */
#include "sm.h"

#include <limits.h>
#include <stdlib.h>

static int domain_size;

static const tsr_param_t params[] = {
    {.name = "domain_size",
     .type = TSR_PARAM_INT,
     .value = &domain_size,
     .initial = "0",
     .help = "Share memory only within blocks of this many of a node's PEs, to try on one machine "
             "what happens on several; 0 is the whole node",
     .max = INT_MAX,
     .job_wide = true},
    {0},
};

static int compare(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

static const int *find(int pe, const int *pes, int count)
{
    return bsearch(&pe, pes, (size_t)count, sizeof pe, compare);
}

static tsr_sm_domain_t own_domain(void)
{
    const tsr_job_t *const job = tsr_job();
    const int size = domain_size ? domain_size : job->local_count;
    const int own = (int)(find(job->pe, job->local_pes, job->local_count) - job->local_pes);
    const int first = own - own % size;
    const int left = job->local_count - first;
    return (tsr_sm_domain_t){job->local_pes + first, left < size ? left : size};
}

static bool reach(int pe)
{
    const tsr_sm_domain_t domain = own_domain();
    return find(pe, domain.pes, domain.count) != NULL;
}

static void publish(void)
{
    const tsr_sm_domain_t domain = own_domain();
    tsr_sm_listen(&domain);
}

static void attach(void)
{
    const tsr_sm_domain_t domain = own_domain();
    tsr_sm_inbox_open(&domain);
}

static void close_component(void)
{
    tsr_sm_inbox_close();
    tsr_sm_unmap();
}

const tsr_spml_t tsr_sm_table = {
    .reach = reach,
    .publish = publish,
    .attach = attach,
    .max_payload = TSR_AM_PAYLOAD_MIN,
    .send = tsr_sm_send,
    .reply = tsr_sm_reply,
    .progress = tsr_sm_progress,
    .serve = tsr_sm_serve,
};

const tsr_component_t tsr_component = {
    TSR_SPML_COMPONENT(tsr_sm_table),
    .name = "sm",
    .summary = "loads and stores on memory shared within a node",
    .priority = 50,
    .params = params,
    .close = close_component,
};
