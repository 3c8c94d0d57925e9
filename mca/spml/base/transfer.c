/* Puts and gets to memory that is not mapped here: by the transport's device if it has one, and
 * otherwise as active messages, with small strided blocks packed together. */
#include "mca/spml/base/private.h"

enum {
    PACK_BYTES = TSR_AM_PAYLOAD_MIN,
    PACK_BELOW = 2048,     /* a larger block is worth a message of its own */
    GET_WINDOW = 4u << 20, /* bounds the replies that a context can have queued at its peers */
};

/* The payload is whole blocks. A contiguous put sends only `dest`. */
typedef struct put {
    tsr_symm_t dest;
    size_t block;
    ptrdiff_t stride;
} put_t;

/* The reply carries this back, with the blocks packed. */
typedef struct get {
    tsr_symm_t source;
    char *dest;
    tsr_strides_t strides;
    atomic_size_t *requested;
    atomic_size_t *missing; /* of a blocking get */
} get_t;

_Static_assert(sizeof(get_t) <= TSR_AM_HEADER_MAX, "a get must fit a header");

static char *own_copy(tsr_symm_t place)
{
    return tsr_spml_base.segments[tsr_symm_segment(place)].base + tsr_symm_offset(place);
}

static void on_put(const tsr_am_t *message, const tsr_am_origin_t *origin)
{
    (void)origin;
    put_t put;
    /* Stands in for the sender's fences: pairs with the acquire in this PE's wait or test. */
    atomic_thread_fence(memory_order_release);
    if (message->header_bytes == sizeof put.dest) {
        memcpy(&put.dest, message->header, sizeof put.dest);
        tsr_copy(own_copy(put.dest), message->payload, message->payload_bytes);
        return;
    }
    memcpy(&put, message->header, sizeof put);
    const tsr_strides_t unpack = {put.block, message->payload_bytes / put.block, put.stride,
                                  (ptrdiff_t)put.block};
    tsr_copy_strided(own_copy(put.dest), message->payload, &unpack);
}

static void on_get(const tsr_am_t *message, const tsr_am_origin_t *origin)
{
    char packed[PACK_BYTES];
    get_t get;
    memcpy(&get, message->header, sizeof get);
    const size_t bytes = get.strides.block * get.strides.count;
    tsr_am_t reply = {TSR_AM_GOT, false, &get, sizeof get, own_copy(get.source), bytes};
    /* A word that others are changing is read in one piece. */
    if (get.strides.count > 1 || bytes <= sizeof(uint64_t)) {
        tsr_strides_t pack = get.strides;
        pack.dest_stride = (ptrdiff_t)pack.block;
        tsr_copy_strided(packed, reply.payload, &pack);
        reply.payload = packed;
    }
    origin->spml->reply(origin, &reply);
    tsr_got();
}

static void on_got(const tsr_am_t *message, const tsr_am_origin_t *origin)
{
    (void)origin;
    get_t get;
    memcpy(&get, message->header, sizeof get);
    get.strides.source_stride = (ptrdiff_t)get.strides.block;
    tsr_copy_strided(get.dest, message->payload, &get.strides);
    atomic_fetch_sub_explicit(get.requested, message->payload_bytes, memory_order_relaxed);
    if (get.missing)
        atomic_fetch_sub_explicit(get.missing, message->payload_bytes, memory_order_release);
}

void tsr_spml_register_transfers(void)
{
    tsr_am_register(TSR_AM_PUT, on_put);
    tsr_am_register(TSR_AM_GET, on_get);
    tsr_am_register(TSR_AM_GOT, on_got);
}

static bool by_device(tsr_symm_t place, int pe)
{
    return tsr_spml_of(pe)->put && !tsr_spml_base.segments[tsr_symm_segment(place)].read_only;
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
    for (size_t done = 0; done < bytes; done += spml->max_payload) {
        const tsr_symm_t place = dest + done;
        const tsr_am_t message = {TSR_AM_PUT,
                                  true,
                                  &place,
                                  sizeof place,
                                  (const char *)source + done,
                                  tsr_min(bytes - done, spml->max_payload)};
        tsr_am_request(ctx, pe, &message);
    }
}

void tsr_spml_put_strided(tsr_ctx_t *ctx, tsr_symm_t dest, const void *source,
                          const tsr_strides_t *strides, int pe)
{
    const size_t block = strides->block;
    const bool packing = !by_device(dest, pe) && block < PACK_BELOW;
    const size_t step = packing ? PACK_BYTES / block : 1;
    for (size_t i = 0; i < strides->count; i += step) {
        const put_t put = {dest + i * (size_t)strides->dest_stride, block, strides->dest_stride};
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

static void request(tsr_ctx_t *ctx, get_t *get, int pe)
{
    const size_t bytes = get->strides.block * get->strides.count;
    get->requested = &tsr_ctx_routes(ctx)->requested;
    for (tsr_wait_t wait = {0};
         atomic_load_explicit(get->requested, memory_order_relaxed) > GET_WINDOW;)
        tsr_wait_step(&wait);
    atomic_fetch_add_explicit(get->requested, bytes, memory_order_relaxed);

    /* Lazy even when blocking: the wait that follows sends all the pieces together. */
    const tsr_am_t message = {TSR_AM_GET, true, get, sizeof *get, NULL, 0};
    if (get->missing)
        tsr_am_send(ctx, pe, &message);
    else
        tsr_am_request(ctx, pe, &message);
}

static void get_by_messages(tsr_ctx_t *ctx, char *dest, tsr_symm_t source,
                            const tsr_strides_t *strides, int pe, bool nbi)
{
    const size_t block = strides->block;
    const size_t step = block < PACK_BELOW ? PACK_BYTES / block : 1;
    const size_t most = tsr_spml_of(pe)->max_payload;
    atomic_size_t missing = block * strides->count;
    for (size_t i = 0; i < strides->count; i += step)
        for (size_t done = 0; done < block; done += most) {
            get_t get = {.source = source + i * (size_t)strides->source_stride + done,
                         .dest = dest + (ptrdiff_t)i * strides->dest_stride + done,
                         .strides = *strides,
                         .missing = nbi ? NULL : &missing};
            get.strides.block = tsr_min(block - done, most);
            get.strides.count = tsr_min(step, strides->count - i);
            request(ctx, &get, pe);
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
    if (!by_device(source, pe)) {
        get_by_messages(ctx, dest, source, strides, pe, false);
        return;
    }
    for (size_t i = 0; i < strides->count; i++)
        tsr_spml_get(ctx, (char *)dest + (ptrdiff_t)i * strides->dest_stride,
                     source + i * (size_t)strides->source_stride, strides->block, pe, true);
    tsr_spml_quiet(ctx);
}
