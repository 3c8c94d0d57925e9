/* Messages between a group's members, on active messages.
 *
 * A short message is sent at once and matched by group and sender, so a group needs no memory that
 * its members must first agree on, and pSync is never touched. For a long one the receiver sends a
 * short "ready" with a ticket. The sender puts the data if it can reach the buffer, and otherwise
 * sends it in pieces. */
#include "oshmem/core/group/group.h"
#include "oshmem/core/memory/segment.h"
#include "oshmem/core/rma/context.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    BUCKET_BITS = 8
};

_Static_assert(TSR_GROUP_EAGER <= TSR_AM_PAYLOAD_MIN, "a short message must fit one payload");

/* A short message's header. */
typedef struct envelope {
    tsr_group_key_t key;
    uint64_t is_ready;
} envelope_t;

/* A receive that waits for its message, or a message that waits for its receive. */
typedef struct slot {
    struct slot *next;
    envelope_t envelope;
    int from; /* a world PE */
    bool is_receive;
    void *data;
    size_t bytes;
    atomic_size_t missing;
} slot_t;

typedef struct ready {
    tsr_ticket_t ticket; /* its note is the address of the receive's slot */
    size_t bytes;
    tsr_symm_t place;
    uint64_t symmetric;
} ready_t;

/* The next `bytes` are in the payload, or without one have been put. */
typedef struct piece {
    tsr_ticket_t ticket;
    size_t bytes;
} piece_t;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static slot_t *buckets[1 << BUCKET_BITS]; /* oldest first */
static _Atomic uint64_t sends;

/* Under the lock. Takes out the oldest opposite of a slot, or returns NULL and where to add it. */
static slot_t *match(const envelope_t *envelope, int from, bool is_receive, slot_t ***end)
{
    slot_t **link = &buckets[tsr_key_hash(envelope->key, (uint64_t)from, BUCKET_BITS)];
    for (; *link; link = &(*link)->next) {
        slot_t *const slot = *link;
        if (slot->is_receive != is_receive && slot->from == from &&
            memcmp(&slot->envelope, envelope, sizeof *envelope) == 0) {
            *link = slot->next;
            return slot;
        }
    }
    *end = link;
    return NULL;
}

static void check_length(int peer, size_t theirs, size_t ours)
{
    if (theirs != ours)
        tsr_fatal(NULL,
                  "in a collective, PE %d has %zu bytes where this PE has %zu.\n"
                  "All members must make the same calls, in one order and with equal counts.",
                  peer, theirs, ours);
}

static void fill(slot_t *receive, const void *data, size_t bytes)
{
    check_length(receive->from, bytes, receive->bytes);
    if (bytes)
        memcpy(receive->data, data, bytes);
    atomic_store_explicit(&receive->missing, 0, memory_order_release);
}

/* The place is the peer's, but it is one that all PEs have: the heap, work memory, or static data
 * of the same executable. */
static void check_ready(const tsr_am_t *message, const tsr_am_origin_t *origin)
{
    ready_t ready;
    tsr_am_read_payload(message, origin, &ready, sizeof ready);
    if (ready.symmetric)
        tsr_am_place(message, origin, ready.place, ready.bytes, TSR_WRITE);
}

static void on_message(const tsr_am_t *message, const tsr_am_origin_t *origin)
{
    envelope_t envelope;
    slot_t **end;
    tsr_am_read_header(message, origin, &envelope, sizeof envelope);
    if (envelope.is_ready > 1)
        tsr_am_refuse(message, origin, "kind %" PRIu64, envelope.is_ready);
    if (envelope.is_ready)
        check_ready(message, origin);
    if (message->payload_bytes > TSR_GROUP_EAGER)
        tsr_am_refuse(message, origin, "%zu bytes, where a short message holds %d",
                      message->payload_bytes, TSR_GROUP_EAGER);
    pthread_mutex_lock(&lock);
    slot_t *const receive = match(&envelope, origin->pe, false, &end);
    if (!receive) {
        slot_t *const kept = tsr_malloc(sizeof *kept + message->payload_bytes);
        *kept = (slot_t){.envelope = envelope,
                         .from = origin->pe,
                         .data = kept + 1,
                         .bytes = message->payload_bytes};
        if (kept->bytes)
            memcpy(kept->data, message->payload, kept->bytes);
        *end = kept;
    }
    pthread_mutex_unlock(&lock);
    if (receive)
        fill(receive, message->payload, message->payload_bytes);
}

static void on_piece(const tsr_am_t *message, const tsr_am_origin_t *origin)
{
    piece_t piece;
    tsr_am_read_header(message, origin, &piece, sizeof piece);
    slot_t *const receive = *(slot_t **)tsr_ticket_claim(message, origin, piece.ticket);
    /* The ticket orders this after the piece before. */
    const size_t missing = atomic_load_explicit(&receive->missing, memory_order_relaxed);
    if (piece.bytes > missing || (message->payload_bytes && message->payload_bytes != piece.bytes))
        tsr_am_refuse(message, origin,
                      "a piece of %zu bytes with a payload of %zu, where %zu are due", piece.bytes,
                      message->payload_bytes, missing);
    tsr_copy((char *)receive->data + (receive->bytes - missing), message->payload,
             message->payload_bytes);
    atomic_store_explicit(&receive->missing, missing - piece.bytes, memory_order_release);
    if (piece.bytes == missing)
        tsr_ticket_end(piece.ticket);
    else
        tsr_ticket_keep(piece.ticket);
}

