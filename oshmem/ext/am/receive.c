/* Messages from a peer. This runs under the transport's locks, so it only joins pieces, takes note
 * of headers, and queues. */
#include "oshmem/ext/am/private.h"

#include <string.h>

void tsr_amx_review(tsr_amx_peer_t *peer)
{
    uint64_t complete = tsr_max(peer->complete, peer->answered);
    if (peer->ran[TSR_AMX_REPLY] == peer->replies_begun)
        complete = peer->acknowledged[TSR_AMX_REQUEST];
    for (unsigned account = 0; account < TSR_AMX_ACCOUNTS; account++) {
        const bool open = complete < peer->account_ends[account] || peer->child_of == account;
        if (open != peer->keeps_open[account])
            tsr_amx.open[account] += open ? 1 : -1;
        peer->keeps_open[account] = open;
    }
    /* Last, so that a barrier which sees its requests complete also sees the new children. */
    if (complete != peer->complete)
        peer->complete = complete;
    tsr_amx_schedule(peer);
    if (tsr_amx.parent)
        tsr_amx_schedule(tsr_amx.parent);
}

static void take_note(tsr_amx_peer_t *peer, const tsr_amx_header_t *header)
{
    /* Before the credit, which a waiting program would otherwise use. */
    if (peer->congested != header->congested)
        peer->congested = header->congested;
    for (int lane = 0; lane < TSR_AMX_LANES; lane++)
        if (peer->acknowledged[lane] != header->handled[lane])
            peer->acknowledged[lane] = header->handled[lane];
    peer->asked = header->asked;
    peer->child_of = header->child_of;
    if (header->label.lane == TSR_AMX_REPLY)
        peer->replies_begun += tsr_amx_cost(&header->label);
}

/* Nobody waits for some of these, so one may come as the library stops, or after. Its sender has
 * had a message from here, or sent one before, so the peer exists until then. */
static void receive_status(int pe, const tsr_amx_header_t *header)
{
    pthread_mutex_lock(&tsr_amx.lock);
    tsr_amx_peer_t *const peer = tsr_amx.peers ? tsr_amx.peers[pe] : NULL;
    if (peer) {
        take_note(peer, header);
        tsr_amx_review(peer);
    }
    pthread_mutex_unlock(&tsr_amx.lock);
}

void tsr_amx_receive(const tsr_am_t *piece, const tsr_am_origin_t *origin)
{
    const bool first = piece->handler == TSR_AMX_FIRST;
    tsr_amx_header_t header = {0};
    if (first)
        memcpy(&header, piece->header, sizeof header);
    if (header.label.lane == TSR_AMX_STATUS) {
        receive_status(origin->pe, &header);
        return;
    }

    tsr_amx_peer_t *const peer = tsr_amx_peer(origin->pe);
    if (first) {
        peer->partial = tsr_amx_message(&header.label);
        peer->partial->follows = header.handled[TSR_AMX_REQUEST];
        peer->filled = 0;
    }
    tsr_amx_message_t *const message = peer->partial;
    if (piece->payload_bytes)
        memcpy(message->payload + peer->filled, piece->payload, piece->payload_bytes);
    peer->filled += piece->payload_bytes;
    const bool last = peer->filled == message->label.bytes;
    if (!first && !last)
        return;

    pthread_mutex_lock(&tsr_amx.lock);
    if (first)
        take_note(peer, &header);
    if (last)
        tsr_amx_push(&peer->arrived[message->label.lane], message);
    tsr_amx_review(peer);
    pthread_mutex_unlock(&tsr_amx.lock);
}
