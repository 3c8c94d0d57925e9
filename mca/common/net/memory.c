/* What is registered with the device, and the keys to peers' memory.
 *
 * A PE registers a chunk when it is first needed, and it stays so until all of it is released.
 * Every PE releases the same memory at the same point, and drops its own keys to it, so no message
 * is needed to take a key back. */
#include "private.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <tessera/pin.h>

typedef tsr_net_chunk_t chunk_t;

/* The start of a key that has been asked for. */
#define ASKED UINT64_MAX

typedef struct regions {
    tsr_driver_region_t **by_chunk;
    size_t count;
} regions_t;

/* Taken after a worker's lock. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static regions_t regions[TSR_SEGMENTS_MAX];
static atomic_size_t pinned;

static char *own_address(tsr_symm_t place)
{
    return tsr_segment(tsr_symm_segment(place))->base + tsr_symm_offset(place);
}

/* Makes a zeroed array reach `index`. */
static void *extend(void *array, size_t *count, size_t index, size_t element)
{
    if (index < *count)
        return array;
    const size_t more = tsr_max(index + 1, 2 * *count);
    void *const longer = tsr_calloc(more, element);
    if (array)
        memcpy(longer, array, *count * element);
    free(array);
    *count = more;
    return longer;
}

const char *tsr_net_memlock_advice(size_t bytes)
{
    static char advice[320];
    struct rlimit limit;
    if (getrlimit(RLIMIT_MEMLOCK, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return "";
    const int length = snprintf(advice, sizeof advice, "\n`ulimit -l` lets a PE pin %zu KiB. ",
                                (size_t)limit.rlim_cur >> 10);
    if (bytes)
        snprintf(advice + length, sizeof advice - (size_t)length,
                 "This one now needs %zu KiB, and the device's queues.\n"
                 "Raise it on every node, best to unlimited, or use --mca spml_%s_rma messages.",
                 (pinned + bytes + 1023) >> 10, tsr_driver.name);
    else
        snprintf(advice + length, sizeof advice - (size_t)length,
                 "This one has %zu KiB of data pinned, and the device's queues\n"
                 "may take 65536 KiB for each worker. Raise it on every node, best to unlimited.",
                 pinned >> 10);
    return advice;
}

static tsr_driver_region_t *register_memory(char *base, size_t bytes, bool for_peers)
{
    tsr_driver_region_t *region;
    const char *const failure = tsr_driver_register(base, bytes, for_peers, &region);
    if (failure)
        tsr_fatal(tsr_driver.where, "cannot register %zu bytes with the device: %s.%s", bytes,
                  failure, tsr_net_memlock_advice(bytes));
    pinned += bytes;
    return region;
}

static size_t own_size(chunk_t chunk)
{
    return tsr_min(chunk.size,
                   tsr_segment(tsr_symm_segment(chunk.start))->size - tsr_symm_offset(chunk.start));
}

static tsr_driver_region_t *region_of(chunk_t chunk)
{
    const int segment = tsr_symm_segment(chunk.start);
    regions_t *const list = &regions[segment];
    pthread_mutex_lock(&lock);
    list->by_chunk =
        extend(list->by_chunk, &list->count, chunk.index, sizeof(tsr_driver_region_t *));
    if (!list->by_chunk[chunk.index]) {
        char *const base = own_address(chunk.start);
        const size_t size = own_size(chunk);
        tsr_pin(base, size);
        list->by_chunk[chunk.index] = register_memory(base, size, true);
        /* Verbs may keep registered pages from a forked child, lest the parent's be copied on
         * write. Shared pages never are, and the child's first steps need its globals. */
        if (tsr_segment(segment)->fd >= 0)
            madvise(base, size, MADV_DOFORK);
        if (tsr_verbosity("spml") >= 20)
            tsr_note(tsr_driver.where, "registered %zu bytes of segment %d.", size, segment);
    }
    tsr_driver_region_t *const region = list->by_chunk[chunk.index];
    pthread_mutex_unlock(&lock);
    return region;
}

static void deregister(chunk_t chunk)
{
    const regions_t *const list = &regions[tsr_symm_segment(chunk.start)];
    if (chunk.index >= list->count || !list->by_chunk[chunk.index])
        return;
    tsr_driver_deregister(list->by_chunk[chunk.index]);
    list->by_chunk[chunk.index] = NULL;
    pinned -= tsr_unpin(own_address(chunk.start));
}

tsr_driver_region_t *tsr_net_find_region(const void *address, size_t *bytes)
{
    tsr_symm_t place;
    if (!tsr_symm_find(address, *bytes, &place) || tsr_segment(tsr_symm_segment(place))->read_only)
        return NULL;
    const chunk_t chunk = tsr_net_chunk_at(place);
    *bytes = tsr_min(*bytes, chunk.start + chunk.size - place);
    return region_of(chunk);
}

void tsr_net_on_key_wanted(tsr_net_link_t *link, const tsr_am_t *message)
{
    tsr_net_key_header_t header;
    memcpy(&header, message->header, sizeof header);
    const tsr_segment_t *const segment = tsr_segment(tsr_symm_segment(header.chunk));
    const chunk_t chunk = tsr_net_chunk_at(header.chunk);
    if (!tsr_net.offers_memory || !segment || segment->read_only ||
        tsr_symm_offset(header.chunk) >= segment->size || chunk.start != header.chunk)
        tsr_net_refuse(link, "a request for the key to", header.chunk);
    header.address = (uintptr_t)own_address(chunk.start);
    tsr_am_t answer = {TSR_NET_KEY, false, &header, sizeof header, NULL, 0};
    answer.payload = tsr_driver_pack_key(region_of(chunk), &answer.payload_bytes);
    tsr_net_reply(&(tsr_am_origin_t){.token = link}, &answer);
}

/* NULL if it was never asked for. */
static tsr_net_key_t *existing_key(const tsr_net_link_t *link, chunk_t chunk)
{
    const int segment = tsr_symm_segment(chunk.start);
    if (segment >= TSR_SEGMENTS_MAX || chunk.index >= link->keys[segment].count)
        return NULL;
    tsr_net_key_t *const key = &link->keys[segment].by_chunk[chunk.index];
    return key->word_limit || key->start == ASKED ? key : NULL;
}

void tsr_net_on_key(tsr_net_link_t *link, const tsr_am_t *message)
{
    tsr_net_key_header_t header;
    memcpy(&header, message->header, sizeof header);
    const chunk_t chunk = tsr_net_chunk_at(header.chunk);
    tsr_net_key_t *const key = existing_key(link, chunk);
    if (!key || key->word_limit || chunk.start != header.chunk || !link->endpoint)
        tsr_net_refuse(link, "an unwanted key to", header.chunk);
    key->handle = tsr_driver_unpack_key(link->endpoint, message->payload, message->payload_bytes);
    if (!key->handle)
        tsr_net_refuse(link, "an unusable key to", header.chunk);
    key->start = chunk.start;
    key->word_limit = chunk.size - sizeof(uint64_t) + 1;
    key->displacement = header.address - chunk.start;
    tsr_net_activate(link);
}

void tsr_net_ask_for_key(tsr_net_link_t *link, tsr_symm_t place)
{
    const chunk_t chunk = tsr_net_chunk_at(place);
    if (!existing_key(link, chunk)) {
        tsr_net_keys_t *const keys = &link->keys[tsr_symm_segment(place)];
        keys->by_chunk = extend(keys->by_chunk, &keys->count, chunk.index, sizeof *keys->by_chunk);
        keys->by_chunk[chunk.index].start = ASKED;
        const tsr_net_key_header_t header = {chunk.start, 0};
        tsr_net_send_now(link,
                         &(tsr_am_t){TSR_NET_KEY_WANTED, false, &header, sizeof header, NULL, 0});
    }
}

static void drop_key(tsr_net_key_t *key)
{
    if (key && key->word_limit) {
        tsr_driver_destroy_key(key->handle);
        *key = (tsr_net_key_t){0};
    }
}

/* Steps through the chunks that lie wholly below `end`. */
static bool next_whole_chunk(tsr_symm_t *at, tsr_symm_t end, chunk_t *chunk)
{
    *chunk = tsr_net_chunk_at(*at);
    if (chunk->start < *at)
        *chunk = tsr_net_chunk_at(chunk->start + chunk->size);
    *at = chunk->start + chunk->size;
    return *at <= end;
}

void tsr_net_release(tsr_symm_t start, size_t bytes)
{
    chunk_t chunk;
    for (int i = 0; i < tsr_net.worker_count; i++) {
        tsr_net_worker_t *const worker = tsr_net.workers[i];
        tsr_net_enter(worker);
        for (tsr_net_link_t *link = worker->links; link; link = link->next) {
            link->recent.word_limit = 0;
            for (tsr_symm_t at = start; next_whole_chunk(&at, start + bytes, &chunk);)
                drop_key(existing_key(link, chunk));
        }
        /* Within a worker's lock, as every call of the driver is: see tsr_net_workers_seize. */
        pthread_mutex_lock(&lock);
        for (tsr_symm_t at = start; i == 0 && next_whole_chunk(&at, start + bytes, &chunk);)
            deregister(chunk);
        pthread_mutex_unlock(&lock);
        tsr_net_leave(worker);
    }
}

void tsr_net_keys_free(tsr_net_link_t *link)
{
    for (tsr_net_keys_t *keys = link->keys; keys < link->keys + TSR_SEGMENTS_MAX; keys++) {
        for (size_t i = 0; i < keys->count; i++)
            drop_key(&keys->by_chunk[i]);
        free(keys->by_chunk);
    }
}

void tsr_net_regions_destroy(void)
{
    for (int segment = 0; segment < TSR_SEGMENTS_MAX; segment++) {
        for (chunk_t chunk = tsr_net_chunk_at(tsr_symm_make(segment, 0));
             chunk.index < regions[segment].count;
             chunk = tsr_net_chunk_at(chunk.start + chunk.size))
            deregister(chunk);
        free(regions[segment].by_chunk);
        regions[segment] = (regions_t){0};
    }
}

/* Pages of their own, so that nothing else is pinned or kept from a forked child with them. */
void tsr_net_buffers_create(tsr_net_buffers_t *buffers, size_t bytes)
{
    void *const base = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (base == MAP_FAILED)
        tsr_fatal(tsr_driver.where, "no memory for %zu bytes of buffers: %s.", bytes,
                  strerror(errno));
    *buffers = (tsr_net_buffers_t){base, bytes, NULL};
    if (tsr_driver.registers_local)
        buffers->region = register_memory(base, bytes, false);
}

void tsr_net_buffers_destroy(tsr_net_buffers_t *buffers)
{
    if (buffers->region) {
        tsr_driver_deregister(buffers->region);
        pinned -= buffers->bytes;
    }
    if (buffers->base)
        munmap(buffers->base, buffers->bytes);
}
