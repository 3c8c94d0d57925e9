/* Messages from a peer. This runs under the transport's locks, so it only joins pieces, takes note
 * of headers, and queues. */
#include "oshmem/ext/am/private.h"

#include <inttypes.h>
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

static tsr_amx_header_t read_header(const tsr_am_t *piece, const tsr_am_origin_t *origin)
{
    tsr_amx_header_t header;
    tsr_am_read_header(piece, origin, &header, sizeof header);
    if (header.label.lane > TSR_AMX_STATUS)
        tsr_am_refuse(piece, origin, "lane %u", header.label.lane);
    if (header.label.account >= TSR_AMX_ACCOUNTS)
        tsr_am_refuse(piece, origin, "account %u", header.label.account);
    if (header.child_of > TSR_AMX_NO_ACCOUNT)
        tsr_am_refuse(piece, origin, "parent account %u", (unsigned)header.child_of);
    if (header.label.bytes > TSR_AMX_PAYLOAD_MAX)
        tsr_am_refuse(piece, origin, "a length of %" PRIu64 " bytes", header.label.bytes);
    return header;
}

static void take_note(const tsr_am_t *piece, const tsr_am_origin_t *origin, tsr_amx_peer_t *peer,
                      const tsr_amx_header_t *header)
{
    for (int lane = 0; lane < TSR_AMX_LANES; lane++)
        if (header->handled[lane] < peer->acknowledged[lane] ||
            header->handled[lane] > peer->sent[lane])
            tsr_am_refuse(piece, origin,
                          "an acknowledgement of %" PRIu64 ", outside %" PRIu64 " to %" PRIu64,
                          header->handled[lane], (uint64_t)peer->acknowledged[lane],
                          (uint64_t)peer->sent[lane]);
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

static void take_offer(const tsr_am_t *piece, const tsr_am_origin_t *origin, tsr_amx_peer_t *peer)
{
    tsr_symm_t rings = 0;
    if (piece->payload_bytes == sizeof rings)
        memcpy(&rings, piece->payload, sizeof rings);
    if (!tsr_amx_rings_accept(peer, rings))
        tsr_am_refuse(piece, origin, "rings at %#" PRIx64 ", which cannot be used", rings);
}

/* Nobody waits for some of these, so one may come as the library stops, or after. Its sender has
 * had a message from here, or sent one before, so the peer exists until then. */
static void receive_status(const tsr_am_t *piece, const tsr_am_origin_t *origin,
                           const tsr_amx_header_t *header)
{
    pthread_mutex_lock(&tsr_amx.lock);
    tsr_amx_peer_t *const peer = tsr_amx.peers ? tsr_amx.peers[origin->pe] : NULL;
    if (peer) {
        take_note(piece, origin, peer, header);
        if (piece->payload_bytes)
            take_offer(piece, origin, peer);
        tsr_amx_review(peer);
    }
    pthread_mutex_unlock(&tsr_amx.lock);
}

static void receive(const tsr_am_t *piece, const tsr_am_origin_t *origin)
{
    const bool first = piece->handler == TSR_AMX_FIRST;
    const tsr_amx_header_t header = first ? read_header(piece, origin) : (tsr_amx_header_t){0};
    if (header.label.lane == TSR_AMX_STATUS) {
        receive_status(piece, origin, &header);
        return;
    }

    if (!tsr_amx.peers)
        tsr_am_refuse(piece, origin, "a message after finalize");
    tsr_amx_peer_t *const peer = tsr_amx_peer(origin->pe);
    if (first && peer->partial)
        tsr_am_refuse(piece, origin, "a new message after %zu of the last one's %" PRIu64 " bytes",
                      peer->filled, peer->partial->label.bytes);
    const size_t due = first           ? header.label.bytes
                       : peer->partial ? peer->partial->label.bytes - peer->filled
                                       : 0;
    if (piece->payload_bytes > due || (!first && !peer->partial))
        tsr_am_refuse(piece, origin, "a piece of %zu bytes, where %zu are due",
                      piece->payload_bytes, due);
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
        take_note(piece, origin, peer, &header);
    if (last) {
        tsr_amx_push(&peer->arrived[message->label.lane], message);
        peer->partial = NULL;
    }
    tsr_amx_review(peer);
    pthread_mutex_unlock(&tsr_amx.lock);
}

void tsr_amx_listen(void)
{
    tsr_am_register_request(TSR_AMX_FIRST, "shmemx_am", receive);
    tsr_am_register_request(TSR_AMX_MORE, "shmemx_am data", receive);
}
