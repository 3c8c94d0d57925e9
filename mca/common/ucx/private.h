/* Shared by the files of libtessera_ucx.
 *
 * Worker 0 serves the PE's default context, and is the one that peers connect to. Other contexts of
 * a threaded PE get workers of their own, which only make requests and take the replies. A worker's
 * lock guards it and its links, and is never held during a wait. */
#ifndef MCA_COMMON_UCX_PRIVATE_H
#define MCA_COMMON_UCX_PRIVATE_H

#include "interface.h"

#include <stdatomic.h>
#include <ucp/api/ucp.h>

/* Active-message handlers. */
enum {
    TSR_UCX_KEY_WANTED = TSR_AM_COMPONENTS + 2,
    TSR_UCX_KEY,
    TSR_UCX_PING,
    TSR_UCX_PONG,
    TSR_UCX_GOODBYE,
};

typedef struct tsr_ucx_packet tsr_ucx_packet_t;
typedef struct tsr_ucx_worker tsr_ucx_worker_t;

/* A part of a peer's segment that its device can reach. */
typedef struct tsr_ucx_key {
    ucp_rkey_h rkey;
    uint64_t address;
} tsr_ucx_key_t;

/* One end of the conversation between a worker and a peer's worker 0: requests go one way, and
 * replies the other. */
typedef struct tsr_ucx_link {
    struct tsr_ucx_link *next; /* of its worker */
    tsr_ucx_worker_t *worker;
    ucp_ep_h endpoint;
    int pe;
    unsigned client; /* the number of the requesting worker */
    bool serving;
    bool broken;

    tsr_ucx_packet_t *open; /* being filled */
    bool held;              /* on its worker's list of those that may have an open packet */
    struct tsr_ucx_link *next_held;
    uint32_t sent;
    uint32_t received;
    tsr_ucx_packet_t *early; /* arrived ahead of their turn */

    tsr_ucx_key_t *keys[TSR_SEGMENTS_MAX]; /* by chunk */

    uint64_t posted;  /* device operations that a quiet must cover */
    uint64_t flushed; /* how many of those are known to be complete */
    bool dirty;       /* on its worker's list of those where the two may differ */
    struct tsr_ucx_link *next_dirty;
} tsr_ucx_link_t;

struct tsr_ucx_worker {
    pthread_mutex_t lock;
    ucp_worker_h handle;
    unsigned number;
    int users; /* contexts; under the pool's lock */
    tsr_ucx_link_t *links;
    tsr_ucx_link_t **to;    /* by PE */
    tsr_ucx_link_t ***from; /* worker 0: by PE, then by client */
    atomic_int in_flight;   /* operations that UCX has not finished */

    /* packet.c */
    tsr_ucx_link_t *held;
    atomic_int held_count;
    tsr_ucx_packet_t *spare;
    int spare_count;
    int eager;          /* how many more lazy messages of a burst go at once */
    uint64_t last_sent; /* when the last of those did; 0 while none goes at once */

    /* device.c */
    tsr_ucx_link_t *dirty;

    /* progress.c */
    atomic_bool polled; /* by the program, since the thread last looked */
    atomic_bool used;
    struct event *arrival;
    bool watched;
};

typedef struct tsr_ucx_state {
    tsr_ucx_settings_t settings;
    const tsr_job_t *job;
    tsr_spml_t *spml;
    ucp_context_h context;
    bool device;
    tsr_ucx_worker_t *workers[TSR_UCX_WORKERS_MAX];
    atomic_int worker_count;
} tsr_ucx_state_t;

extern tsr_ucx_state_t tsr_ucx;

/* What a PE publishes. */
#define TSR_UCX_CARD "spml.ucx"
typedef struct tsr_ucx_card {
    bool has_device;
    char host[65];
    char address[];
} tsr_ucx_card_t;

/* worker.c */
void tsr_ucx_require(ucs_status_t status, const char *action);
tsr_ucx_worker_t *tsr_ucx_worker_create(void);
void tsr_ucx_workers_destroy(void);
void *tsr_ucx_ctx_create(bool is_default);
void tsr_ucx_ctx_destroy(void *ctx);

/* Under the worker's lock. Both make the link if it is new. */
tsr_ucx_link_t *tsr_ucx_link_to(tsr_ucx_worker_t *worker, int pe);
tsr_ucx_link_t *tsr_ucx_link_from(int pe, unsigned client);

/* Around an operation of the program's. Entering waits until the worker has room for one. */
void tsr_ucx_enter(tsr_ucx_worker_t *worker);
void tsr_ucx_leave(tsr_ucx_worker_t *worker);

/* packet.c. The last three are for under the worker's lock. */
size_t tsr_ucx_max_payload(void);
void tsr_ucx_packets_start(tsr_ucx_worker_t *worker);
void tsr_ucx_packets_stop(tsr_ucx_worker_t *worker);
void tsr_ucx_send(void *ctx, int pe, const tsr_am_t *message);
void tsr_ucx_reply(const tsr_am_origin_t *origin, const tsr_am_t *message);
void tsr_ucx_send_now(tsr_ucx_link_t *link, const tsr_am_t *message);
void tsr_ucx_send_held(tsr_ucx_worker_t *worker, bool overdue);

/* progress.c */
void tsr_ucx_thread_start(void);
void tsr_ucx_thread_stop(void);
void tsr_ucx_note_use(tsr_ucx_worker_t *worker);
bool tsr_ucx_progress(void);
void tsr_ucx_rest(void);

/* liveness.c */
struct event_base;
void tsr_ucx_liveness_start(void);
void tsr_ucx_liveness_watch(struct event_base *base);
void tsr_ucx_liveness_stop(void);
void tsr_ucx_contacted(int pe);
void tsr_ucx_heard(int pe);
void tsr_ucx_broken(tsr_ucx_link_t *link, ucs_status_t status);
void tsr_ucx_say_goodbye(tsr_ucx_worker_t *worker);

/* keys.c */
void tsr_ucx_keys_start(void);
void tsr_ucx_keys_stop(void);
void tsr_ucx_keys_forget(tsr_ucx_link_t *link);

/* After tsr_ucx_enter, and may leave and enter again. Returns the key and address of a place, and
 * shortens `bytes` to what that key covers. */
tsr_ucx_key_t tsr_ucx_locate(tsr_ucx_link_t *link, tsr_symm_t place, size_t *bytes);

/* device.c */
void tsr_ucx_put(void *ctx, tsr_symm_t dest, const void *source, size_t bytes, int pe, bool nbi);
void tsr_ucx_get(void *ctx, void *dest, tsr_symm_t source, size_t bytes, int pe, bool nbi);
void tsr_ucx_quiet(void *ctx);
void tsr_ucx_amo_post(tsr_ctx_t *ctx, const tsr_amo_t *amo, int pe);
uint64_t tsr_ucx_amo_fetch(tsr_ctx_t *ctx, const tsr_amo_t *amo, int pe);
void tsr_ucx_amo_fetch_nbi(tsr_ctx_t *ctx, const tsr_amo_t *amo, int pe, void *result);

#endif
