/* Registers memory with the device, and fetches the keys to peers' memory.
 *
 * A device pins what is registered, and the heap is a large reservation. So segments are cut into
 * chunks that double in size, and a PE registers one when a peer first asks for its key. */
#include "private.h"

#include <stdlib.h>
#include <string.h>

enum {
    SMALLEST_BITS = 22,
    LARGEST_BITS = 30,
    GROWING = LARGEST_BITS - SMALLEST_BITS
};

typedef struct region {
    struct region *next;
    int segment;
    size_t chunk;
    ucp_mem_h handle;
    void *packed;
    size_t packed_bytes;
} region_t;

/* The answer carries it back, with the packed key as payload. */
typedef struct question {
    size_t segment;
    size_t chunk;
    uint64_t address;
    atomic_bool *answered;
} question_t;

static region_t *regions; /* under worker 0's lock */

static size_t chunk_of(size_t offset)
{
    if (offset >> LARGEST_BITS)
        return GROWING + (offset >> LARGEST_BITS);
    return offset >> SMALLEST_BITS ? (size_t)(64 - __builtin_clzll(offset >> SMALLEST_BITS)) : 0;
}

static size_t chunk_start(size_t chunk)
{
    if (chunk > GROWING)
        return (chunk - GROWING) << LARGEST_BITS;
    return chunk ? (size_t)1 << (SMALLEST_BITS + chunk - 1) : 0;
}

static size_t chunk_count(int segment)
{
    return chunk_of(tsr_segment(segment)->size - 1) + 1;
}

static const region_t *register_chunk(int segment, size_t chunk)
{
    for (const region_t *region = regions; region; region = region->next)
        if (region->segment == segment && region->chunk == chunk)
            return region;

    const size_t start = chunk_start(chunk);
    const ucp_mem_map_params_t params = {
        .field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH,
        .address = tsr_segment(segment)->base + start,
        .length = tsr_min(chunk_start(chunk + 1), tsr_segment(segment)->size) - start};
    region_t *const region = tsr_malloc(sizeof *region);
    *region = (region_t){.next = regions, .segment = segment, .chunk = chunk};
    const ucs_status_t status = ucp_mem_map(tsr_ucx.context, &params, &region->handle);
    if (status != UCS_OK)
        tsr_fatal("spml/ucx",
                  "cannot register %zu bytes of symmetric memory: %s.\n"
                  "Raise `ulimit -l`, or use --mca spml_ucx_rma messages.",
                  params.length, ucs_status_string(status));
    tsr_ucx_require(
        ucp_rkey_pack(tsr_ucx.context, region->handle, &region->packed, &region->packed_bytes),
        "pack a memory key");
    if (tsr_verbosity("spml") >= 20)
        tsr_note("spml/ucx", "registered %zu bytes of segment %d.", params.length, segment);
    return regions = region;
}

static void on_question(const tsr_am_t *message, const tsr_am_origin_t *origin)
{
    question_t question;
    memcpy(&question, message->header, sizeof question);
    const region_t *const region = register_chunk((int)question.segment, question.chunk);
    question.address = (uintptr_t)tsr_segment(region->segment)->base;
    tsr_ucx_reply(origin, &(tsr_am_t){TSR_UCX_KEY, false, &question, sizeof question,
                                      region->packed, region->packed_bytes});
}

static void on_answer(const tsr_am_t *message, const tsr_am_origin_t *origin)
{
    const tsr_ucx_link_t *const link = origin->token;
    question_t answer;
    memcpy(&answer, message->header, sizeof answer);
    tsr_ucx_key_t *const key = &link->keys[answer.segment][answer.chunk];
    if (!key->rkey)
        tsr_ucx_require(ucp_ep_rkey_unpack(link->endpoint, message->payload, &key->rkey),
                        "unpack a memory key");
    key->address = answer.address;
    *answer.answered = true;
}

tsr_ucx_key_t tsr_ucx_locate(tsr_ucx_link_t *link, tsr_symm_t place, size_t *bytes)
{
    const int segment = tsr_symm_segment(place);
    const size_t offset = tsr_symm_offset(place);
    const size_t chunk = chunk_of(offset);
    if (!link->keys[segment])
        link->keys[segment] = tsr_calloc(chunk_count(segment), sizeof(tsr_ucx_key_t));
    const tsr_ucx_key_t *const key = &link->keys[segment][chunk];

    /* On a broken link no answer comes, and the job is about to end. */
    if (TSR_UNLIKELY(!key->rkey || link->broken)) {
        atomic_bool answered = false;
        const question_t question = {(size_t)segment, chunk, 0, &answered};
        tsr_ucx_send_now(
            link, &(tsr_am_t){TSR_UCX_KEY_WANTED, false, &question, sizeof question, NULL, 0});
        tsr_ucx_leave(link->worker);
        for (tsr_wait_t wait = {0}; !atomic_load(&answered);)
            tsr_wait_step(&wait);
        tsr_ucx_enter(link->worker);
    }
    *bytes = tsr_min(*bytes, chunk_start(chunk + 1) - offset);
    return (tsr_ucx_key_t){key->rkey, key->address + offset};
}

void tsr_ucx_keys_forget(tsr_ucx_link_t *link)
{
    for (int segment = 0; segment < TSR_SEGMENTS_MAX; segment++) {
        for (size_t chunk = 0; link->keys[segment] && chunk < chunk_count(segment); chunk++)
            if (link->keys[segment][chunk].rkey)
                ucp_rkey_destroy(link->keys[segment][chunk].rkey);
        free(link->keys[segment]);
    }
}

void tsr_ucx_keys_start(void)
{
    tsr_am_register(TSR_UCX_KEY_WANTED, on_question);
    tsr_am_register(TSR_UCX_KEY, on_answer);
}

void tsr_ucx_keys_stop(void)
{
    while (regions) {
        region_t *const region = regions;
        regions = region->next;
        ucp_rkey_buffer_release(region->packed);
        ucp_mem_unmap(tsr_ucx.context, region->handle);
        free(region);
    }
}
