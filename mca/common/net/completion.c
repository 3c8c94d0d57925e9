/* Fence, quiet and signals, from the driver's guarantees.
 *
 * A link's work is completed in rounds, one at a time. A round covers what was started before it
 * began, and skips each step that its work does not need:
 *   1. wait until the driver is done with those operations;
 *   2. flush, after which the target's card has their data;
 *   3. get a word, unless the flush was enough. Under relaxed PCIe ordering a message, an atomic or
 *      a later put may pass data that is on its way from card to memory, and a third PE may read
 *      around it. Only a read through the same card has to push it in first;
 *   4. wait until the target's processor has applied the signals that went to it.
 * Work that other threads start meanwhile is the next round's, so it cannot prolong a quiet.
 * Whoever drives the worker moves a round on, so a signal can follow its data with nobody waiting.
 */
#include "private.h"

#include <stdlib.h>
#include <string.h>

enum {
    BETWEEN,
    FLUSH,
    READ_BACK,
    ACKNOWLEDGE
};

enum {
    WRITES = TSR_NET_PUTS | TSR_NET_ATOMICS
};

static tsr_net_link_t *next_dirty(_Atomic(tsr_net_link_t *) const *at)
{
    return atomic_load_explicit(at, memory_order_relaxed);
}

static void need_round(tsr_net_link_t *link, uint64_t round)
{
    link->rounds.for_all = tsr_max(link->rounds.for_all, round);
    if (link->dirty)
        return;
    link->dirty = true;
    atomic_store_explicit(&link->next_dirty, next_dirty(&link->worker->dirty),
                          memory_order_relaxed);
    atomic_store_explicit(&link->worker->dirty, link, memory_order_relaxed);
}

void tsr_net_note_new_work(tsr_net_link_t *link, unsigned work)
{
    link->work |= work;
    need_round(link, link->rounds.begun + 1);
    if (work == TSR_NET_PUTS)
        link->rounds.for_puts = link->rounds.begun + 1;
}

static void finish_step(tsr_net_request_t *request)
{
    request->link->rounds.pending = false;
    request->link->worker->operations_in_use--;
    tsr_net_activate(request->link);
}

/* These return whether the round may go on to its next stage. */
static bool started(tsr_net_link_t *link, tsr_net_status_t status)
{
    if (status == TSR_NET_BUSY)
        tsr_net_activate(link);
    link->rounds.pending = tsr_net_checked(link, status) == TSR_NET_PENDING;
    link->worker->operations_in_use += link->rounds.pending;
    return status != TSR_NET_BUSY;
}

static bool flush(tsr_net_link_t *link)
{
    return !(link->rounds.closing & (WRITES | TSR_NET_POSTED_GETS)) ||
           started(link, tsr_driver_flush(link->endpoint, &link->rounds.request));
}

static bool read_back(tsr_net_link_t *link)
{
    const tsr_net_key_t recent = link->recent;
    if (!tsr_net_has_key(link, TSR_NET_ANCHOR))
        return false;
    const tsr_net_key_t anchor = link->recent;
    link->recent = recent;
    tsr_net_local_t local = link->worker->scratch;
    local.request = &link->rounds.request;
    return started(link, tsr_driver_get(link->endpoint, &local, sizeof(uint64_t),
                                        tsr_net_address(&anchor, TSR_NET_ANCHOR), anchor.handle));
}

/* No round begins before the signals that are due have gone, so the next one covers them. */
static bool release_signals(tsr_net_link_t *link)
{
    tsr_net_rounds_t *const rounds = &link->rounds;
    while (rounds->signals && rounds->signals->round <= rounds->ended) {
        tsr_net_operation_t *const next = rounds->signals->next;
        if (!tsr_net_start_signal(rounds->signals)) {
            tsr_net_activate(link);
            return false;
        }
        rounds->signals = next;
    }
    return true;
}

