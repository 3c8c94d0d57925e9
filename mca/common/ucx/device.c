/* Transfers and atomics as UCX's own operations, which an RDMA device does without the target.
 *
 * Quiet flushes each endpoint that has work. Flushing the worker would miss operations that are
 * queued for lack of room, and would not end while another thread keeps the worker busy.
 *
 * Fence is quiet. UCX's weak fence covers neither that queue nor a second rail. Its strong one
 * blocks with the worker's lock held, and two PEs doing that can stop each other's progress. */
#include "private.h"

#include <stdlib.h>

/* A worker has room for only so many operations, so short ones bound the bytes that are queued.
 * Pings queue behind them, and a transfer of gigabytes would make a live peer seem gone. */
#define PART_MAX ((size_t)2 << 20)

/* An operation that UCX may still be working on. */
typedef struct operation {
    tsr_ucx_link_t *link;
    atomic_int *unfinished; /* of the call that waits for it, or NULL */
    uint64_t operand;
    uint64_t earlier; /* where a fetched value that nobody wants goes */
    uint64_t covers;  /* of a flush: the link's `posted` when it began */
} operation_t;

/* A failed operation never finishes, so no caller goes on with a wrong value before the job ends.
 * Nor does a flush of a broken link, which UCX may report as a success. */
static void finish(operation_t *operation, ucs_status_t status)
{
    tsr_ucx_link_t *const link = operation->link;
    link->worker->in_flight--;
    if (status != UCS_OK) {
        tsr_ucx_broken(link, status);
    } else if (!link->broken) {
        link->flushed = tsr_max(link->flushed, operation->covers);
        if (operation->unfinished)
            atomic_fetch_sub_explicit(operation->unfinished, 1, memory_order_release);
    }
    free(operation);
}

static void on_done(void *request, ucs_status_t status, void *argument)
{
    operation_t *const operation = argument;
    ucp_request_free(request);
    finish(operation, status);
    tsr_wake(tsr_ucx.job->pe);
}

static ucp_request_param_t begin(tsr_ucx_link_t *link, atomic_int *unfinished)
{
    operation_t *const operation = tsr_malloc(sizeof *operation);
    *operation = (operation_t){.link = link, .unfinished = unfinished};
    link->worker->in_flight++;
    if (unfinished)
        atomic_fetch_add_explicit(unfinished, 1, memory_order_relaxed);
    return (ucp_request_param_t){.op_attr_mask =
                                     UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA,
                                 .cb.send = on_done,
                                 .user_data = operation};
}

/* Given a request, UCX calls on_done, and may have done so already. */
static void track(const ucp_request_param_t *param, ucs_status_ptr_t request)
{
    if (!UCS_PTR_IS_PTR(request))
        finish(param->user_data, UCS_PTR_STATUS(request));
}

static void leave_for_quiet(tsr_ucx_link_t *link)
{
    link->posted++;
    if (link->dirty)
        return;
    link->dirty = true;
    link->next_dirty = link->worker->dirty;
    link->worker->dirty = link;
}

/* Pairs with the release in `finish`. */
static void leave_and_wait(tsr_ucx_worker_t *worker, const atomic_int *unfinished)
{
    tsr_ucx_leave(worker);
    for (tsr_wait_t wait = {0}; atomic_load_explicit(unfinished, memory_order_acquire);)
        tsr_wait_step(&wait);
}

/* Exactly one of `source` and `dest` is given. */
static void transfer(tsr_ucx_worker_t *worker, const char *source, char *dest, tsr_symm_t place,
                     size_t bytes, int pe, bool nbi)
{
    atomic_int unfinished = 0;
    tsr_ucx_enter(worker);
    tsr_ucx_link_t *const link = tsr_ucx_link_to(worker, pe);
    for (size_t done = 0, part; done < bytes; done += part) {
        if (done) {
            tsr_ucx_leave(worker);
            tsr_ucx_enter(worker);
        }
        part = tsr_min(bytes - done, PART_MAX);
        const tsr_ucx_key_t key = tsr_ucx_locate(link, place + done, &part);
        const ucp_request_param_t param = begin(link, nbi ? NULL : &unfinished);
        track(&param,
              source
                  ? ucp_put_nbx(link->endpoint, source + done, part, key.address, key.rkey, &param)
                  : ucp_get_nbx(link->endpoint, dest + done, part, key.address, key.rkey, &param));
    }
    if (source || nbi)
        leave_for_quiet(link);
    leave_and_wait(worker, &unfinished);
}

void tsr_ucx_put(void *ctx, tsr_symm_t dest, const void *source, size_t bytes, int pe, bool nbi)
{
    transfer(ctx, source, NULL, dest, bytes, pe, nbi);
}

void tsr_ucx_get(void *ctx, void *dest, tsr_symm_t source, size_t bytes, int pe, bool nbi)
{
    transfer(ctx, NULL, dest, source, bytes, pe, nbi);
}

