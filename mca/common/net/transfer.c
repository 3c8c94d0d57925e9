/* Puts, gets and atomics that the device does.
 *
 * A device reaches only registered memory, and registering a program's own buffers is not safe:
 * they may be read-only, or be unmapped behind our back. So data outside symmetric memory goes
 * through buffers of the engine's. So does short data, whose put then need not wait.
 *
 * A worker has a fixed number of operations and buffers, and a caller that finds none free waits.
 * That bounds what a program can pile up behind a slow peer. */
#include "private.h"

#include <string.h>

enum {
    OPERATIONS = 256,
    BOUNCES = 32
};

static void give_back(tsr_net_operation_t *operation)
{
    tsr_net_worker_t *const worker = operation->request.link->worker;
    operation->next = worker->idle;
    worker->idle = operation;
    worker->operations_in_use--;
}

static uint32_t bounce_bit(const tsr_net_worker_t *worker, const char *bounce)
{
    return UINT32_C(1) << (size_t)(bounce - worker->bounce_buffers.base) / TSR_NET_BOUNCE;
}

static void finish_operation(tsr_net_request_t *request)
{
    tsr_net_operation_t *const operation = (tsr_net_operation_t *)request;
    tsr_net_link_t *const link = request->link;
    if (operation->dest)
        tsr_copy(operation->dest, operation->bounce ? operation->bounce : operation->own.buffer,
                 operation->bytes);
    if (operation->bounce)
        link->worker->bounces_in_use &= ~bounce_bit(link->worker, operation->bounce);
    if (operation->unfinished)
        --*operation->unfinished;
    if (--link->rounds.unfinished[operation->round % 2] == 0 &&
        operation->round == link->rounds.begun)
        tsr_net_activate(link);
    give_back(operation);
}

static void make_operations(tsr_net_worker_t *worker)
{
    tsr_net_buffers_t *const buffers = &worker->short_buffers;
    tsr_net_buffers_create(buffers, (size_t)(OPERATIONS + 1) * TSR_NET_SHORT);
    worker->scratch = (tsr_net_local_t){buffers->base, buffers->region, NULL};
    worker->operations = tsr_calloc(OPERATIONS, sizeof *worker->operations);
    for (size_t i = OPERATIONS; i > 0; i--) {
        tsr_net_operation_t *const operation = &worker->operations[i - 1];
        operation->request.finish = finish_operation;
        operation->own = (tsr_net_local_t){buffers->base + i * TSR_NET_SHORT, buffers->region,
                                           &operation->request};
        operation->next = worker->idle;
        worker->idle = operation;
    }
}

/* On a broken link never: no caller goes on with a wrong value before the job ends. */
bool tsr_net_is_ready(tsr_net_link_t *link, tsr_symm_t place)
{
    if (TSR_UNLIKELY(!link->worker->operations))
        make_operations(link->worker);
    return tsr_net_has_key(link, place) && link->worker->idle;
}

tsr_net_operation_t *tsr_net_operation_take(tsr_net_link_t *link)
{
    tsr_net_operation_t *const operation = link->worker->idle;
    link->worker->idle = operation->next;
    link->worker->operations_in_use++;
    operation->request.link = link;
    operation->next = NULL;
    operation->bounce = NULL;
    operation->dest = NULL;
    operation->unfinished = NULL;
    return operation;
}

/* Accounts for what the driver has said of an operation. Returns whether it was started. */
static bool track(tsr_net_operation_t *operation, tsr_net_status_t status, unsigned work)
{
    tsr_net_link_t *const link = operation->request.link;
    if (tsr_net_checked(link, status) == TSR_NET_BUSY)
        return false;
    if (work)
        tsr_net_note_work(link, work);
    operation->round = link->rounds.begun + 1;
    link->rounds.unfinished[operation->round % 2]++;
    if (operation->bounce)
        link->worker->bounces_in_use |= bounce_bit(link->worker, operation->bounce);
    if (operation->unfinished)
        ++*operation->unfinished;
    if (status == TSR_NET_DONE)
        finish_operation(&operation->request);
    return true;
}

/* NULL if all are in use. */
static char *free_bounce(tsr_net_worker_t *worker)
{
    _Static_assert(BOUNCES == 8 * sizeof worker->bounces_in_use, "a bit for each");
    if (!worker->bounce_buffers.base)
        tsr_net_buffers_create(&worker->bounce_buffers, (size_t)BOUNCES * TSR_NET_BOUNCE);
    if (worker->bounces_in_use == UINT32_MAX)
        return NULL;
    return worker->bounce_buffers.base +
           (size_t)__builtin_ctz(~worker->bounces_in_use) * TSR_NET_BOUNCE;
}

