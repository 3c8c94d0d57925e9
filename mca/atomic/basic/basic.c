/* atomic/basic: the processor's own atomics. The library applies them to mapped memory itself; any
 * other target gets an active message and applies it there, so both kinds can meet on one word. */
#include <stdatomic.h>
#include <tessera/atomic.h>
#include <tessera/decode.h>

enum {
    APPLY = TSR_AM_COMPONENTS,
    ANSWER
};

typedef struct request {
    uint32_t op;
    uint32_t width;
    tsr_symm_t target;
    uint64_t value;
    uint64_t compare;
    tsr_ticket_t ticket; /* a posted operation is sent without it */
} request_t;

typedef struct answer {
    tsr_ticket_t ticket;
    uint64_t earlier;
} answer_t;

/* The note of a ticket. */
typedef struct pending {
    void *result;
    size_t width;
    atomic_bool *done; /* of a blocking fetch */
} pending_t;

static void on_apply(const tsr_am_t *message, const tsr_am_origin_t *origin)
{
    request_t request;
    const bool posted = message->header_bytes == offsetof(request_t, ticket);
    if (posted)
        tsr_am_read_header(message, origin, &request, offsetof(request_t, ticket));
    else
        tsr_am_read_header(message, origin, &request, sizeof request);
    if (request.op > TSR_AMO_XOR)
        tsr_am_refuse(message, origin, "operation %u", request.op);
    if (request.width != 4 && request.width != 8)
        tsr_am_refuse(message, origin, "a width of %u bytes", request.width);
    void *const word = tsr_am_place(message, origin, request.target, request.width,
                                    request.op == TSR_AMO_FETCH ? TSR_READ : TSR_WRITE);
    if ((uintptr_t)word & (request.width - 1))
        tsr_am_refuse(message, origin, "offset %zu, which is misaligned for %u bytes",
                      tsr_symm_offset(request.target), request.width);

    const uint64_t earlier = tsr_amo_apply(word, request.width, (tsr_amo_op_t)request.op,
                                           request.value, request.compare);
    if (posted)
        return;
    const answer_t answer = {request.ticket, earlier};
    origin->spml->reply(origin, &(tsr_am_t){ANSWER, false, &answer, sizeof answer, NULL, 0});
}

static void on_answer(const tsr_am_t *message, const tsr_am_origin_t *origin)
{
    answer_t answer;
    tsr_am_read_header(message, origin, &answer, sizeof answer);
    const pending_t pending = *(const pending_t *)tsr_ticket_claim(message, origin, answer.ticket);
    tsr_ticket_end(answer.ticket);
    tsr_amo_store(pending.result, pending.width, answer.earlier);
    if (pending.done)
        atomic_store_explicit(pending.done, true, memory_order_release);
}

/* `pending` is NULL if no answer is wanted. */
static void send(tsr_ctx_t *ctx, const tsr_amo_t *amo, int pe, const pending_t *pending)
{
    const bool blocking = pending && pending->done;
    const tsr_ticket_t ticket =
        pending ? tsr_ticket_issue(pe, ANSWER, pending, sizeof *pending) : 0;
    const request_t request = {amo->op, amo->width, amo->target, amo->value, amo->compare, ticket};
    const tsr_am_t message = {.handler = APPLY,
                              .lazy = !blocking && !amo->urgent,
                              .header = &request,
                              .header_bytes =
                                  pending ? sizeof request : offsetof(request_t, ticket)};
    if (blocking)
        tsr_am_send(ctx, pe, &message);
    else
        tsr_am_request(ctx, pe, &message);
}

static void post(tsr_ctx_t *ctx, const tsr_amo_t *amo, int pe)
{
    send(ctx, amo, pe, NULL);
}

static uint64_t fetch(tsr_ctx_t *ctx, const tsr_amo_t *amo, int pe)
{
    uint64_t earlier = 0;
    atomic_bool done = false;
    send(ctx, amo, pe, &(pending_t){&earlier, sizeof earlier, &done});
    /* Pairs with on_answer. */
    for (tsr_wait_t wait = {0}; !atomic_load_explicit(&done, memory_order_acquire);)
        tsr_wait_step(&wait);
    return earlier;
}

static void fetch_nbi(tsr_ctx_t *ctx, const tsr_amo_t *amo, int pe, void *result)
{
    send(ctx, amo, pe, &(pending_t){result, amo->width, NULL});
}

static const char *open_component(void)
{
    tsr_am_register_request(APPLY, "atomic", on_apply);
    tsr_am_register_reply(ANSWER, "atomic reply", on_answer);
    return NULL;
}

static const tsr_atomic_t table = {
    .processor = true, .post = post, .fetch = fetch, .fetch_nbi = fetch_nbi};

const tsr_component_t tsr_component = {
    TSR_ATOMIC_COMPONENT(table),
    .name = "basic",
    .summary = "the processor's atomics, on mapped memory or by message at the target",
    .priority = 10,
    .open = open_component,
};