/* A link stays listed until a flush has finished, since other contexts may share the worker. */
void tsr_ucx_quiet(void *ctx)
{
    tsr_ucx_worker_t *const worker = ctx;
    atomic_int unfinished = 0;
    tsr_ucx_enter(worker);
    for (tsr_ucx_link_t **at = &worker->dirty; *at;) {
        tsr_ucx_link_t *const link = *at;
        if (link->flushed == link->posted) {
            link->dirty = false;
            *at = link->next_dirty;
            continue;
        }
        const ucp_request_param_t param = begin(link, &unfinished);
        ((operation_t *)param.user_data)->covers = link->posted;
        track(&param, ucp_ep_flush_nbx(link->endpoint, &param));
        at = &link->next_dirty;
    }
    leave_and_wait(worker, &unfinished);
}

/* `result`, of the operation's width, is NULL if the earlier value is not wanted. */
static void atomic(tsr_ctx_t *ctx, const tsr_amo_t *amo, int pe, void *result, bool blocking)
{
    static const ucp_atomic_op_t codes[] = {
        [TSR_AMO_FETCH] = UCP_ATOMIC_OP_ADD, [TSR_AMO_SET] = UCP_ATOMIC_OP_SWAP,
        [TSR_AMO_SWAP] = UCP_ATOMIC_OP_SWAP, [TSR_AMO_COMPARE_SWAP] = UCP_ATOMIC_OP_CSWAP,
        [TSR_AMO_ADD] = UCP_ATOMIC_OP_ADD,   [TSR_AMO_AND] = UCP_ATOMIC_OP_AND,
        [TSR_AMO_OR] = UCP_ATOMIC_OP_OR,     [TSR_AMO_XOR] = UCP_ATOMIC_OP_XOR};
    const int transport = tsr_spml_find("ucx");
    tsr_ucx_worker_t *const worker = tsr_ctx_transport(ctx, transport);
    atomic_int unfinished = 0;
    size_t width = amo->width;
    tsr_ucx_enter(worker);
    tsr_ucx_link_t *const link = tsr_ucx_link_to(worker, pe);
    const tsr_ucx_key_t key = tsr_ucx_locate(link, amo->target, &width);

    ucp_request_param_t param = begin(link, blocking ? &unfinished : NULL);
    operation_t *const operation = param.user_data;
    /* Without that flag UCX reports a posted atomic as done while it is still queued. */
    param.op_attr_mask |= UCP_OP_ATTR_FIELD_DATATYPE | UCP_OP_ATTR_FLAG_NO_IMM_CMPL;
    param.datatype = ucp_dt_make_contig(width);
    if (result || codes[amo->op] == UCP_ATOMIC_OP_SWAP) {
        param.op_attr_mask |= UCP_OP_ATTR_FIELD_REPLY_BUFFER;
        param.reply_buffer = result ? result : &operation->earlier;
    }
    /* UCX compares with the operand, and takes the new value from the reply buffer. */
    if (amo->op == TSR_AMO_COMPARE_SWAP && result) {
        tsr_amo_store(&operation->operand, width, amo->compare);
        tsr_amo_store(result, width, amo->value);
    } else if (amo->op != TSR_AMO_FETCH) {
        tsr_amo_store(&operation->operand, width, amo->value);
    }
    track(&param, ucp_atomic_op_nbx(link->endpoint, codes[amo->op], &operation->operand, 1,
                                    key.address, key.rkey, &param));
    if (!blocking)
        leave_for_quiet(link);
    leave_and_wait(worker, &unfinished);
    if (!blocking)
        tsr_ctx_touch(ctx, transport);
}

void tsr_ucx_amo_post(tsr_ctx_t *ctx, const tsr_amo_t *amo, int pe)
{
    atomic(ctx, amo, pe, NULL, false);
}

static uint64_t fetch(tsr_ctx_t *ctx, const tsr_amo_t *amo, int pe)
{
    uint32_t half = 0;
    uint64_t whole = 0;
    atomic(ctx, amo, pe, amo->width == sizeof half ? (void *)&half : &whole, true);
    return whole | half;
}

/* In Debian 12's build of UCX 1.13.1, the transports within a node ignore the operand of a fetching
 * and, or and xor. */
static bool needs_compare_swap(const tsr_amo_t *amo, int pe)
{
    if (amo->op != TSR_AMO_AND && amo->op != TSR_AMO_OR && amo->op != TSR_AMO_XOR)
        return false;
    for (int i = 0; i < tsr_ucx.job->local_count; i++)
        if (tsr_ucx.job->local_pes[i] == pe)
            return true;
    return false;
}

uint64_t tsr_ucx_amo_fetch(tsr_ctx_t *ctx, const tsr_amo_t *amo, int pe)
{
    if (!needs_compare_swap(amo, pe))
        return fetch(ctx, amo, pe);
    tsr_amo_t attempt = {.op = TSR_AMO_COMPARE_SWAP, .width = amo->width, .target = amo->target};
    for (;;) {
        attempt.value = attempt.compare;
        tsr_amo_apply64(&attempt.value, amo->op, amo->value, 0);
        const uint64_t seen = fetch(ctx, &attempt, pe);
        if (seen == attempt.compare)
            return seen;
        attempt.compare = seen;
    }
}

void tsr_ucx_amo_fetch_nbi(tsr_ctx_t *ctx, const tsr_amo_t *amo, int pe, void *result)
{
    if (needs_compare_swap(amo, pe))
        tsr_amo_store(result, amo->width, tsr_ucx_amo_fetch(ctx, amo, pe));
    else
        atomic(ctx, amo, pe, result, false);
}
