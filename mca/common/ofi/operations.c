/* The driver's operations, each one call of libfabric. A put or atomic is complete only when the
 * target has it, so a flush has nothing left to do. */
#include "private.h"

#include <rdma/fi_rma.h>
#include <string.h>

static _Thread_local int failure __attribute__((tls_model("initial-exec")));

const char *tsr_driver_failure(void)
{
    return fi_strerror(failure);
}

static tsr_net_status_t status_of(ssize_t result, tsr_net_status_t success)
{
    if (TSR_LIKELY(result == 0))
        return success;
    failure = (int)-result;
    return result == -FI_EAGAIN ? TSR_NET_BUSY : TSR_NET_FAILED;
}

/* The context was the first of its list, and is taken if the provider has accepted it. */
static tsr_net_status_t started(ssize_t result, tsr_ofi_context_t *context,
                                tsr_net_request_t *request)
{
    if (TSR_LIKELY(result == 0)) {
        *context->home = context->next;
        context->request = request;
    }
    return status_of(result, TSR_NET_PENDING);
}

static bool injects(size_t bytes)
{
    return bytes <= tsr_ofi.info->tx_attr->inject_size;
}

tsr_net_status_t tsr_driver_send(tsr_driver_endpoint_t *endpoint, const void *head,
                                 size_t head_bytes, const void *body, size_t body_bytes,
                                 tsr_net_request_t *request)
{
    const tsr_driver_worker_t *const worker = endpoint->worker;
    if (!body_bytes && injects(head_bytes))
        return status_of(fi_inject(worker->ep, head, head_bytes, endpoint->address), TSR_NET_DONE);

    struct iovec parts[] = {{(void *)head, head_bytes}, {(void *)body, body_bytes}};
    size_t count = body_bytes ? 2 : 1;
    const bool copies = tsr_driver.registers_local || count > tsr_ofi.info->tx_attr->iov_limit;
    tsr_ofi_context_t *const context = copies ? worker->idle_sends : worker->idle;
    if (!context)
        return TSR_NET_BUSY;
    if (copies) {
        tsr_copy(mempcpy(context->buffer, head, head_bytes), body, body_bytes);
        parts[0] = (struct iovec){context->buffer, head_bytes + body_bytes};
        count = 1;
    }
    void *descriptors[2] = {tsr_ofi_descriptor(worker->region)};
    const struct fi_msg message = {parts, descriptors, count, endpoint->address, context, 0};
    return started(fi_sendmsg(worker->ep, &message, FI_COMPLETION), context, request);
}

static inline tsr_net_status_t transfer(const tsr_driver_endpoint_t *endpoint,
                                        const tsr_net_local_t *local, size_t bytes,
                                        uint64_t address, const tsr_driver_key_t *key, bool is_put)
{
    tsr_ofi_context_t *const context = endpoint->worker->idle;
    if (TSR_UNLIKELY(!context))
        return TSR_NET_BUSY;
    void *descriptor = tsr_ofi_descriptor(local->region);
    const struct iovec here = {local->buffer, bytes};
    const struct fi_rma_iov there = {address - key->origin, bytes, key->key};
    const struct fi_msg_rma message = {&here,  &descriptor, 1,       endpoint->address,
                                       &there, 1,           context, 0};
    struct fid_ep *const ep = endpoint->worker->ep;
    const uint64_t put_flags = tsr_ofi.write_level | (injects(bytes) ? FI_INJECT : 0);
    return started(is_put ? fi_writemsg(ep, &message, FI_COMPLETION | put_flags)
                          : fi_readmsg(ep, &message, FI_COMPLETION),
                   context, local->request);
}

tsr_net_status_t tsr_driver_put(tsr_driver_endpoint_t *endpoint, const tsr_net_local_t *local,
                                size_t bytes, uint64_t address, tsr_driver_key_t *key)
{
    return transfer(endpoint, local, bytes, address, key, true);
}

