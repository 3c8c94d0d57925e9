/* What a network gives the engine. A driver defines `tsr_driver` and the tsr_driver_ functions, and
 * keeps no policy: it states its guarantees, and the engine builds OpenSHMEM's from them. The file
 * with its operations ends by including shortcut.h.
 *
 * One thread at a time uses a worker, its endpoints and their keys. Any thread may register memory.
 * Unless `tsr_driver` says otherwise, operations take effect in any order and at any time, even
 * after they are reported complete, and messages arrive in any order. None is lost or repeated. */
#ifndef MCA_COMMON_NET_DRIVER_H
#define MCA_COMMON_NET_DRIVER_H

#include "engine.h"

#pragma GCC visibility push(hidden)

enum {
    TSR_NET_PACKET_OVERHEAD = 128, /* bytes of a message beyond the settings' packet size */
    /* Bytes of a put or get. Pings queue behind those, and gigabytes would make a peer seem gone.
     */
    TSR_NET_PART_MAX = 1 << 20
};

/* The driver's. */
typedef struct tsr_driver_worker tsr_driver_worker_t;
typedef struct tsr_driver_endpoint tsr_driver_endpoint_t;
typedef struct tsr_driver_region tsr_driver_region_t;
typedef struct tsr_driver_key tsr_driver_key_t;

/* The engine's. */
typedef struct tsr_net_worker tsr_net_worker_t;
typedef struct tsr_net_link tsr_net_link_t;
typedef struct tsr_net_request tsr_net_request_t;

/* Final once the first worker exists. */
typedef struct tsr_driver {
    const char *name;   /* of its components */
    const char *where;  /* "spml/NAME", for messages */
    const char *advice; /* what to check when a peer cannot be reached */
    char version[64];

    bool rma;     /* the device does puts and gets, with no help from the target's processor */
    bool atomics; /* and every atomic */

    /* Puts, atomics and messages on one endpoint take effect in the order of the calls. */
    bool ordered;

    /* After a flush, every processor and device sees the data. Otherwise only the target's card is
     * known to have it, and it takes a get on the same endpoint to push it into memory. */
    bool flush_is_visible;

    /* The local side of a put, get or atomic must be registered, and so be writable. A message must
     * be writable too. */
    bool registers_local;

    /* What is registered serves only one worker, so all contexts must share that. */
    bool one_worker;

    /* Within a node, and, or and xor do not work if they fetch. */
    bool no_local_fetching_logic;
} tsr_driver_t;

extern tsr_driver_t tsr_driver;

typedef enum tsr_net_status {
    TSR_NET_DONE,    /* complete already */
    TSR_NET_PENDING, /* tsr_net_complete follows, unless the endpoint fails */
    TSR_NET_BUSY,    /* not started: try again after some progress */
    TSR_NET_FAILED,  /* not started, and the endpoint is of no more use */
} tsr_net_status_t;

/* The cause of the last TSR_NET_FAILED in this thread. */
const char *tsr_driver_failure(void);

/* Returns NULL or why it cannot. Peers get no access to memory, by the device or by any emulation
 * of it, unless `tsr_driver.rma` comes out true or `emulate` asks for that. */
const char *tsr_driver_open(const tsr_net_settings_t *settings, bool emulate);

/* With `abrupt`, operations may be unfinished, and that is no cause for complaint. */
void tsr_driver_prepare_to_close(bool abrupt);
void tsr_driver_close(void);

/* Failure is fatal. Destroying a worker closes its endpoints, and fails their operations. */
tsr_driver_worker_t *tsr_driver_worker_create(tsr_net_worker_t *owner);
void tsr_driver_worker_destroy(tsr_driver_worker_t *worker);

/* For free(). */
void *tsr_driver_address(tsr_driver_worker_t *worker, size_t *bytes);

/* Does not wait for the peer. A failure, now or later, goes to tsr_net_broken. */
tsr_driver_endpoint_t *tsr_driver_connect(tsr_driver_worker_t *worker, const void *address,
                                          tsr_net_link_t *link);