typedef struct transfer {
    tsr_net_link_t *link;
    bool is_put;
    bool nbi;
    bool is_long;
    size_t unfinished;
} transfer_t;

/* Starts on the first bytes of what is left. Returns how many, or 0 if that has to wait. */
static size_t start_part(transfer_t *transfer, char *buffer, tsr_symm_t place, size_t left)
{
    tsr_net_link_t *const link = transfer->link;
    tsr_net_worker_t *const worker = link->worker;
    if (!tsr_net_is_ready(link, place))
        return 0;
    const tsr_net_key_t *const key = &link->recent;
    size_t bytes =
        tsr_min(tsr_min(left, TSR_NET_PART_MAX), key->start + tsr_net_key_size(key) - place);

    tsr_net_local_t local = worker->idle->own;
    char *bounce = NULL;
    if (bytes > TSR_NET_SHORT) {
        const bool registers = tsr_driver.registers_local;
        local.buffer = buffer;
        local.region = registers && transfer->is_long ? tsr_net_find_region(buffer, &bytes) : NULL;
        if (registers && !local.region) {
            bounce = free_bounce(worker);
            if (!bounce)
                return 0;
            bytes = tsr_min(bytes, TSR_NET_BOUNCE);
            local.buffer = bounce;
            local.region = worker->bounce_buffers.region;
        }
    }

    tsr_net_operation_t *const operation = tsr_net_operation_take(link);
    const bool staged = local.buffer != buffer;
    operation->bounce = bounce;
    operation->bytes = bytes;
    if (staged && transfer->is_put)
        memcpy(local.buffer, buffer, bytes);
    else if (staged)
        operation->dest = buffer;
    if (!transfer->nbi && !(staged && transfer->is_put))
        operation->unfinished = &transfer->unfinished;

    const tsr_net_status_t status = (transfer->is_put ? tsr_driver_put : tsr_driver_get)(
        link->endpoint, &local, bytes, tsr_net_address(key, place), key->handle);
    if (track(operation, status, transfer->is_put ? TSR_NET_PUTS : transfer->nbi * TSR_NET_GETS))
        return bytes;
    give_back(operation);
    return 0;
}

/* The lock orders a completion, and the data that it brings, before the look at `unfinished`. */
static void await(tsr_net_worker_t *worker, const size_t *unfinished)
{
    for (tsr_wait_t wait = {0}; *unfinished;)
        tsr_net_pause(worker, &wait);
}

static void transfer(tsr_net_worker_t *worker, char *buffer, tsr_symm_t place, size_t bytes, int pe,
                     bool is_put, bool nbi)
{
    tsr_net_enter(worker);
    transfer_t transfer = {tsr_net_link_to(worker, pe), is_put, nbi, bytes > TSR_NET_BOUNCE, 0};
    tsr_wait_t wait = {0};
    for (size_t done = 0; done < bytes;) {
        const size_t part = start_part(&transfer, buffer + done, place + done, bytes - done);
        if (!part) {
            tsr_net_pause(worker, &wait);
            continue;
        }
        done += part;
        wait = (tsr_wait_t){0};
        /* The progress thread gets its turn, however long this goes on. */
        if (done < bytes) {
            tsr_net_leave(worker);
            tsr_net_enter(worker);
        }
    }
    await(worker, &transfer.unfinished);
    tsr_net_leave(worker);
}

void tsr_net_put(void *ctx, tsr_symm_t dest, const void *source, size_t bytes, int pe, bool nbi)
{
    transfer(ctx, (char *)source, dest, bytes, pe, true, nbi);
}

void tsr_net_get(void *ctx, void *dest, tsr_symm_t source, size_t bytes, int pe, bool nbi)
{
    transfer(ctx, dest, source, bytes, pe, false, nbi);
}

/* The link's recent key is the target's. */
static bool start_atomic(tsr_net_operation_t *operation, const tsr_amo_t *amo, unsigned work)
{
    const tsr_net_link_t *const link = operation->request.link;
    operation->bytes = amo->width;
    return track(operation,
                 tsr_driver_atomic(link->endpoint, &operation->own, amo, operation->dest != NULL,
                                   tsr_net_address(&link->recent, amo->target),
                                   link->recent.handle),
                 work);
}

bool tsr_net_start_signal(tsr_net_operation_t *operation)
{
    tsr_net_link_t *const link = operation->request.link;
    const tsr_amo_t *const signal = &operation->signal;
    if (!operation->by_processor)
        return tsr_net_has_key(link, signal->target) &&
               start_atomic(operation, signal, TSR_NET_ATOMICS);
    const tsr_net_signal_header_t header = {signal->target, signal->value,
                                            signal->op == TSR_AMO_ADD};
    tsr_net_send_now(link, &(tsr_am_t){TSR_NET_SIGNAL, false, &header, sizeof header, NULL, 0});
    tsr_net_note_work(link, TSR_NET_MESSAGES);
    give_back(operation);
    return true;
}

