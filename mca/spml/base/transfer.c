/* Puts and gets to memory that is not mapped here: by the transport's device if it has one, and
 * otherwise as active messages, with small strided blocks packed together. */
#include "mca/spml/base/private.h"

enum {
    PACK_BYTES = TSR_AM_PAYLOAD_MIN,
    PACK_BELOW = 2048,        /* a larger block is worth a message of its own */
    DEVICE_PACK_BLOCK = 256,  /* a device spends as long on an operation as a copy of this takes */
    DEVICE_PACK_COUNT = 8,    /* fewer blocks are not worth the target processor's time */
    SIGNAL_BY_MESSAGE = 4096, /* bytes whose copy costs less than a round trip */
    GET_WINDOW = 4u << 20,    /* bounds the replies that a context can have queued at its peers */
};

/* The payload is whole blocks. A contiguous put sends only `dest`. */
typedef struct put {
    tsr_symm_t dest;
    size_t block;
    size_t stride;
} put_t;

/* The reply has the ticket, and the blocks packed. */
typedef struct get {
    tsr_ticket_t ticket;
    tsr_symm_t source;
    size_t block;
    size_t count;
    size_t stride;
} get_t;

/* The note of a get's ticket. */
typedef struct pending {
    char *dest;
    size_t block;
    size_t count;
    ptrdiff_t stride;
    atomic_size_t *requested;
    atomic_size_t *missing; /* of a blocking get */
} pending_t;

_Static_assert(sizeof(pending_t) <= TSR_TICKET_NOTE_MAX, "a get must fit a note");

/* From the start of the first block to the end of the last. Blocks do not overlap, so their sum is
 * no more than this, and cannot overflow. */
static size_t extent_of(const tsr_am_t *message, const tsr_am_origin_t *origin, size_t block,
                        size_t count, size_t stride)
{
    size_t extent;
    if (TSR_UNLIKELY(block == 0 || count == 0 || stride < block ||
                     __builtin_mul_overflow(count - 1, stride, &extent) ||
                     __builtin_add_overflow(extent, block, &extent)))
        tsr_am_refuse(message, origin, "%zu blocks of %zu bytes with a stride of %zu", count, block,
                      stride);
    return extent;
}

static void on_put(const tsr_am_t *message, const tsr_am_origin_t *origin)
{
    const size_t bytes = message->payload_bytes;
    put_t put;
    /* Stands in for the sender's fences: pairs with the acquire in this PE's wait or test. */
    atomic_thread_fence(memory_order_release);
    if (message->header_bytes == sizeof put.dest) {
        tsr_am_read_header(message, origin, &put.dest, sizeof put.dest);
        tsr_copy(tsr_am_place(message, origin, put.dest, bytes, TSR_WRITE), message->payload,
                 bytes);
        return;
    }
    tsr_am_read_header(message, origin, &put, sizeof put);
    if (put.block == 0 || bytes % put.block != 0)
        tsr_am_refuse(message, origin, "%zu bytes in blocks of %zu", bytes, put.block);
    const tsr_strides_t unpack = {put.block, bytes / put.block, (ptrdiff_t)put.stride,
                                  (ptrdiff_t)put.block};
    const size_t extent = extent_of(message, origin, put.block, unpack.count, put.stride);
    tsr_copy_strided(tsr_am_place(message, origin, put.dest, extent, TSR_WRITE), message->payload,
                     &unpack);
}

static void on_get(const tsr_am_t *message, const tsr_am_origin_t *origin)
{
    char packed[PACK_BYTES];
    get_t get;
    tsr_am_read_header(message, origin, &get, sizeof get);
    const size_t extent = extent_of(message, origin, get.block, get.count, get.stride);
    const void *source = tsr_am_place(message, origin, get.source, extent, TSR_READ);
    const size_t bytes = get.block * get.count;
    const size_t most = get.count > 1 ? sizeof packed : origin->spml->max_payload;
    if (TSR_UNLIKELY(bytes > most))
        tsr_am_refuse(message, origin, "%zu bytes, where a reply holds %zu", bytes, most);
    /* A word that others are changing is read in one piece. */
    if (get.count > 1 || bytes <= sizeof(uint64_t)) {
        const tsr_strides_t pack = {get.block, get.count, (ptrdiff_t)get.block,
                                    (ptrdiff_t)get.stride};
        tsr_copy_strided(packed, source, &pack);
        source = packed;
    }
    origin->spml->reply(
        origin, &(tsr_am_t){TSR_AM_GOT, false, &get.ticket, sizeof get.ticket, source, bytes});
    tsr_got();
}

