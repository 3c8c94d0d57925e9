/* What a context has in flight, and the fence and quiet that cover it.
 *
 * An operation marks its peer after it is sent, and a quiet clears a mark before it sends the
 * flush. If a sender still finds the old mark, the flush comes later: had the flush been first, the
 * transport's own ordering of the two sends would have shown the cleared mark. `dirty` counts a
 * mark until its flush is answered, so another thread's quiet cannot return early.
 *
 * A device keeps its own account. Once a context has used one, a bit of `dirty` stays set, and
 * every fence and quiet asks it. */
#include "mca/spml/base/private.h"

#include <stdlib.h>

static pthread_mutex_t making = PTHREAD_MUTEX_INITIALIZER;

static size_t mark_words(void)
{
    return ((size_t)tsr_spml_base.job->npes + 63) / 64;
}

tsr_ctx_routes_t *tsr_ctx_routes(tsr_ctx_t *ctx)
{
    /* Pairs with the release below. */
    tsr_ctx_routes_t *routes = atomic_load_explicit(&ctx->routes, memory_order_acquire);
    if (TSR_LIKELY(routes))
        return routes;
    pthread_mutex_lock(&making);
    routes = atomic_load_explicit(&ctx->routes, memory_order_relaxed);
    if (!routes) {
        routes = tsr_calloc(1, sizeof *routes);
        pthread_mutex_init(&routes->quiet_lock, NULL);
        routes->marks = tsr_calloc(mark_words(), sizeof *routes->marks);
        atomic_store_explicit(&ctx->routes, routes, memory_order_release);
    }
    pthread_mutex_unlock(&making);
    return routes;
}

void *tsr_ctx_transport(tsr_ctx_t *ctx, int transport)
{
    const tsr_spml_t *const table = tsr_spml_base.tables[transport];
    if (!table->ctx_create)
        return NULL;
    tsr_ctx_routes_t *const routes = tsr_ctx_routes(ctx);
    void *state = atomic_load_explicit(&routes->transports[transport], memory_order_acquire);
    if (TSR_LIKELY(state))
        return state;
    pthread_mutex_lock(&making);
    state = atomic_load_explicit(&routes->transports[transport], memory_order_relaxed);
    if (!state) {
        state = table->ctx_create(ctx->is_default);
        atomic_store_explicit(&routes->transports[transport], state, memory_order_release);
    }
    pthread_mutex_unlock(&making);
    return state;
}

static void mark(tsr_ctx_t *ctx, int pe)
{
    _Atomic uint64_t *const word = &tsr_ctx_routes(ctx)->marks[pe / 64];
    const uint64_t bit = UINT64_C(1) << pe % 64;
    /* Pairs with the or below: whoever sees the mark also sees it counted. */
    if (atomic_load_explicit(word, memory_order_acquire) & bit)
        return;
    atomic_fetch_add(&ctx->dirty, 1);
    if (atomic_fetch_or(word, bit) & bit)
        atomic_fetch_sub(&ctx->dirty, 1);
}

void tsr_ctx_touch(tsr_ctx_t *ctx, int transport)
{
    const unsigned bit = (unsigned)TSR_DIRTY_DEVICE << transport;
    if (atomic_load_explicit(&ctx->dirty, memory_order_relaxed) & bit)
        return;
    tsr_ctx_transport(ctx, transport); /* whoever sees the bit finds that made */
    atomic_fetch_or(&ctx->dirty, bit);
}

void tsr_am_send(tsr_ctx_t *ctx, int pe, const tsr_am_t *message)
{
    tsr_spml_of(pe)->send(tsr_ctx_transport(ctx, tsr_spml_base.owner[pe]), pe, message);
}

static void on_flush(const tsr_am_t *message, const tsr_am_origin_t *origin)
{
    tsr_ticket_t ticket;
    tsr_am_read_header(message, origin, &ticket, sizeof ticket);
    /* What the earlier handlers stored is now visible to every PE. */
    atomic_thread_fence(memory_order_seq_cst);
    origin->spml->reply(origin,
                        &(tsr_am_t){TSR_AM_FLUSHED, false, &ticket, sizeof ticket, NULL, 0});
}

static void on_flushed(const tsr_am_t *message, const tsr_am_origin_t *origin)
{
    tsr_ticket_t ticket;
    tsr_am_read_header(message, origin, &ticket, sizeof ticket);
    atomic_int *const answers = *(atomic_int **)tsr_ticket_claim(message, origin, ticket);
    tsr_ticket_end(ticket);
    atomic_fetch_add_explicit(answers, 1, memory_order_release);
}

static void send_flush(tsr_ctx_t *ctx, int pe, atomic_int *answers, bool nbi)
{
    const tsr_ticket_t ticket = tsr_ticket_issue(pe, TSR_AM_FLUSHED, &answers, sizeof answers);
    const tsr_am_t message = {TSR_AM_FLUSH, nbi, &ticket, sizeof ticket, NULL, 0};
    if (nbi)
        tsr_am_request(ctx, pe, &message);
    else
        tsr_am_send(ctx, pe, &message);
}

void tsr_spml_flush_nbi(tsr_ctx_t *ctx, int pe, atomic_int *answers)
{
    send_flush(ctx, pe, answers, true);
}

/* Which PEs a quiet is for: all if `list` is NULL. */
typedef struct scope {
    const int *list;
    size_t count;
} scope_t;