/* The answer to a blocking atomic does not prove that the new value is in memory, so a quiet has
 * work left. */
void tsr_net_atomic(tsr_net_worker_t *worker, const tsr_amo_t *amo, int pe, void *result,
                    bool blocking)
{
    const unsigned work = amo->op != TSR_AMO_FETCH ? TSR_NET_ATOMICS : !blocking * TSR_NET_GETS;
    size_t unfinished = 0;
    tsr_net_enter(worker);
    tsr_net_link_t *const link = tsr_net_link_to(worker, pe);
    for (tsr_wait_t wait = {0};; tsr_net_pause(worker, &wait)) {
        if (!tsr_net_is_ready(link, amo->target))
            continue;
        tsr_net_operation_t *const operation = tsr_net_operation_take(link);
        operation->dest = result;
        operation->unfinished = blocking ? &unfinished : NULL;
        if (start_atomic(operation, amo, work))
            break;
        give_back(operation);
    }
    await(worker, &unfinished);
    tsr_net_leave(worker);
}

static uint64_t fetch(tsr_net_worker_t *worker, const tsr_amo_t *amo, int pe)
{
    uint64_t bytes = 0;
    tsr_net_atomic(worker, amo, pe, &bytes, true);
    return tsr_net_operand(bytes, amo->width);
}

static bool needs_compare_swap(const tsr_amo_t *amo, int pe)
{
    if (amo->op < TSR_AMO_AND || !tsr_driver.no_local_fetching_logic)
        return false;
    for (int i = 0; i < tsr_net.job->local_count; i++)
        if (tsr_net.job->local_pes[i] == pe)
            return true;
    return false;
}

uint64_t tsr_net_fetch(tsr_net_worker_t *worker, const tsr_amo_t *amo, int pe)
{
    if (!needs_compare_swap(amo, pe))
        return fetch(worker, amo, pe);
    tsr_amo_t attempt = {.op = TSR_AMO_COMPARE_SWAP, .width = amo->width, .target = amo->target};
    for (;;) {
        attempt.value = attempt.compare;
        tsr_amo_apply64(&attempt.value, amo->op, amo->value, 0);
        const uint64_t seen = fetch(worker, &attempt, pe);
        if (seen == attempt.compare)
            return seen;
        attempt.compare = seen;
    }
}

/* A context's quiets reach its worker from now on. */
static tsr_net_worker_t *worker_of(tsr_ctx_t *ctx)
{
    tsr_net_worker_t *const worker = tsr_ctx_transport(ctx, tsr_net.transport);
    tsr_ctx_touch(ctx, tsr_net.transport);
    return worker;
}

void tsr_net_amo_post(tsr_ctx_t *ctx, const tsr_amo_t *amo, int pe)
{
    tsr_net_atomic(worker_of(ctx), amo, pe, NULL, false);
}

uint64_t tsr_net_amo_fetch(tsr_ctx_t *ctx, const tsr_amo_t *amo, int pe)
{
    return tsr_net_fetch(worker_of(ctx), amo, pe);
}

void tsr_net_amo_fetch_nbi(tsr_ctx_t *ctx, const tsr_amo_t *amo, int pe, void *result)
{
    if (needs_compare_swap(amo, pe))
        tsr_amo_store(result, amo->width, tsr_net_amo_fetch(ctx, amo, pe));
    else
        tsr_net_atomic(worker_of(ctx), amo, pe, result, false);
}

void tsr_net_leave_new_work(tsr_net_link_t *link, unsigned work)
{
    tsr_net_note_new_work(link, work);
    tsr_bias_leave();
}

void tsr_net_leave_pending(tsr_net_link_t *link, tsr_net_status_t status, unsigned work)
{
    track(tsr_net_operation_take(link), status, work);
    tsr_bias_leave();
}

uint64_t tsr_net_leave_answered(tsr_net_link_t *link, unsigned work)
{
    uint64_t bits = 0;
    size_t unfinished = 0;
    tsr_net_operation_t *const operation = tsr_net_operation_take(link);
    operation->dest = &bits;
    operation->bytes = sizeof bits;
    operation->unfinished = &unfinished;
    track(operation, TSR_NET_PENDING, work);
    await(link->worker, &unfinished);
    tsr_net_leave(link->worker);
    atomic_thread_fence(memory_order_acquire);
    return bits;
}