static void on_got(const tsr_am_t *message, const tsr_am_origin_t *origin)
{
    tsr_ticket_t ticket;
    tsr_am_read_header(message, origin, &ticket, sizeof ticket);
    const pending_t get = *(const pending_t *)tsr_ticket_claim(message, origin, ticket);
    tsr_ticket_end(ticket);
    const size_t bytes = get.block * get.count;
    if (TSR_UNLIKELY(message->payload_bytes != bytes))
        tsr_am_refuse(message, origin, "%zu bytes for a get of %zu", message->payload_bytes, bytes);
    const tsr_strides_t unpack = {get.block, get.count, get.stride, (ptrdiff_t)get.block};
    tsr_copy_strided(get.dest, message->payload, &unpack);
    atomic_fetch_sub_explicit(get.requested, bytes, memory_order_release);
    if (get.missing)
        atomic_fetch_sub_explicit(get.missing, bytes, memory_order_release);
}

void tsr_spml_register_transfers(void)
{
    tsr_am_register_request(TSR_AM_PUT, "put", on_put);
    tsr_am_register_request(TSR_AM_GET, "get", on_get);
    tsr_am_register_reply(TSR_AM_GOT, "get reply", on_got);
}

static bool by_device(tsr_symm_t place, int pe)
{
    return tsr_spml_of(pe)->put && !tsr_spml_base.segments[tsr_symm_segment(place)].read_only;
}

static bool packs(tsr_symm_t place, const tsr_strides_t *strides, int pe)
{
    if (by_device(place, pe))
        return strides->block <= DEVICE_PACK_BLOCK && strides->count >= DEVICE_PACK_COUNT;
    return strides->block < PACK_BELOW;
}

static void put_by_message(tsr_ctx_t *ctx, tsr_symm_t dest, const void *source, size_t bytes,
                           int pe)
{
    tsr_am_request(ctx, pe, &(tsr_am_t){TSR_AM_PUT, true, &dest, sizeof dest, source, bytes});
}

void tsr_spml_put(tsr_ctx_t *ctx, tsr_symm_t dest, const void *source, size_t bytes, int pe,
                  bool nbi)
{
    const tsr_spml_t *const spml = tsr_spml_of(pe);
    if (spml->put) {
        const int transport = tsr_spml_base.owner[pe];
        spml->put(tsr_ctx_transport(ctx, transport), dest, source, bytes, pe, nbi);
        tsr_ctx_touch(ctx, transport);
        return;
    }
    for (size_t done = 0; done < bytes; done += spml->max_payload)
        put_by_message(ctx, dest + done, (const char *)source + done,
                       tsr_min(bytes - done, spml->max_payload), pe);
}

/* The signal also follows the context's earlier puts to that PE, as programs may have come to rely
 * on. A signal that goes by message does so behind a short payload, in one packet. */
bool tsr_spml_put_signal(tsr_ctx_t *ctx, tsr_symm_t dest, const void *source, size_t bytes,
                         const struct tsr_amo *signal, int pe, bool nbi)
{
    const tsr_spml_t *const spml = tsr_spml_of(pe);
    const bool by_processor = !tsr_spml_base.device_atomics;
    const bool follows =
        spml->put && spml->signal && (by_processor || !(ctx->dirty & TSR_DIRTY_MARKS));
    if (follows && by_processor && bytes <= SIGNAL_BY_MESSAGE) {
        const tsr_am_t payload = {TSR_AM_PUT, true, &dest, sizeof dest, source, bytes};
        tsr_am_send(ctx, pe, &payload);
    } else {
        tsr_spml_put(ctx, dest, source, bytes, pe, nbi);
    }
    if (!follows)
        return false;
    const int transport = tsr_spml_base.owner[pe];
    tsr_ctx_touch(ctx, transport);
    return spml->signal(tsr_ctx_transport(ctx, transport), signal, by_processor, pe, nbi);
}

