/* Operations on one word at their cheapest: a look at the link, and one call of the driver. One
 * whose link is not ready for that goes the general way of transfer.c, which leaves it ready.
 *
 * These are definitions. A driver includes this file once, after its operations, so that the
 * compiler can make one function of both halves. Each keeps only the link across the driver's call,
 * and leaves by tail calls, which spares it most of a stack frame. */
#include "private.h"

#include <string.h>

#define WHOLE __attribute__((flatten))
#define APART __attribute__((flatten, noinline))

/* Takes the lock and returns the operation to use, or does neither. That one stays on the idle list
 * unless the driver keeps it. */
static inline tsr_net_operation_t *enter(tsr_net_link_t *link, tsr_symm_t place, size_t width)
{
    tsr_net_worker_t *const worker = link->worker;
    if (width > sizeof(uint64_t))
        __builtin_unreachable();
    if (TSR_UNLIKELY(!tsr_bias_enter(&worker->lock)))
        return NULL;
    if (TSR_LIKELY(tsr_net_recall_key(link, place) &&
                   place - link->recent.start < link->recent.word_limit && worker->idle))
        return worker->idle;
    tsr_bias_leave();
    return NULL;
}

/* Returns whether the operation was started. */
static inline bool leave(tsr_net_link_t *link, tsr_net_status_t status, unsigned work)
{
    if (TSR_UNLIKELY(status == TSR_NET_PENDING || status == TSR_NET_FAILED))
        tsr_net_leave_pending(link, status, work);
    else if (status == TSR_NET_DONE && TSR_UNLIKELY(!(link->work & work)))
        tsr_net_leave_new_work(link, work);
    else
        tsr_bias_leave();
    return status != TSR_NET_BUSY;
}

static APART void p_generally(const tsr_net_link_t *link, uint64_t bits, size_t width,
                              tsr_symm_t dest)
{
    tsr_net_put(link->worker, dest, &bits, width, link->pe, false);
}

WHOLE void tsr_net_peer_p(void *peer, uint64_t bits, size_t width, tsr_symm_t dest)
{
    tsr_net_link_t *const link = peer;
    const tsr_net_key_t *const key = &link->recent;
    const tsr_net_operation_t *const operation = enter(link, dest, width);
    if (TSR_LIKELY(operation)) {
        const tsr_net_local_t own = operation->own;
        const uint64_t address = tsr_net_address(key, dest);
        memcpy(own.buffer, &bits, sizeof bits);
        if (leave(link, tsr_driver_put(link->endpoint, &own, width, address, key->handle),
                  TSR_NET_PUTS))
            return;
    }
    p_generally(link, bits, width, dest);
}

static APART void get_nbi_generally(const tsr_net_link_t *link, void *dest, size_t width,
                                    tsr_symm_t source)
{
    tsr_net_get(link->worker, dest, source, width, link->pe, true);
}

WHOLE void tsr_net_peer_get_nbi(void *peer, void *dest, size_t width, tsr_symm_t source)
{
    tsr_net_link_t *const link = peer;
    const tsr_net_key_t *const key = &link->recent;
    if (TSR_UNLIKELY(!enter(link, source, width)) ||
        !leave(link,
               tsr_driver_post_get(link->endpoint, dest, width, tsr_net_address(key, source),
                                   key->handle),
               TSR_NET_POSTED_GETS))
        get_nbi_generally(link, dest, width, source);
}

static APART void post_generally(const tsr_net_link_t *link, tsr_symm_t target, uint64_t value,
                                 tsr_amo_op_t op, uint32_t width)
{
    tsr_net_atomic(link->worker, &(tsr_amo_t){op, width, target, value, 0, false}, link->pe, NULL,
                   false);
}

WHOLE void tsr_net_peer_post(void *peer, tsr_symm_t target, uint64_t value, tsr_amo_op_t op,
                             uint32_t width)
{
    tsr_net_link_t *const link = peer;
    const tsr_net_key_t *const key = &link->recent;
    if (op < TSR_AMO_ADD)
        __builtin_unreachable();
    tsr_net_operation_t *const operation = enter(link, target, width);
    if (TSR_LIKELY(operation)) {
        operation->request.link = link; /* it may end within the call */
        const tsr_net_status_t status = tsr_driver_atomic(
            link->endpoint, &operation->own, &(tsr_amo_t){op, width, target, value, 0, false},
            false, tsr_net_address(key, target), key->handle);
        if (leave(link, status, TSR_NET_ATOMICS))
            return;
    }
    post_generally(link, target, value, op, width);
}

