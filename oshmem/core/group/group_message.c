/* Messages between a group's members, on active messages.
 *
 * A short message is sent at once and matched by group and sender, so a group needs no memory that
 * its members must first agree on, and pSync is never touched. For a long one the receiver sends a
 * short "ready" that says where the data goes, and the sender writes it there. */
#include "oshmem/core/group/group.h"
#include "oshmem/core/memory/segment.h"
#include "oshmem/core/rma/context.h"

#include <stdlib.h>

enum {
    BUCKET_BITS = 8
};

_Static_assert(TSR_GROUP_EAGER <= TSR_AM_PAYLOAD_MIN, "a short message must fit one payload");

typedef struct envelope {
    tsr_group_key_t key;
    uint32_t from; /* a world PE */
    uint32_t is_ready;
} envelope_t;

/* A receive that waits for its message, or a message that waits for its receive. */
typedef struct slot {
    struct slot *next;
    envelope_t envelope;
    bool is_receive;
    void *data;
    size_t bytes;
    atomic_size_t missing;
} slot_t;

typedef struct ready {
    slot_t *receive;
    size_t bytes;
    tsr_symm_t place;
    bool symmetric;
} ready_t;

/* `bytes` are in the payload, or have been put. */
typedef struct piece {
    slot_t *receive;
    size_t offset;
    size_t bytes;
} piece_t;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static slot_t *buckets[1 << BUCKET_BITS]; /* oldest first */
static _Atomic uint64_t sends;

/* Under the lock. Takes out the oldest opposite of a slot, or returns NULL and where to add it. */
static slot_t *match(const envelope_t *envelope, bool is_receive, slot_t ***end)
{
    slot_t **link = &buckets[tsr_key_hash(envelope->key, envelope->from, BUCKET_BITS)];
    for (; *link; link = &(*link)->next) {
        slot_t *const slot = *link;
        if (slot->is_receive != is_receive &&
            memcmp(&slot->envelope, envelope, sizeof *envelope) == 0) {
            *link = slot->next;
            return slot;
        }
    }
    *end = link;
    return NULL;
}

static void check_length(uint32_t peer, size_t theirs, size_t ours)
{
    if (theirs != ours)
        tsr_fatal(NULL,
                  "in a collective, PE %u has %zu bytes where this PE has %zu.\n"
                  "All members must make the same calls, in one order and with equal counts.",
                  peer, theirs, ours);
}

static void fill(slot_t *receive, const void *data, size_t bytes)
{
    check_length(receive->envelope.from, bytes, receive->bytes);
    if (bytes)
        memcpy(receive->data, data, bytes);
    atomic_store_explicit(&receive->missing, 0, memory_order_release);
}

static void on_message(const tsr_am_t *message, const tsr_am_origin_t *origin)
{
    (void)origin;
    envelope_t envelope;
    slot_t **end;
    memcpy(&envelope, message->header, sizeof envelope);
    pthread_mutex_lock(&lock);
    slot_t *const receive = match(&envelope, false, &end);
    if (!receive) {
        slot_t *const kept = tsr_malloc(sizeof *kept + message->payload_bytes);
        *kept = (slot_t){.envelope = envelope, .data = kept + 1, .bytes = message->payload_bytes};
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
    (void)origin;
    piece_t piece;
    memcpy(&piece, message->header, sizeof piece);
    tsr_copy((char *)piece.receive->data + piece.offset, message->payload, message->payload_bytes);
    atomic_fetch_sub_explicit(&piece.receive->missing, piece.bytes, memory_order_release);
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
    const envelope_t envelope = {tsr_core_group(group)->key, (uint32_t)tsr_state.job.pe, is_ready};
    transmit(pe, &(tsr_am_t){TSR_AM_GROUP, false, &envelope, sizeof envelope, data, bytes});
}

static void post_short(slot_t *receive, const tsr_group_t *group, int pe, bool is_ready, void *data,
                       size_t bytes)
{
    slot_t **end;
    *receive =
        (slot_t){NULL, {tsr_core_group(group)->key, (uint32_t)pe, is_ready}, true, data, bytes, 1};
    pthread_mutex_lock(&lock);
    slot_t *const kept = match(&receive->envelope, true, &end);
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
    ready_t ready;
    memset(&ready, 0, sizeof ready);
    ready.receive = receive;
    ready.bytes = bytes;
    ready.symmetric = tsr_symm_find(data, bytes, &ready.place) && tsr_same_program(pe);
    send_short(group, pe, true, &ready, sizeof ready);
}

static void send_long(const tsr_group_t *group, int pe, const char *data, size_t bytes)
{
    ready_t ready = {0};
    slot_t receive;
    post_short(&receive, group, pe, true, &ready, sizeof ready);
    finish(&receive);
    check_length((uint32_t)pe, ready.bytes, bytes);

    const tsr_spml_t *const spml = tsr_spml_of(pe);
    piece_t piece = {ready.receive, 0, bytes};
    tsr_am_t message = {TSR_AM_GROUP_DATA, false, &piece, sizeof piece, NULL, 0};
    if (ready.symmetric && (spml->put || tsr_symm_ptr(ready.place, pe))) {
        tsr_put(ready.place, data, bytes, pe);
        tsr_quiet();
        transmit(pe, &message);
        return;
    }
    for (; piece.offset < bytes; piece.offset += piece.bytes) {
        piece.bytes = tsr_min(bytes - piece.offset, spml->max_payload);
        message.payload = data + piece.offset;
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
    tsr_am_register(TSR_AM_GROUP, on_message);
    tsr_am_register(TSR_AM_GROUP_DATA, on_piece);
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