void tsr_spml_put_strided(tsr_ctx_t *ctx, tsr_symm_t dest, const void *source,
                          const tsr_strides_t *strides, int pe)
{
    const size_t block = strides->block;
    const bool packing = packs(dest, strides, pe);
    const size_t step = packing ? PACK_BYTES / block : 1;
    for (size_t i = 0; i < strides->count; i += step) {
        const put_t put = {dest + i * (size_t)strides->dest_stride, block,
                           (size_t)strides->dest_stride};
        const char *const from = (const char *)source + (ptrdiff_t)i * strides->source_stride;
        if (!packing) {
            tsr_spml_put(ctx, put.dest, from, block, pe, false);
            continue;
        }
        char packed[PACK_BYTES];
        const tsr_strides_t pack = {block, tsr_min(step, strides->count - i), (ptrdiff_t)block,
                                    strides->source_stride};
        const tsr_am_t message = {TSR_AM_PUT, true, &put, sizeof put, packed, block * pack.count};
        tsr_copy_strided(packed, from, &pack);
        tsr_am_request(ctx, pe, &message);
    }
}

static void request(tsr_ctx_t *ctx, const pending_t *pending, tsr_symm_t source, size_t stride,
                    int pe)
{
    for (tsr_wait_t wait = {0};
         atomic_load_explicit(pending->requested, memory_order_relaxed) > GET_WINDOW;)
        tsr_wait_step(&wait);
    atomic_fetch_add_explicit(pending->requested, pending->block * pending->count,
                              memory_order_relaxed);

    const get_t get = {tsr_ticket_issue(pe, TSR_AM_GOT, pending, sizeof *pending), source,
                       pending->block, pending->count, stride};
    /* Lazy even when blocking: the wait that follows sends all the pieces together. */
    const tsr_am_t message = {TSR_AM_GET, true, &get, sizeof get, NULL, 0};
    if (pending->missing)
        tsr_am_send(ctx, pe, &message);
    else
        tsr_am_request(ctx, pe, &message);
}

static void get_by_messages(tsr_ctx_t *ctx, char *dest, tsr_symm_t source,
                            const tsr_strides_t *strides, int pe, bool nbi)
{
    const size_t block = strides->block;
    const size_t stride = (size_t)strides->source_stride;
    const size_t step = block < PACK_BELOW ? PACK_BYTES / block : 1;
    const size_t most = tsr_spml_of(pe)->max_payload;
    atomic_size_t missing = block * strides->count;
    for (size_t i = 0; i < strides->count; i += step)
        for (size_t done = 0; done < block; done += most) {
            const pending_t pending = {.dest = dest + (ptrdiff_t)i * strides->dest_stride + done,
                                       .block = tsr_min(block - done, most),
                                       .count = tsr_min(step, strides->count - i),
                                       .stride = strides->dest_stride,
                                       .requested = &tsr_ctx_routes(ctx)->requested,
                                       .missing = nbi ? NULL : &missing};
            request(ctx, &pending, source + i * stride + done, stride, pe);
        }
    /* Pairs with on_got. */
    for (tsr_wait_t wait = {0}; !nbi && atomic_load_explicit(&missing, memory_order_acquire);)
        tsr_wait_step(&wait);
}

void tsr_spml_get(tsr_ctx_t *ctx, void *dest, tsr_symm_t source, size_t bytes, int pe, bool nbi)
{
    if (!by_device(source, pe)) {
        const tsr_strides_t whole = {bytes, 1, (ptrdiff_t)bytes, (ptrdiff_t)bytes};
        get_by_messages(ctx, dest, source, &whole, pe, nbi);
        return;
    }
    const int transport = tsr_spml_base.owner[pe];
    tsr_spml_of(pe)->get(tsr_ctx_transport(ctx, transport), dest, source, bytes, pe, nbi);
    if (nbi)
        tsr_ctx_touch(ctx, transport);
}

void tsr_spml_get_strided(tsr_ctx_t *ctx, void *dest, tsr_symm_t source,
                          const tsr_strides_t *strides, int pe)
{
    if (!by_device(source, pe) || packs(source, strides, pe)) {
        get_by_messages(ctx, dest, source, strides, pe, false);
        return;
    }
    for (size_t i = 0; i < strides->count; i++)
        tsr_spml_get(ctx, (char *)dest + (ptrdiff_t)i * strides->dest_stride,
                     source + i * (size_t)strides->source_stride, strides->block, pe, true);
    tsr_spml_quiet_pes(ctx, &pe, 1);
}