static bool begin_round(tsr_net_link_t *link)
{
    tsr_net_rounds_t *const rounds = &link->rounds;
    if (!release_signals(link) || rounds->wanted <= rounds->ended)
        return false;
    rounds->request = (tsr_net_request_t){link, finish_step, NULL};
    rounds->begun++;
    rounds->closing = link->work;
    link->work = 0;
    rounds->packets = link->sent;
    if (rounds->closing & TSR_NET_MESSAGES && !tsr_net_is_acknowledged(link, rounds->packets))
        tsr_net_send_now(link, &(tsr_am_t){.handler = TSR_NET_PING});
    return true;
}

static bool is_acknowledged(const tsr_net_link_t *link)
{
    return !(link->rounds.closing & TSR_NET_MESSAGES) ||
           tsr_net_is_acknowledged(link, link->rounds.packets);
}

/* A driver may report the flush of a broken endpoint as a success, so no round ends on one. */
void tsr_net_advance_rounds(tsr_net_link_t *link)
{
    tsr_net_rounds_t *const rounds = &link->rounds;
    while (!link->broken && !rounds->pending) {
        switch (rounds->stage) {
        case BETWEEN:
            if (!begin_round(link))
                return;
            rounds->stage = FLUSH;
            /* fall through */
        case FLUSH:
            if (rounds->unfinished[rounds->begun % 2] > 0 || !flush(link))
                return;
            rounds->stage =
                rounds->closing & WRITES && !tsr_driver.flush_is_visible ? READ_BACK : ACKNOWLEDGE;
            break;
        case READ_BACK:
            if (!read_back(link))
                return;
            rounds->stage = ACKNOWLEDGE;
            break;
        default:
            if (!is_acknowledged(link))
                return;
            rounds->ended++;
            rounds->stage = BETWEEN;
        }
    }
}

static void want_round(tsr_net_link_t *link, uint64_t round)
{
    link->rounds.wanted = tsr_max(link->rounds.wanted, round);
    tsr_net_advance_rounds(link);
}

static void await_round(tsr_net_link_t *link, uint64_t round)
{
    for (tsr_wait_t wait = {0}; link->rounds.ended < round;)
        tsr_net_pause(link->worker, &wait);
}

/* Takes the links that are complete off the list. */
static void prune(tsr_net_worker_t *worker)
{
    _Atomic(tsr_net_link_t *) *at = &worker->dirty;
    for (tsr_net_link_t *link; (link = next_dirty(at));) {
        link->dirty = link->rounds.ended < link->rounds.for_all;
        if (link->dirty)
            at = &link->next_dirty;
        else /* pairs with the acquire in is_clean */
            atomic_store_explicit(at, next_dirty(&link->next_dirty), memory_order_release);
    }
}

static bool is_clean(const tsr_net_worker_t *worker)
{
    return !atomic_load_explicit(&worker->dirty, memory_order_acquire);
}

/* The rounds that one call waits for. Their links all work at once. */
typedef struct awaited {
    size_t count;
    size_t capacity;
    struct awaited_round {
        tsr_net_link_t *link;
        uint64_t round;
    } * list, few[32];
} awaited_t;

static void begin_awaiting(tsr_net_worker_t *worker, awaited_t *awaited)
{
    awaited->count = 0;
    awaited->capacity = sizeof awaited->few / sizeof *awaited->few;
    awaited->list = awaited->few;
    tsr_net_enter(worker);
}

static void add_awaited(awaited_t *awaited, tsr_net_link_t *link, uint64_t round)
{
    want_round(link, round);
    if (link->rounds.ended >= round)
        return;
    if (awaited->count == awaited->capacity) {
        struct awaited_round *const shorter = awaited->list;
        const size_t bytes = awaited->count * sizeof *shorter;
        awaited->list = memcpy(tsr_malloc(4 * bytes), shorter, bytes);
        awaited->capacity *= 4;
        if (shorter != awaited->few)
            free(shorter);
    }
    awaited->list[awaited->count++] = (struct awaited_round){link, round};
}

static void finish_awaiting(tsr_net_worker_t *worker, const awaited_t *awaited)
{
    for (size_t i = 0; i < awaited->count; i++)
        await_round(awaited->list[i].link, awaited->list[i].round);
    prune(worker);
    tsr_net_leave(worker);
    if (awaited->list != awaited->few)
        free(awaited->list);
}

