/* A transfer with a handle is an nbi transfer on the default context, so a quiet completes it too.
 * If it goes by messages, a flush follows in the same packet. Messages and replies keep their
 * order, so the count of a PE's answers says which transfers are over, without waiting for it and
 * whatever other PEs do. */
#include "oshmem/ext/nonblocking/request.h"

#include "opal/progress/wait.h"
#include "oshmem/core/rma/rma.h"
#include "oshmem/ext/nonblocking/handle.h"
#include "oshmem/ext/nonblocking/queue.h"

static pthread_once_t once = PTHREAD_ONCE_INIT;
static tsr_tally_t *tallies; /* by PE */

static void make_tallies(void)
{
    tallies = tsr_calloc((size_t)tsr_state.job.npes, sizeof *tallies);
}

static tsr_tally_t *tally_of(uint32_t pe)
{
    pthread_once(&once, make_tallies);
    return &tallies[pe];
}

/* For a transfer that was just started. Threads may send their flushes out of turn, but of any n
 * answers one is to a flush numbered n or later, and that was sent after the transfer. */
static tsr_request_t follow(const void *remote, size_t bytes, int pe)
{
    tsr_symm_t place;
    if (bytes == 0 || !tsr_symm_find(remote, bytes, &place) || tsr_symm_ptr(place, pe))
        return (tsr_request_t){.kind = TSR_REQUEST_STORED};
    if (tsr_spml_of(pe)->put)
        return (tsr_request_t){.kind = TSR_REQUEST_QUIET, .number = 1};

    tsr_tally_t *const tally = tally_of((uint32_t)pe);
    const uint32_t number = tsr_tally_begin(tally);
    tsr_spml_flush_nbi(&tsr_default_context.routes, pe, &tally->ended);
    return (tsr_request_t){TSR_REQUEST_MESSAGES, (uint32_t)pe, number};
}

void tsr_api_put_nb(const char *routine, void *dest, const void *source, size_t count, size_t width,
                    int pe, void **request)
{
    tsr_api_put(routine, SHMEM_CTX_DEFAULT, dest, source, count, width, pe, true);
    if (request)
        *request = tsr_request_pack(follow(dest, count * width, pe));
}

void tsr_api_get_nb(const char *routine, void *dest, const void *source, size_t count, size_t width,
                    int pe, void **request)
{
    tsr_api_get(routine, SHMEM_CTX_DEFAULT, dest, source, count, width, pe, true);
    if (request)
        *request = tsr_request_pack(follow(source, count * width, pe));
}

void tsr_request_unknown(const char *routine, tsr_request_t request)
{
    tsr_fatal(routine, "%p is not a request.\nPass the handle that an _nb routine stored, or NULL.",
              tsr_request_pack(request));
}

static bool answered(const tsr_tally_t *tally, uint32_t number, bool block)
{
    if (!block && tsr_tally_pending(tally, number))
        tsr_wait_poll();
    for (tsr_wait_t wait = {0}; block && tsr_tally_pending(tally, number);)
        tsr_wait_step(&wait);
    return !tsr_tally_pending(tally, number);
}

/* Returns whether the operation is over. */
static bool complete(const char *routine, const void *handle, bool block)
{
    const tsr_request_t request = tsr_request_unpack(handle);
    tsr_require_running(routine);
    if (request.kind == TSR_REQUEST_COLLECTIVE)
        return tsr_queue_complete(routine, request, block);
    if (request.kind == TSR_REQUEST_MESSAGES && request.stream < tsr_state.npes)
        return answered(tally_of(request.stream), request.number, block);
    if (request.stream != 0)
        tsr_request_unknown(routine, request);
    if (request.kind == TSR_REQUEST_QUIET)
        tsr_quiet();
    else
        atomic_thread_fence(memory_order_seq_cst); /* what a quiet is to stores */
    return true;
}

void tsr_api_wait_req(const char *routine, void *handle)
{
    complete(routine, handle, true);
}

void tsr_api_test_req(const char *routine, void *handle, int *done)
{
    if (!done)
        tsr_fatal(routine, "done is NULL.\nPass the address of an int for the answer.");
    *done = complete(routine, handle, false);
}
