/* When rings are used. A reader lends a peer one for each lane, and opens them, when its program
 * has taken a few short messages from that peer. It closes them when the program stops: the
 * transport, which can wake a thread, then has the messages again. */
#include "opal/progress/wait.h"
#include "opal/util/clock.h"
#include "oshmem/ext/am/private.h"

#include <dlfcn.h>
#include <inttypes.h>

enum {
    OPEN_AFTER = 8,        /* short messages by transport */
    ROOM_PATIENCE = 50000, /* nanoseconds */
    RING_MIN = 2048,
    RING_MAX = 16384,
    LANE_BUDGET = 128 * RING_MIN /* for the rings from all of a node's PEs */
};

_Static_assert(RING_MIN >= sizeof(tsr_amx_ring_t) +
                               sizeof(tsr_amx_slot_t) * (TSR_AMX_SLOTS_MAX + TSR_AMX_READ_BATCH),
               "a message fits beside the slots that have not been given back");

/* The same on all PEs of a node. */
static size_t ring_bytes(void)
{
    const size_t share = LANE_BUDGET / (size_t)tsr_state.job.local_count / RING_MIN * RING_MIN;
    return tsr_min(tsr_max(share, RING_MIN), RING_MAX);
}

static void init_ends(tsr_amx_end_t *ends, char *memory)
{
    for (size_t lane = 0; lane < TSR_AMX_LANES; lane++)
        tsr_amx_end_init(&ends[lane], memory + lane * ring_bytes(), ring_bytes());
}

/* The writer's side. */

bool tsr_amx_rings_accept(tsr_amx_peer_t *peer, tsr_symm_t place)
{
    const size_t offset = tsr_symm_offset(place);
    if (!peer->mapped || peer->out[TSR_AMX_REQUEST].ring ||
        tsr_symm_segment(place) != TSR_SEGMENT_WORK || offset % alignof(tsr_amx_ring_t) ||
        !tsr_segment_holds(&tsr_state.segments[TSR_SEGMENT_WORK], offset,
                           TSR_AMX_LANES * ring_bytes()))
        return false;
    init_ends(peer->out, tsr_symm_ptr(place, peer->pe));
    return true;
}

/* A reader that keeps up is worth waiting for, since the transport would slow it down. One that
 * does not may be stuck until this program goes on, so the wait is short, and is not repeated. */
bool tsr_amx_rings_request(tsr_amx_peer_t *peer, int id, const void *payload, size_t bytes)
{
    if (++tsr_amx_thread.requests > TSR_AMX_REQUESTS_A_LOOK) {
        tsr_amx_thread.requests = 0;
        tsr_amx_look();
    }
    tsr_amx_end_t *const end = &peer->out[TSR_AMX_REQUEST];
    uint64_t deadline = 0;
    for (tsr_wait_t wait = {0};; tsr_wait_idle(&wait)) {
        const tsr_amx_outcome_t outcome =
            tsr_amx_ring_write(end, &peer->issued, id, TSR_AMX_OWN, payload, bytes);
        if (outcome == TSR_AMX_WRITTEN) {
            tsr_wake(peer->pe);
            return true;
        }
        if (outcome == TSR_AMX_REFUSED || tsr_amx_thread.mutexes || peer->stuck_at == end->count)
            return false;
        const uint64_t now = tsr_now();
        if (!deadline)
            deadline = now + ROOM_PATIENCE;
        if (now >= deadline)
            peer->stuck_at = end->count;
    }
}

bool tsr_amx_rings_reply(const tsr_amx_call_t *call, int id, const void *payload, size_t bytes)
{
    tsr_amx_peer_t *const peer = call->peer;
    const tsr_amx_outcome_t outcome =
        tsr_amx_ring_write(&peer->out[TSR_AMX_REPLY], &peer->sent[TSR_AMX_REPLY], id,
                           call->label.account, payload, bytes);
    tsr_wake(peer->pe);
    return outcome == TSR_AMX_WRITTEN;
}