static void transmit(int pe, const tsr_am_t *message)
{
    if (pe == tsr_state.job.pe)
        tsr_am_deliver(message, &(tsr_am_origin_t){.pe = pe});
    else
        tsr_am_send(&tsr_default_context.routes, pe, message);
}

static void send_short(const tsr_group_t *group, int pe, bool is_ready, const void *data,
                       size_t bytes)
{
    const envelope_t envelope = {tsr_core_group(group)->key, is_ready};
    transmit(pe, &(tsr_am_t){TSR_AM_GROUP, false, &envelope, sizeof envelope, data, bytes});
}

static void post_short(slot_t *receive, const tsr_group_t *group, int pe, bool is_ready, void *data,
                       size_t bytes)
{
    slot_t **end;
    *receive = (slot_t){NULL, {tsr_core_group(group)->key, is_ready}, pe, true, data, bytes, 1};
    pthread_mutex_lock(&lock);
    slot_t *const kept = match(&receive->envelope, pe, true, &end);
    if (!kept)
        *end = receive;
    pthread_mutex_unlock(&lock);
    if (kept)
        fill(receive, kept->data, kept->bytes);
    free(kept);
}

/* Pairs with the releases in `fill` and `on_piece`. */
static void finish(slot_t *receive)
{
    for (tsr_wait_t wait = {0}; atomic_load_explicit(&receive->missing, memory_order_acquire);)
        tsr_wait_idle(&wait);
}

static void post(slot_t *receive, const tsr_group_t *group, int from, void *data, size_t bytes)
{
    const int pe = tsr_group_pe(group, from);
    if (bytes <= TSR_GROUP_EAGER) {
        post_short(receive, group, pe, false, data, bytes);
        return;
    }
    *receive = (slot_t){.data = data, .bytes = bytes, .missing = bytes};
    ready_t ready = {.ticket = tsr_ticket_issue(pe, TSR_AM_GROUP_DATA, &receive, sizeof(slot_t *)),
                     .bytes = bytes};
    ready.symmetric = tsr_symm_find(data, bytes, &ready.place) && tsr_same_program(pe);
    send_short(group, pe, true, &ready, sizeof ready);
}

static void send_long(const tsr_group_t *group, int pe, const char *data, size_t bytes)
{
    ready_t ready = {0};
    slot_t receive;
    post_short(&receive, group, pe, true, &ready, sizeof ready);
    finish(&receive);
    check_length(pe, ready.bytes, bytes);

    const tsr_spml_t *const spml = tsr_spml_of(pe);
    piece_t piece = {ready.ticket, bytes};
    tsr_am_t message = {TSR_AM_GROUP_DATA, false, &piece, sizeof piece, NULL, 0};
    if (ready.symmetric && (spml->put || tsr_symm_ptr(ready.place, pe))) {
        tsr_put(ready.place, data, bytes, pe);
        tsr_quiet();
        transmit(pe, &message);
        return;
    }
    for (size_t done = 0; done < bytes; done += piece.bytes) {
        piece.bytes = tsr_min(bytes - done, spml->max_payload);
        message.payload = data + done;
        message.payload_bytes = piece.bytes;
        transmit(pe, &message);
    }
}

void tsr_group_send(tsr_group_t *group, int to, const void *data, size_t bytes)
{
    atomic_fetch_add_explicit(&sends, 1, memory_order_relaxed);
    if (bytes <= TSR_GROUP_EAGER)
        send_short(group, tsr_group_pe(group, to), false, data, bytes);
    else
        send_long(group, tsr_group_pe(group, to), data, bytes);
}

void tsr_group_recv(tsr_group_t *group, int from, void *data, size_t bytes)
{
    slot_t receive;
    post(&receive, group, from, data, bytes);
    finish(&receive);
}

void tsr_group_sendrecv(tsr_group_t *group, int to, const void *out, size_t out_bytes, int from,
                        void *in, size_t in_bytes)
{
    slot_t receive;
    post(&receive, group, from, in, in_bytes);
    tsr_group_send(group, to, out, out_bytes);
    finish(&receive);
}

uint64_t tsr_group_sends(void)
{
    return atomic_load_explicit(&sends, memory_order_relaxed);
}

void tsr_group_messages_start(void)
{
    tsr_am_register_request(TSR_AM_GROUP, "collective", on_message);
    tsr_am_register_request(TSR_AM_GROUP_DATA, "collective data", on_piece);
}

/* Only a wrong program leaves any. */
void tsr_group_messages_stop(void)
{
    for (size_t i = 0; i < 1U << BUCKET_BITS; i++)
        while (buckets[i]) {
            slot_t *const slot = buckets[i];
            buckets[i] = slot->next;
            if (!slot->is_receive)
                free(slot);
        }
}