static inline void quiet_devices(tsr_ctx_t *ctx, unsigned dirty, scope_t scope)
{
    for (unsigned used = dirty / TSR_DIRTY_DEVICE; used; used &= used - 1) {
        const int transport = __builtin_ctz(used);
        const tsr_spml_t *const table = tsr_spml_base.tables[transport];
        void *const state = table->ctx_create ? ctx->routes->transports[transport] : NULL;
        if (scope.list && table->quiet_pes)
            table->quiet_pes(state, scope.list, scope.count);
        else
            table->quiet(state);
    }
}

/* Pairs with on_flushed, which ran after the handlers of all earlier replies. */
static void await_answers(const atomic_int *answers, int asked)
{
    for (tsr_wait_t wait = {0}; atomic_load_explicit(answers, memory_order_acquire) < asked;)
        tsr_wait_step(&wait);
}

void tsr_am_request(tsr_ctx_t *ctx, int pe, const tsr_am_t *message)
{
    tsr_am_send(ctx, pe, message);
    if (TSR_LIKELY(!tsr_spml_base.segments[TSR_SEGMENT_HEAP].mapped[pe])) {
        mark(ctx, pe);
        return;
    }
    /* A later store to a mapped peer would overtake the message, and no fence could stop it. */
    atomic_int answers = 0;
    send_flush(ctx, pe, &answers, false);
    await_answers(&answers, 1);
}

/* Clears those of a word's marks that are `wanted`, and flushes their PEs. Returns how many. */
static int flush_marked(tsr_ctx_t *ctx, size_t index, uint64_t wanted, atomic_int *answers)
{
    _Atomic uint64_t *const word = &tsr_ctx_routes(ctx)->marks[index];
    int count = 0;
    for (uint64_t bits = atomic_fetch_and(word, ~wanted) & wanted; bits; bits &= bits - 1, count++)
        send_flush(ctx, (int)index * 64 + __builtin_ctzll(bits), answers, false);
    return count;
}

static void quiet_all_routes(tsr_ctx_t *ctx, unsigned dirty, scope_t scope)
{
    tsr_ctx_routes_t *const routes = tsr_ctx_routes(ctx);
    const size_t words = scope.list ? 0 : mark_words();
    atomic_int answers = 0;
    int asked = 0;
    pthread_mutex_lock(&routes->quiet_lock);
    for (size_t i = 0; i < words; i++)
        if (atomic_load_explicit(&routes->marks[i], memory_order_relaxed))
            asked += flush_marked(ctx, i, UINT64_MAX, &answers);
    for (size_t i = 0; i < scope.count; i++)
        asked += flush_marked(ctx, (size_t)scope.list[i] / 64, UINT64_C(1) << scope.list[i] % 64,
                              &answers);
    quiet_devices(ctx, dirty, scope);
    await_answers(&answers, asked);
    /* Pairs with the acquire in tsr_spml_quiet. */
    atomic_fetch_sub_explicit(&ctx->dirty, (unsigned)asked, memory_order_release);
    pthread_mutex_unlock(&routes->quiet_lock);
}

static inline void quiet(tsr_ctx_t *ctx, scope_t scope)
{
    /* Pairs with the release above. */
    const unsigned dirty = atomic_load_explicit(&ctx->dirty, memory_order_acquire);
    if (dirty & TSR_DIRTY_MARKS)
        quiet_all_routes(ctx, dirty, scope);
    else
        quiet_devices(ctx, dirty, scope);
}

void tsr_spml_quiet_slow(tsr_ctx_t *ctx)
{
    quiet(ctx, (scope_t){NULL, 0});
}

void tsr_spml_quiet_pes(tsr_ctx_t *ctx, const int *pes, size_t count)
{
    quiet(ctx, (scope_t){pes, count});
    atomic_thread_fence(memory_order_seq_cst);
}

/* Active messages keep their order, and a device orders its own work. Between those two routes only
 * completion makes an order, unless the transport has promised more. */
void tsr_spml_fence_slow(tsr_ctx_t *ctx)
{
    const unsigned dirty = atomic_load_explicit(&ctx->dirty, memory_order_acquire);
    const bool device_atomics = tsr_spml_base.device_atomics;
    for (int i = 0; i < tsr_spml_base.count; i++) {
        const tsr_spml_t *const table = tsr_spml_base.tables[i];
        if (!table->fence || (!table->put && !device_atomics))
            continue;
        if (dirty & TSR_DIRTY_MARKS || !(table->signal || (table->put && device_atomics))) {
            tsr_spml_quiet_slow(ctx);
            return;
        }
        if (dirty & (unsigned)TSR_DIRTY_DEVICE << i)
            table->fence(tsr_ctx_transport(ctx, i));
    }
}

void tsr_spml_release(tsr_ctx_t *ctx)
{
    tsr_spml_quiet(ctx);
    tsr_ctx_routes_t *const routes = atomic_exchange(&ctx->routes, NULL);
    ctx->dirty = 0;
    if (!routes)
        return;
    /* Only a peer that answered the flush out of turn still owes a get. Pairs with on_got. */
    for (tsr_wait_t wait = {0}; atomic_load_explicit(&routes->requested, memory_order_acquire);)
        tsr_wait_step(&wait);
    for (int i = 0; i < tsr_spml_base.count; i++)
        if (routes->transports[i] && tsr_spml_base.tables[i]->ctx_destroy)
            tsr_spml_base.tables[i]->ctx_destroy(routes->transports[i]);
    pthread_mutex_destroy(&routes->quiet_lock);
    free((void *)routes->marks);
    free(routes);
}

void tsr_spml_register_completion(void)
{
    tsr_am_register_request(TSR_AM_FLUSH, "flush", on_flush);
    tsr_am_register_reply(TSR_AM_FLUSHED, "flush reply", on_flushed);
}