/* Returns whether anything happened. */
bool tsr_driver_progress(tsr_driver_worker_t *worker);

/* What becomes readable when there is progress to make, or -1 if the network has no such event.
 * It works once after each tsr_driver_arm that returns true, for what happens after that. */
int tsr_driver_descriptor(tsr_driver_worker_t *worker);
bool tsr_driver_arm(tsr_driver_worker_t *worker);

/* Pins the pages, unless the device pages on demand. Returns NULL or the cause of failure. */
const char *tsr_driver_register(void *base, size_t bytes, bool for_peers,
                                tsr_driver_region_t **region);
void tsr_driver_deregister(tsr_driver_region_t *region);

/* The packed key lasts as long as its region. Unpacking gives NULL for what is no key. */
const void *tsr_driver_pack_key(tsr_driver_region_t *region, size_t *bytes);
tsr_driver_key_t *tsr_driver_unpack_key(tsr_driver_endpoint_t *endpoint, const void *packed,
                                        size_t bytes);
void tsr_driver_destroy_key(tsr_driver_key_t *key);

/* A message of `head` and then `body`, which may be empty. Complete when both can be reused. */
tsr_net_status_t tsr_driver_send(tsr_driver_endpoint_t *endpoint, const void *head,
                                 size_t head_bytes, const void *body, size_t body_bytes,
                                 tsr_net_request_t *request);

/* This PE's side of an operation. `region` is NULL only without `registers_local`. */
typedef struct tsr_net_local {
    void *buffer;
    tsr_driver_region_t *region;
    tsr_net_request_t *request;
} tsr_net_local_t;

/* `address` is the target's own. A put is complete when its buffer can be reused. */
tsr_net_status_t tsr_driver_put(tsr_driver_endpoint_t *endpoint, const tsr_net_local_t *local,
                                size_t bytes, uint64_t address, tsr_driver_key_t *key);
tsr_net_status_t tsr_driver_get(tsr_driver_endpoint_t *endpoint, const tsr_net_local_t *local,
                                size_t bytes, uint64_t address, tsr_driver_key_t *key);

/* A get of at most 8 bytes to any writable memory, which the next flush completes, and so is never
 * pending. To bound what it queues, a driver stays busy until the engine has used the other get,
 * as it then does. One that has no such get is always busy. */
tsr_net_status_t tsr_driver_post_get(tsr_driver_endpoint_t *endpoint, void *dest, size_t bytes,
                                     uint64_t address, tsr_driver_key_t *key);

/* The buffer is three 8-byte words for the driver's use. With `fetch`, the earlier value is at its
 * start on completion. `amo` is not needed after the call. */
tsr_net_status_t tsr_driver_atomic(tsr_driver_endpoint_t *endpoint, const tsr_net_local_t *local,
                                   const tsr_amo_t *amo, bool fetch, uint64_t address,
                                   tsr_driver_key_t *key);

/* Complete when the target's card has every put and atomic that was complete at the call, and the
 * gets posted before it have arrived. */
tsr_net_status_t tsr_driver_flush(tsr_driver_endpoint_t *endpoint, tsr_net_request_t *request);

/* What a driver calls, from within any call on the same worker but the one that starts the request.
 * An atomic that does not fetch may end within that one too, which still says that it is pending.
 * Anybody may have sent a message, whose two parts may also come as one `head`. */
void tsr_net_receive(tsr_net_worker_t *worker, const void *head, size_t head_bytes,
                     const void *body, size_t body_bytes);
void tsr_net_complete(tsr_net_request_t *request);
void tsr_net_fail(tsr_net_request_t *request, const char *cause);
void tsr_net_broken(tsr_net_link_t *link, const char *cause);

/* For a failure that may come from too little lockable memory: the limit, what is pinned, and what
 * to do. `bytes` is what was wanted, or 0 if that is unknown. Empty if there is no limit. */
const char *tsr_net_memlock_advice(size_t bytes);

#pragma GCC visibility pop

#endif