/* What a later operation could overtake although the device keeps its order. A store to a mapped
 * peer does not go through the device at all. */
static uint64_t round_for_order(const tsr_net_link_t *link)
{
    return tsr_segment(TSR_SEGMENT_HEAP)->mapped[link->pe] ? link->rounds.for_all
                                                           : link->rounds.for_signals;
}

static void complete(tsr_net_worker_t *worker, bool ordering)
{
    if (is_clean(worker))
        return;
    awaited_t awaited;
    begin_awaiting(worker, &awaited);
    for (tsr_net_link_t *link = next_dirty(&worker->dirty); link;
         link = next_dirty(&link->next_dirty))
        add_awaited(&awaited, link, ordering ? round_for_order(link) : link->rounds.for_all);
    finish_awaiting(worker, &awaited);
}

void tsr_net_quiet(void *ctx)
{
    complete(ctx, false);
}

/* Where the device keeps no order, only completion makes one. */
void tsr_net_fence(void *ctx)
{
    complete(ctx, tsr_driver.ordered);
}

void tsr_net_quiet_pes(void *ctx, const int *pes, size_t count)
{
    tsr_net_worker_t *const worker = ctx;
    if (is_clean(worker))
        return;
    awaited_t awaited;
    begin_awaiting(worker, &awaited);
    for (size_t i = 0; i < count; i++) {
        tsr_net_link_t *const link = worker->to[pes[i]];
        if (link)
            add_awaited(&awaited, link, link->rounds.for_all);
    }
    finish_awaiting(worker, &awaited);
}

bool tsr_net_signal(void *ctx, const tsr_amo_t *signal, bool by_processor, int pe, bool nbi)
{
    tsr_net_worker_t *const worker = ctx;
    if (!by_processor && !tsr_net.device_atomics)
        return false;
    tsr_net_enter(worker);
    tsr_net_link_t *const link = tsr_net_link_to(worker, pe);
    tsr_net_rounds_t *const rounds = &link->rounds;
    if (by_processor)
        tsr_net_await_credit(link);
    for (tsr_wait_t wait = {0};
         !tsr_net_is_ready(link, by_processor ? TSR_NET_ANCHOR : signal->target);)
        tsr_net_pause(worker, &wait);

    const uint64_t follows = tsr_driver.ordered ? 0 : rounds->for_puts;
    const uint64_t covering = tsr_max(follows, rounds->begun) + 1;
    tsr_net_operation_t *const operation = tsr_net_operation_take(link);
    operation->signal = *signal;
    operation->by_processor = by_processor;
    operation->round = follows;
    *(rounds->signals ? &rounds->last_signal->next : &rounds->signals) = operation;
    rounds->last_signal = operation;
    need_round(link, covering);
    if (!release_signals(link) || by_processor)
        rounds->for_signals = covering;
    want_round(link, follows);

    /* The thread would send it only after a while, if the program went on to compute. */
    if (!nbi)
        await_round(link, follows);
    tsr_net_leave(worker);
    return true;
}

void tsr_net_on_signal(tsr_net_link_t *link, const tsr_am_t *message)
{
    tsr_net_signal_header_t header;
    memcpy(&header, message->header, sizeof header);
    const tsr_segment_t *const segment = tsr_segment(tsr_symm_segment(header.target));
    const size_t offset = tsr_symm_offset(header.target);
    if (!segment || segment->read_only || offset + sizeof header.value > segment->size ||
        (uintptr_t)(segment->base + offset) % sizeof header.value != 0)
        tsr_net_refuse(link, "a signal at", header.target);
    tsr_amo_apply(segment->base + offset, sizeof header.value,
                  header.adds ? TSR_AMO_ADD : TSR_AMO_SET, header.value, 0);
    /* The acknowledgement says that every PE can see it. */
    atomic_thread_fence(memory_order_seq_cst);
    tsr_wake(tsr_net.job->pe);
}