WHOLE unsigned tsr_net_poll(tsr_net_worker_t *worker, unsigned most)
{
    unsigned left = most;
    while (left > 0 && !tsr_driver_progress(worker->driver) && !worker->complete)
        left--;
    return most - left;
}

/* Waits for a blocking operation that the driver has taken, and leaves. If nothing else happens
 * until its answer comes, it has never left the idle list. */
static inline uint64_t answer(tsr_net_link_t *link, tsr_net_status_t status, unsigned work)
{
    tsr_net_worker_t *const worker = link->worker;
    tsr_net_operation_t *const operation = worker->idle;
    if (tsr_net_checked(link, status) == TSR_NET_PENDING) {
        operation->request.link = link;
        atomic_store_explicit(&worker->polled, true, memory_order_relaxed);
        if (!worker->held)
            tsr_net_poll(worker, tsr_net_polls(worker));
        if (worker->complete != &operation->request || operation->request.next_complete ||
            worker->active)
            return tsr_net_leave_answered(link, work);
        worker->complete = NULL;
    }
    uint64_t bits;
    memcpy(&bits, operation->own.buffer, sizeof bits);
    atomic_thread_fence(memory_order_acquire); /* pairs with the owner's fence or quiet */
    if (work)
        tsr_net_note_work(link, work);
    tsr_bias_leave();
    return bits;
}

static APART uint64_t g_generally(const tsr_net_link_t *link, tsr_symm_t source, size_t width)
{
    uint64_t bits = 0;
    tsr_net_get(link->worker, &bits, source, width, link->pe, false);
    atomic_thread_fence(memory_order_acquire);
    return bits;
}

WHOLE uint64_t tsr_net_peer_g(void *peer, tsr_symm_t source, size_t width)
{
    tsr_net_link_t *const link = peer;
    const tsr_net_key_t *const key = &link->recent;
    const tsr_net_operation_t *const operation = enter(link, source, width);
    if (TSR_UNLIKELY(!operation))
        return g_generally(link, source, width);
    const tsr_net_status_t status = tsr_driver_get(link->endpoint, &operation->own, width,
                                                   tsr_net_address(key, source), key->handle);
    if (TSR_LIKELY(status != TSR_NET_BUSY))
        return answer(link, status, 0);
    tsr_bias_leave();
    return g_generally(link, source, width);
}

static APART uint64_t fetch_generally(const tsr_net_link_t *link, tsr_symm_t target, uint64_t value,
                                      uint64_t compare, tsr_amo_op_t op, uint32_t width)
{
    return tsr_net_fetch(link->worker, &(tsr_amo_t){op, width, target, value, compare, false},
                         link->pe);
}

WHOLE uint64_t tsr_net_peer_fetch(void *peer, tsr_symm_t target, uint64_t value, uint64_t compare,
                                  tsr_amo_op_t op, uint32_t width)
{
    tsr_net_link_t *const link = peer;
    const tsr_net_key_t *const key = &link->recent;
    const tsr_net_operation_t *const operation =
        op < TSR_AMO_AND || !tsr_driver.no_local_fetching_logic ? enter(link, target, width) : NULL;
    if (TSR_UNLIKELY(!operation))
        return fetch_generally(link, target, value, compare, op, width);
    const tsr_net_status_t status = tsr_driver_atomic(
        link->endpoint, &operation->own, &(tsr_amo_t){op, width, target, value, compare, false},
        true, tsr_net_address(key, target), key->handle);
    if (TSR_LIKELY(status != TSR_NET_BUSY))
        return tsr_net_operand(answer(link, status, op == TSR_AMO_FETCH ? 0 : TSR_NET_ATOMICS),
                               width);
    tsr_bias_leave();
    return fetch_generally(link, target, value, compare, op, width);
}