tsr_net_status_t tsr_driver_get(tsr_driver_endpoint_t *endpoint, const tsr_net_local_t *local,
                                size_t bytes, uint64_t address, tsr_driver_key_t *key)
{
    return transfer(endpoint, local, bytes, address, key, false);
}

tsr_net_status_t tsr_driver_post_get(tsr_driver_endpoint_t *endpoint, void *dest, size_t bytes,
                                     uint64_t address, tsr_driver_key_t *key)
{
    (void)endpoint, (void)dest, (void)bytes, (void)address, (void)key;
    return TSR_NET_BUSY;
}

static const enum fi_op codes[] = {[TSR_AMO_FETCH] = FI_ATOMIC_READ,
                                   [TSR_AMO_SET] = FI_ATOMIC_WRITE,
                                   [TSR_AMO_SWAP] = FI_ATOMIC_WRITE,
                                   [TSR_AMO_COMPARE_SWAP] = FI_CSWAP,
                                   [TSR_AMO_ADD] = FI_SUM,
                                   [TSR_AMO_AND] = FI_BAND,
                                   [TSR_AMO_OR] = FI_BOR,
                                   [TSR_AMO_XOR] = FI_BXOR};

static bool offers(enum fi_op code, uint64_t form)
{
    struct fi_atomic_attr unused;
    return fi_query_atomic(tsr_ofi.domain, FI_UINT32, code, &unused, form) == 0 &&
           fi_query_atomic(tsr_ofi.domain, FI_UINT64, code, &unused, form) == 0;
}

bool tsr_ofi_has_atomics(void)
{
    bool all = true;
    for (size_t op = 0; op < sizeof codes / sizeof *codes; op++)
        all &= op == TSR_AMO_COMPARE_SWAP ? offers(codes[op], FI_COMPARE_ATOMIC)
                                          : offers(codes[op], FI_FETCH_ATOMIC) &&
                                                (op == TSR_AMO_FETCH || offers(codes[op], 0));
    return all;
}

tsr_net_status_t tsr_driver_atomic(tsr_driver_endpoint_t *endpoint, const tsr_net_local_t *local,
                                   const tsr_amo_t *amo, bool fetch, uint64_t address,
                                   tsr_driver_key_t *key)
{
    tsr_ofi_context_t *const context = endpoint->worker->idle;
    if (TSR_UNLIKELY(!context))
        return TSR_NET_BUSY;
    uint64_t *const words = local->buffer;
    struct fi_ioc result = {&words[0], 1};
    const struct fi_ioc operand = {&words[1], 1};
    const struct fi_ioc compare = {&words[2], 1};
    tsr_amo_store(operand.addr, amo->width, amo->value);
    tsr_amo_store(compare.addr, amo->width, amo->compare);

    void *descriptor = tsr_ofi_descriptor(local->region);
    const struct fi_rma_ioc there = {address - key->origin, 1, key->key};
    const struct fi_msg_atomic message = {.msg_iov = &operand,
                                          .desc = &descriptor,
                                          .iov_count = 1,
                                          .addr = endpoint->address,
                                          .rma_iov = &there,
                                          .rma_iov_count = 1,
                                          .datatype = amo->width == 4 ? FI_UINT32 : FI_UINT64,
                                          .op = codes[amo->op],
                                          .context = context};
    struct fid_ep *const ep = endpoint->worker->ep;
    const uint64_t flags = FI_COMPLETION | tsr_ofi.write_level;
    ssize_t outcome;
    if (amo->op == TSR_AMO_COMPARE_SWAP)
        outcome = fi_compare_atomicmsg(ep, &message, &compare, &descriptor, 1, &result, &descriptor,
                                       1, flags);
    else if (fetch)
        outcome = fi_fetch_atomicmsg(ep, &message, &result, &descriptor, 1, flags);
    else
        outcome = fi_atomicmsg(ep, &message, flags);
    return started(outcome, context, local->request);
}

tsr_net_status_t tsr_driver_flush(tsr_driver_endpoint_t *endpoint, tsr_net_request_t *request)
{
    (void)endpoint, (void)request;
    return TSR_NET_DONE;
}

#include "../net/shortcut.h"
