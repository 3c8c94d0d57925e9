/* atomic/basic: the processor's own atomics. The library applies them to mapped memory itself; any
 * other target gets an active message and applies it there, so both kinds can meet on one word. */
#include <stdatomic.h>
#include <string.h>
#include <tessera/atomic.h>

enum {
    APPLY = TSR_AM_COMPONENTS,
    ANSWER
};

/* The answer is the same record, with the earlier value in `value`. */
typedef struct request {
    uint32_t op;
    uint32_t width;
    tsr_symm_t target;
    uint64_t value;
    uint64_t compare;
    void *result; /* a posted operation is sent without this and the next */
    atomic_bool *done;
} request_t;

static void on_apply(const tsr_am_t *message, const tsr_am_origin_t *origin)
{
    request_t request = {0};
    memcpy(&request, message->header, tsr_min(message->header_bytes, sizeof request));
    request.value = tsr_amo_apply(tsr_symm_ptr(request.target, tsr_job()->pe), request.width,
                                  (tsr_amo_op_t)request.op, request.value, request.compare);
    if (request.result)
        origin->spml->reply(origin, &(tsr_am_t){ANSWER, false, &request, sizeof request, NULL, 0});
}

static void on_answer(const tsr_am_t *message, const tsr_am_origin_t *origin)
{
    (void)origin;
    request_t answer;
    memcpy(&answer, message->header, sizeof answer);
    if (!answer.done) {
        tsr_amo_store(answer.result, answer.width, answer.value);
        return;
    }
    *(uint64_t *)answer.result = answer.value;
    atomic_store_explicit(answer.done, true, memory_order_release);
}

static void send(tsr_ctx_t *ctx, const tsr_amo_t *amo, int pe, void *result, atomic_bool *done)
{
    const request_t request = {amo->op,      amo->width, amo->target, amo->value,
                               amo->compare, result,     done};
    const tsr_am_t message = {.handler = APPLY,
                              .lazy = !done && !amo->urgent,
                              .header = &request,
                              .header_bytes =
                                  result ? sizeof request : offsetof(request_t, result)};
    if (done)
        tsr_am_send(ctx, pe, &message);
    else
        tsr_am_request(ctx, pe, &message);
}

static void post(tsr_ctx_t *ctx, const tsr_amo_t *amo, int pe)
{
    send(ctx, amo, pe, NULL, NULL);
}

static uint64_t fetch(tsr_ctx_t *ctx, const tsr_amo_t *amo, int pe)
{
    uint64_t earlier = 0;
    atomic_bool done = false;
    send(ctx, amo, pe, &earlier, &done);
    /* Pairs with on_answer. */
    for (tsr_wait_t wait = {0}; !atomic_load_explicit(&done, memory_order_acquire);)
        tsr_wait_step(&wait);
    return earlier;
}

static void fetch_nbi(tsr_ctx_t *ctx, const tsr_amo_t *amo, int pe, void *result)
{
    send(ctx, amo, pe, result, NULL);
}

static const char *open_component(void)
{
    tsr_am_register(APPLY, on_apply);
    tsr_am_register(ANSWER, on_answer);
    return NULL;
}

static const tsr_atomic_t table = {true, post, fetch, fetch_nbi};

const tsr_component_t tsr_component = {
    TSR_ATOMIC_COMPONENT(table),
    .name = "basic",
    .summary = "the processor's atomics, on mapped memory or by message at the target",
    .priority = 10,
    .open = open_component,
};
