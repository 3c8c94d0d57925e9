/* Messages to a peer: headers, pieces, and the backlog. */
#include "oshmem/core/rma/context.h"
#include "oshmem/ext/am/private.h"

#include <stdlib.h>

static void lock_both(tsr_amx_peer_t *peer)
{
    pthread_mutex_lock(&peer->wire);
    pthread_mutex_lock(&tsr_amx.lock);
}

static void carry(int pe, const tsr_am_t *piece)
{
    if (pe == tsr_state.job.pe)
        tsr_am_deliver(piece, &(tsr_am_origin_t){pe, NULL, NULL});
    else
        tsr_am_send(&tsr_default_context.routes, pe, piece);
}

static bool is_marked(const tsr_amx_peer_t *peer, int lane)
{
    return peer->marked[lane] == peer->out[lane].count;
}

/* Entered with both locks, and leaves with neither. */
static void transmit(tsr_amx_peer_t *peer, const tsr_amx_label_t *label, const char *payload,
                     bool lazy)
{
    /* An acknowledgement must not pass its requests' replies. */
    const uint64_t requests =
        is_marked(peer, TSR_AMX_REPLY) ? peer->finished : peer->told[TSR_AMX_REQUEST];
    const tsr_amx_header_t header = {.label = *label,
                                     .handled = {requests, peer->ran[TSR_AMX_REPLY]},
                                     .asked = peer->asking,
                                     .congested = tsr_amx.congested,
                                     .child_of = tsr_amx.parent == peer ? tsr_amx.parent_account
                                                                        : TSR_AMX_NO_ACCOUNT};
    memcpy(peer->told, header.handled, sizeof peer->told);
    peer->told_congested = header.congested;
    if (label->lane != TSR_AMX_STATUS)
        atomic_store_explicit(&peer->sent[label->lane],
                              peer->sent[label->lane] + tsr_amx_cost(label), memory_order_relaxed);
    peer->reply_held = lazy && (peer->reply_held || label->lane == TSR_AMX_REPLY);
    pthread_mutex_unlock(&tsr_amx.lock);

    const size_t most = tsr_spml_of(peer->pe)->max_payload;
    tsr_am_t piece = {TSR_AMX_FIRST, lazy,    &header,
                      sizeof header, payload, tsr_min(label->bytes, most)};
    carry(peer->pe, &piece);
    for (size_t done = most; done < label->bytes; done += most) {
        piece = (tsr_am_t){
            TSR_AMX_MORE, false, NULL, 0, payload + done, tsr_min(label->bytes - done, most)};
        carry(peer->pe, &piece);
    }
    pthread_mutex_unlock(&peer->wire);
}

static void unlock_both(tsr_amx_peer_t *peer)
{
    pthread_mutex_unlock(&tsr_amx.lock);
    pthread_mutex_unlock(&peer->wire);
}

/* Returns the account that a handler's request, the last one issued, is on. */
static uint16_t charge(const tsr_amx_call_t *call, tsr_amx_peer_t *peer)
{
    uint16_t account = call->label.account;
    if (call->label.lane == TSR_AMX_REQUEST) {
        if (!tsr_amx.parent) {
            tsr_amx.parent = call->peer;
            tsr_amx.parent_account = account;
        }
        account = TSR_AMX_RELAYED;
    }
    peer->account_ends[account] = peer->issued;
    peer->asking = peer->issued;
    tsr_amx_review(peer);
    return account;
}

static void set_relaying(uint64_t cost)
{
    tsr_amx.relaying = cost;
    if (cost >= TSR_AMX_WINDOW) {
        tsr_amx.congested = true;
    } else if (tsr_amx.congested && cost < TSR_AMX_WINDOW / 2) {
        tsr_amx.congested = false;
        for (tsr_amx_peer_t *peer = tsr_amx.newest; peer; peer = peer->older)
            tsr_amx_schedule(peer);
    }
}