/* The reader's side. */

static bool lend(tsr_amx_peer_t *peer)
{
    /* ThreadSanitizer sees the library's locks but not its atomics, so it would take handlers that
     * run from a ring to race with each other. */
    if (dlsym(RTLD_DEFAULT, "__tsan_init"))
        return false;
    char *const memory = tsr_work_alloc(TSR_AMX_LANES * ring_bytes());
    tsr_symm_t place;
    if (!memory || !tsr_symm_find(memory, 1, &place))
        return false;
    init_ends(peer->in, memory);
    tsr_amx_send_offer(peer, place);
    return true;
}

bool tsr_amx_rings_wanted(tsr_amx_peer_t *peer)
{
    if (peer->short_messages < OPEN_AFTER || tsr_amx.congested)
        return false;
    peer->short_messages = 0;
    return true;
}

void tsr_amx_rings_open(tsr_amx_peer_t *peer)
{
    if (!peer->in[TSR_AMX_REQUEST].ring && !lend(peer))
        return;
    if (!peer->watched) {
        tsr_amx.watched[tsr_amx.watched_count] = peer;
        tsr_amx.watched_count++;
    }
    peer->watched = peer->used = true;
    for (int lane = 0; lane < TSR_AMX_LANES; lane++)
        tsr_amx_ring_open(&peer->in[lane]);
}

/* At most a lap, so that a flood cannot keep a waiter from its own condition. */
TSR_INLINE bool drain_lane(tsr_amx_peer_t *peer, int lane)
{
    tsr_amx_end_t *const end = &peer->in[lane];
    size_t taken = 0;
    for (const tsr_amx_slot_t *slot; taken < end->capacity && (slot = tsr_amx_ring_peek(end));
         taken++) {
        if (slot->after > peer->ran[lane] ||
            (lane == TSR_AMX_REQUEST && !tsr_amx_has_credit(peer, TSR_AMX_REPLY)))
            break;
        const tsr_amx_label_t label = {slot->bytes, slot->id, (uint16_t)lane, slot->account};
        if (TSR_UNLIKELY(label.bytes > TSR_AMX_SHORT))
            tsr_fatal("shmemx_am",
                      "a ring from PE %d holds a length of %" PRIu64 " bytes.\n"
                      "Look for a stray store on either PE.",
                      peer->pe, label.bytes);
        /* The sender hears of congestion only by the transport. */
        if (lane == TSR_AMX_REQUEST && TSR_UNLIKELY(tsr_amx.congested))
            tsr_amx_ring_close(end);
        alignas(max_align_t) char payload[TSR_AMX_COPY_BYTES];
        tsr_amx_ring_read(end, payload, label.bytes);
        tsr_amx_call(peer, label, payload);
    }
    return taken != 0;
}

bool tsr_amx_rings_drain(tsr_amx_peer_t *peer)
{
    const bool replies = drain_lane(peer, TSR_AMX_REPLY);
    const bool any = drain_lane(peer, TSR_AMX_REQUEST) || replies;
    if (any) {
        peer->used |= !tsr_amx_thread.excluded;
        tsr_wake(tsr_state.job.pe);
    }
    return any;
}

void tsr_amx_rings_retire(void)
{
    for (int i = tsr_amx.watched_count - 1; i >= 0; i--) {
        tsr_amx_peer_t *const peer = tsr_amx.watched[i];
        if (peer->used) {
            peer->used = false;
            continue;
        }
        const bool requests_closed = tsr_amx_ring_close(&peer->in[TSR_AMX_REQUEST]);
        const bool closed = tsr_amx_ring_close(&peer->in[TSR_AMX_REPLY]) && requests_closed;
        tsr_amx_rings_drain(peer);
        if (closed && !tsr_amx_has_mail(peer)) {
            peer->watched = false;
            tsr_amx.watched[i] = tsr_amx.watched[--tsr_amx.watched_count];
        }
    }
}
