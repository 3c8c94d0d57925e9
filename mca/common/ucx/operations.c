/* The driver's operations, each one call of UCX. UCX queues what it cannot start, so it is busy
 * only while it connects; the engine bounds that queue. */
#include "private.h"

static void on_done(void *handle, ucs_status_t status, void *request)
{
    ucp_request_free(handle);
    if (TSR_LIKELY(status == UCS_OK))
        tsr_net_complete(request);
    else
        tsr_net_fail(request, tsr_ucx_peer_failure(status));
}

static _Thread_local ucs_status_t failure __attribute__((tls_model("initial-exec")));

const char *tsr_driver_failure(void)
{
    return tsr_ucx_peer_failure(failure);
}

static tsr_net_status_t status_of(ucs_status_ptr_t handle)
{
    if (TSR_LIKELY(!handle))
        return TSR_NET_DONE;
    if (UCS_PTR_IS_PTR(handle))
        return TSR_NET_PENDING;
    failure = UCS_PTR_STATUS(handle);
    return TSR_NET_FAILED;
}

/* Hearing of an operation's end costs as much as starting it. An endpoint's queue is first in,
 * first out, so hearing of one in so many is enough to bound it. */
static bool may_go_unheard(tsr_driver_endpoint_t *endpoint)
{
    if (TSR_LIKELY(--endpoint->unheard != 0))
        return true;
    endpoint->unheard = TSR_UCX_HEARD_EVERY;
    return false;
}

/* UCX reads only the fields that the mask names, and clearing the rest would cost more than these.
 */
static void describe(ucp_request_param_t *param, tsr_net_request_t *request, uint32_t more)
{
    param->op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA | more;
    param->cb.send = on_done;
    param->user_data = request;
}

/* UCX copies a word itself, and needs no registration for it. */
static void describe_local(ucp_request_param_t *param, const tsr_net_local_t *local, size_t bytes)
{
    describe(param, local->request, 0);
    if (bytes > sizeof(uint64_t) && local->region) {
        param->op_attr_mask |= UCP_OP_ATTR_FIELD_MEMH;
        param->memh = local->region->handle;
    }
}

/* With a body, the head is UCX's header. */
tsr_net_status_t tsr_driver_send(tsr_driver_endpoint_t *endpoint, const void *head,
                                 size_t head_bytes, const void *body, size_t body_bytes,
                                 tsr_net_request_t *request)
{
    if (TSR_UNLIKELY(!endpoint->connected))
        return TSR_NET_BUSY;
    ucp_request_param_t param;
    describe(&param, request, UCP_OP_ATTR_FIELD_FLAGS);
    param.flags = UCP_AM_SEND_FLAG_EAGER;
    ucs_status_ptr_t handle = body_bytes
                                  ? ucp_am_send_nbx(endpoint->handle, TSR_UCX_PACKET_ID, head,
                                                    head_bytes, body, body_bytes, &param)
                                  : ucp_am_send_nbx(endpoint->handle, TSR_UCX_PACKET_ID, NULL, 0,
                                                    head, head_bytes, &param);
    return status_of(handle);
}

tsr_net_status_t tsr_driver_put(tsr_driver_endpoint_t *endpoint, const tsr_net_local_t *local,
                                size_t bytes, uint64_t address, tsr_driver_key_t *key)
{
    ucp_request_param_t param;
    describe_local(&param, local, bytes);
    return status_of(
        ucp_put_nbx(endpoint->handle, local->buffer, bytes, address, (ucp_rkey_h)key, &param));
}

tsr_net_status_t tsr_driver_get(tsr_driver_endpoint_t *endpoint, const tsr_net_local_t *local,
                                size_t bytes, uint64_t address, tsr_driver_key_t *key)
{
    ucp_request_param_t param;
    describe_local(&param, local, bytes);
    endpoint->unheard_gets = TSR_UCX_HEARD_EVERY - 1;
    return status_of(
        ucp_get_nbx(endpoint->handle, local->buffer, bytes, address, (ucp_rkey_h)key, &param));
}

tsr_net_status_t tsr_driver_post_get(tsr_driver_endpoint_t *endpoint, void *dest, size_t bytes,
                                     uint64_t address, tsr_driver_key_t *key)
{
    static const ucp_request_param_t nothing;
    if (TSR_UNLIKELY(endpoint->unheard_gets == 0))
        return TSR_NET_BUSY;
    endpoint->unheard_gets--;
    ucs_status_ptr_t handle =
        ucp_get_nbx(endpoint->handle, dest, bytes, address, (ucp_rkey_h)key, &nothing);
    if (TSR_UNLIKELY(!UCS_PTR_IS_PTR(handle)))
        return status_of(handle);
    ucp_request_free(handle);
    return TSR_NET_DONE;
}

tsr_net_status_t tsr_driver_atomic(tsr_driver_endpoint_t *endpoint, const tsr_net_local_t *local,
                                   const tsr_amo_t *amo, bool fetch, uint64_t address,
                                   tsr_driver_key_t *key)
{
    static const ucp_atomic_op_t codes[] = {
        [TSR_AMO_FETCH] = UCP_ATOMIC_OP_ADD, [TSR_AMO_SET] = UCP_ATOMIC_OP_SWAP,
        [TSR_AMO_SWAP] = UCP_ATOMIC_OP_SWAP, [TSR_AMO_COMPARE_SWAP] = UCP_ATOMIC_OP_CSWAP,
        [TSR_AMO_ADD] = UCP_ATOMIC_OP_ADD,   [TSR_AMO_AND] = UCP_ATOMIC_OP_AND,
        [TSR_AMO_OR] = UCP_ATOMIC_OP_OR,     [TSR_AMO_XOR] = UCP_ATOMIC_OP_XOR};
    uint64_t *const reply = local->buffer;
    uint64_t *const operand = reply + 1;
    ucp_request_param_t param;
    describe(&param, local->request, UCP_OP_ATTR_FIELD_DATATYPE);
    param.datatype = ucp_dt_make_contig(amo->width);
    if (fetch || amo->op <= TSR_AMO_COMPARE_SWAP) {
        param.op_attr_mask |= UCP_OP_ATTR_FIELD_REPLY_BUFFER;
        param.reply_buffer = reply;
    } else if (!may_go_unheard(endpoint)) {
        /* Without this, UCX reports a posted atomic as done while it is still queued. */
        param.op_attr_mask |= UCP_OP_ATTR_FLAG_NO_IMM_CMPL;
    }
    /* UCX compares with the operand, and takes the new value from the reply buffer. */
    if (amo->op == TSR_AMO_COMPARE_SWAP) {
        tsr_amo_store(operand, amo->width, amo->compare);
        tsr_amo_store(reply, amo->width, amo->value);
    } else {
        tsr_amo_store(operand, amo->width, amo->op == TSR_AMO_FETCH ? 0 : amo->value);
    }
    return status_of(ucp_atomic_op_nbx(endpoint->handle, codes[amo->op], operand, 1, address,
                                       (ucp_rkey_h)key, &param));
}

tsr_net_status_t tsr_driver_flush(tsr_driver_endpoint_t *endpoint, tsr_net_request_t *request)
{
    ucp_request_param_t param;
    describe(&param, request, 0);
    return status_of(ucp_ep_flush_nbx(endpoint->handle, &param));
}

bool tsr_driver_progress(tsr_driver_worker_t *worker)
{
    return ucp_worker_progress(worker->handle) != 0;
}

#include "../net/shortcut.h"