/* Sends or keeps the last request issued. Entered with both locks, and leaves with neither. */
static void post(tsr_amx_peer_t *peer, tsr_amx_label_t label, const void *payload, bool lazy)
{
    if (!peer->backlog.first && tsr_amx_has_credit(peer, TSR_AMX_REQUEST)) {
        transmit(peer, &label, payload, lazy);
        return;
    }

    /* `wire` keeps this request's place while it is copied. */
    pthread_mutex_unlock(&tsr_amx.lock);
    tsr_amx_message_t *const copy = tsr_amx_message(&label);
    if (label.bytes)
        memcpy(copy->payload, payload, label.bytes);
    pthread_mutex_lock(&tsr_amx.lock);
    tsr_amx_push(&peer->backlog, copy);
    if (label.account == TSR_AMX_RELAYED)
        set_relaying(tsr_amx.relaying + tsr_amx_cost(&label));
    unlock_both(peer);
    tsr_amx_send_backlog(peer);
}

/* A mark among replies may overdraw the window, but only once for each slot of a ring. */
bool tsr_amx_send_mark(tsr_amx_peer_t *peer, int lane, bool ask)
{
    if (is_marked(peer, lane))
        return false;
    lock_both(peer);
    const uint64_t slots = peer->out[lane].count;
    const tsr_amx_label_t label = {sizeof slots, TSR_AMX_MARK, (uint16_t)lane, TSR_AMX_OWN};
    if (lane == TSR_AMX_REQUEST)
        peer->issued += tsr_amx_cost(&label);
    if (ask)
        peer->asking = peer->issued;
    /* Last, so that a quiet which finds no need for a mark sees this one issued. */
    peer->marked[lane] = slots;
    if (lane == TSR_AMX_REQUEST)
        post(peer, label, &slots, false);
    else
        transmit(peer, &label, (const char *)&slots, false);
    return true;
}

void tsr_amx_send_request(tsr_amx_peer_t *peer, int id, const void *payload, size_t bytes)
{
    const tsr_amx_call_t *const call = tsr_amx_thread.call;
    tsr_amx_label_t label = {bytes, id, TSR_AMX_REQUEST, TSR_AMX_OWN};
    tsr_amx_send_mark(peer, TSR_AMX_REQUEST, false);
    lock_both(peer);
    peer->issued += tsr_amx_cost(&label);
    if (call)
        label.account = charge(call, peer);
    post(peer, label, payload, !call);
}

void tsr_amx_send_backlog(tsr_amx_peer_t *peer)
{
    lock_both(peer);
    while (peer->backlog.first && tsr_amx_has_credit(peer, TSR_AMX_REQUEST)) {
        tsr_amx_message_t *const message = tsr_amx_pop(&peer->backlog);
        if (message->label.account == TSR_AMX_RELAYED)
            set_relaying(tsr_amx.relaying - tsr_amx_cost(&message->label));
        transmit(peer, &message->label, message->payload, false);
        free(message);
        lock_both(peer);
    }
    unlock_both(peer);
}

/* There is credit, or the request's handler would not have been started. The reply may share a
 * packet with the next one, or with the acknowledgement that follows its handler. */
void tsr_amx_send_reply(const tsr_amx_call_t *call, int id, const void *payload, size_t bytes)
{
    tsr_amx_peer_t *const peer = call->peer;
    tsr_amx_send_mark(peer, TSR_AMX_REPLY, false);
    lock_both(peer);
    transmit(peer, &(tsr_amx_label_t){bytes, id, TSR_AMX_REPLY, call->label.account}, payload,
             peer->arrived[TSR_AMX_REQUEST].first || peer->asked > peer->ran[TSR_AMX_REQUEST]);
}

void tsr_amx_send_status(tsr_amx_peer_t *peer)
{
    lock_both(peer);
    transmit(peer, &(tsr_amx_label_t){.lane = TSR_AMX_STATUS}, NULL, false);
}

void tsr_amx_send_offer(tsr_amx_peer_t *peer, tsr_symm_t rings)
{
    lock_both(peer);
    transmit(peer, &(tsr_amx_label_t){.bytes = sizeof rings, .lane = TSR_AMX_STATUS},
             (const char *)&rings, false);
}
