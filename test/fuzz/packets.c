/* The input as packets that reach the network engine of PE 0 of three. Each has seven bytes, and
 * then its records:
 *
 *     kind, PE, worker, number, handled, length of the records, length of the body
 *
 * Kind 'S' is a stranger's, which lacks the secret and may have no effect at all. Kind 'K' is no
 * packet: PE 0 asks that PE for a key. Packets and segments are blocks of their exact size, for
 * AddressSanitizer to guard. */
#include "fuzz.h"
#include "mca/common/net/private.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <tessera/pin.h>

enum {
    PES = 3,
    WORKERS = 2,
    PACKET = 200,
    HEAP = (256 << 10) + 24
};

tsr_net_state_t tsr_net;
tsr_driver_t tsr_driver = {.name = "fuzz", .where = "fuzz"};

static const tsr_job_t job = {.npes = PES};
static tsr_segment_t segments[2] = {{.size = HEAP, .fd = -1}, {.size = 16, .read_only = true}};
static bool from_stranger;
static void *blocks[2];

void tsr_fatal(const char *where, const char *format, ...)
{
    (void)where;
    assert(!from_stranger && strstr(format, "malformed"));
    fuzz_exit(1);
}

static void read_all(const void *data, size_t bytes)
{
    assert(!from_stranger);
    free(memcpy(malloc(bytes + 1), bytes ? data : "", bytes));
}

void tsr_am_deliver(const tsr_am_t *message, const tsr_am_origin_t *origin)
{
    assert(message->handler < TSR_AM_HANDLERS && origin->pe < PES);
    assert(message->header_bytes <= TSR_AM_HEADER_MAX && message->payload_bytes <= PACKET);
    read_all(message->header, message->header_bytes);
    read_all(message->payload, message->payload_bytes);
}

void tsr_am_deliver_reply(const tsr_am_t *message, const tsr_am_origin_t *origin)
{
    tsr_am_deliver(message, origin);
}

const tsr_segment_t *tsr_segment(int index)
{
    return index >= 0 && index < 2 ? &segments[index] : NULL;
}

const char *tsr_driver_register(void *base, size_t bytes, bool for_peers,
                                tsr_driver_region_t **region)
{
    const size_t offset = (uintptr_t)base - (uintptr_t)segments[0].base;
    assert(for_peers && offset < HEAP && bytes <= HEAP - offset);
    *region = base;
    return NULL;
}

const void *tsr_driver_pack_key(tsr_driver_region_t *region, size_t *bytes)
{
    *bytes = 8;
    return region;
}

tsr_driver_key_t *tsr_driver_unpack_key(tsr_driver_endpoint_t *endpoint, const void *packed,
                                        size_t bytes)
{
    assert(endpoint);
    read_all(packed, bytes);
    return bytes == 8 ? malloc(1) : NULL;
}

void tsr_driver_destroy_key(tsr_driver_key_t *key)
{
    free(key);
}

tsr_net_status_t tsr_driver_send(tsr_driver_endpoint_t *endpoint, const void *head,
                                 size_t head_bytes, const void *body, size_t body_bytes,
                                 tsr_net_request_t *request)
{
    assert(endpoint && request);
    read_all(head, head_bytes);
    read_all(body, body_bytes);
    return TSR_NET_DONE;
}

tsr_driver_endpoint_t *tsr_driver_connect(tsr_driver_worker_t *worker, const void *address,
                                          tsr_net_link_t *link)
{
    (void)worker;
    assert(address);
    return (tsr_driver_endpoint_t *)link;
}

void *tsr_driver_address(tsr_driver_worker_t *worker, size_t *bytes)
{
    (void)worker;
    *bytes = 1;
    return calloc(1, 1);
}

tsr_net_contact_t *tsr_net_contact(int pe)
{
    assert(pe < PES);
    return calloc(1, sizeof(tsr_net_contact_t) + 1);
}

void tsr_net_heard(int pe)
{
    assert(!from_stranger && pe >= 0 && pe < PES);
}

void tsr_net_contacted(int pe)
{
    tsr_net_heard(pe);
}

void tsr_net_on_goodbye(tsr_net_link_t *link, const tsr_am_t *message)
{
    link->departed = true;
    tsr_net_on_ping(link, message);
}

static void transmit_all(tsr_net_worker_t *worker)
{
    for (tsr_net_link_t *link; (link = worker->active);) {
        worker->active = link->next_active;
        link->active = false;
        tsr_net_transmit(link);
    }
}

static void receive_all(const char *path)
{
    static unsigned char input[1024];
    FILE *const file = fopen(path, "r");
    const size_t size = fread(input, 1, sizeof input, file);
    fclose(file);
    tsr_net_worker_t *const worker = tsr_net.workers[0];
    for (const unsigned char *at = input; input + size - at >= 7;) {
        const unsigned char *const step = at;
        at += 7;
        const size_t length = tsr_min(step[5], (size_t)(input + size - at));
        from_stranger = step[0] == 'S';
        if (step[0] == 'K') {
            tsr_net_has_key(tsr_net_link_to(worker, step[1] % PES), (tsr_symm_t)step[2] << 12);
            continue;
        }
        tsr_net_label_t label = {tsr_net.secret, step[1], step[2], (uint32_t)(int8_t)step[3],
                                 (uint32_t)(int8_t)step[4]};
        label.secret.words[step[1] % 2] ^= (uint64_t)from_stranger << step[2] % 64;
        char *const head = blocks[0] = realloc(blocks[0], sizeof label + length);
        blocks[1] = memset(realloc(blocks[1], step[6] + !step[6]), 0, step[6]);
        memcpy(head, &label, sizeof label);
        memcpy(head + sizeof label, at, length);
        at += length;
        tsr_net_receive(worker, head, sizeof label + length, blocks[1], step[6]);
        transmit_all(worker);
    }
}

void fuzz_target(const char *path, const char *text)
{
    (void)text;
    for (int i = 0; i < 2 && !segments[i].base; i++)
        segments[i].base = calloc(1, segments[i].size);
    tsr_net = (tsr_net_state_t){.settings = {.max_workers = WORKERS, .packet_size = PACKET},
                                .job = &job,
                                .secret = {{0x1234, 0x5678}},
                                .offers_memory = true};
    from_stranger = false;
    tsr_net_worker_t *const worker = tsr_net_worker_create();
    fuzz_accepts(receive_all, path);
    for (tsr_net_link_t *link = worker->links; link; link = link->next)
        tsr_net_keys_free(link);
    tsr_net_regions_destroy();
    tsr_net_workers_free();
}

/* What has no part in it. */

void *tsr_malloc(size_t bytes)
{
    return malloc(bytes);
}

void *tsr_calloc(size_t count, size_t bytes)
{
    return calloc(count, bytes);
}

tsr_driver_worker_t *tsr_driver_worker_create(tsr_net_worker_t *owner)
{
    return (tsr_driver_worker_t *)owner;
}

int tsr_driver_descriptor(tsr_driver_worker_t *worker)
{
    return worker ? -1 : 0;
}

void tsr_driver_deregister(tsr_driver_region_t *region)
{
    assert(region);
}

void tsr_pin(const void *start, size_t bytes)
{
    assert(start && bytes);
}

size_t tsr_unpin(const void *start)
{
    return !start;
}

int tsr_verbosity(const char *framework)
{
    return !framework;
}

const char *tsr_driver_failure(void)
{
    abort();
}

void tsr_net_broken(tsr_net_link_t *link, const char *cause)
{
    assert(!link && !cause);
}

void tsr_wake(int pe)
{
    assert(pe == 0);
}
