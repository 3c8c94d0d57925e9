/* Shared by the files of the network engine.
 *
 * Worker 0 serves the PE's default context, and is the one that peers connect to. Other contexts of
 * a threaded PE get workers of their own, which only make requests and take the replies. A worker's
 * lock guards it and its links, and is never held during a wait.
 *
 * The driver's callbacks only take note, and put the link on its worker's active list. What follows
 * from that, tsr_net_drive does afterwards, so the driver is never called from within itself to
 * start an operation. */
#ifndef MCA_COMMON_NET_PRIVATE_H
#define MCA_COMMON_NET_PRIVATE_H

#include "bias.h"
#include "chunk.h"
#include "driver.h"
#include "packet.h"

#pragma GCC visibility push(hidden)

typedef struct tsr_net_packet tsr_net_packet_t;

/* What the driver is working on: the first member of a packet, an operation or a round. */
struct tsr_net_request {
    tsr_net_link_t *link;
    void (*finish)(tsr_net_request_t *request);
    tsr_net_request_t *next_complete;
};

/* A chunk of a peer's segment that its device can reach. */
typedef struct tsr_net_key {
    tsr_symm_t start;
    size_t
        word_limit; /* 8 bytes at any offset below this lie within it. 0 until the key has come */
    uint64_t displacement; /* from a place to its address at the peer */
    tsr_driver_key_t *handle;
} tsr_net_key_t;

static inline size_t tsr_net_key_size(const tsr_net_key_t *key)
{
    return key->word_limit ? key->word_limit + sizeof(uint64_t) - 1 : 0;
}

typedef struct tsr_net_keys {
    tsr_net_key_t *by_chunk;
    size_t count;
} tsr_net_keys_t;

/* Bytes. Data that is not in registered memory goes through a buffer of one of these sizes. */
enum {
    TSR_NET_SHORT = 128,
    TSR_NET_BOUNCE = 16384
};

/* A put, get or atomic for the device. A worker has a fixed number. */
typedef struct tsr_net_operation {
    tsr_net_request_t request;
    tsr_net_local_t own; /* its buffer of TSR_NET_SHORT bytes */
    struct tsr_net_operation *next;
    char *bounce;
    void *dest; /* where the buffer's `bytes` go at the end, or NULL */
    size_t bytes;
    size_t *unfinished; /* of the call that waits for it, or NULL */
    uint64_t round;     /* that covers it; of a signal, the one that it follows */
    tsr_amo_t signal;
    bool by_processor;
} tsr_net_operation_t;

/* What has been started on a link since its last round began. */
enum {
    TSR_NET_PUTS = 1,
    TSR_NET_ATOMICS = 2,
    TSR_NET_GETS = 4,
    TSR_NET_MESSAGES = 8,    /* signals that the target's processor applies */
    TSR_NET_POSTED_GETS = 16 /* which only a flush completes */
};

/* See completion.c. Rounds count from 1. */
typedef struct tsr_net_rounds {
    tsr_net_request_t request;
    int stage;
    bool pending;     /* the driver has `request` */
    unsigned closing; /* the work of the round under way */
    uint32_t packets; /* that must be acknowledged before it ends */
    uint64_t begun;
    uint64_t ended;
    uint64_t wanted;              /* somebody waits for this one to end */
    uint64_t for_all;             /* the one that covers all work so far */
    uint64_t for_puts;            /* and all puts */
    uint64_t for_signals;         /* and all signals that go by message or have yet to go */
    unsigned unfinished[2];       /* operations, by the parity of their round */
    tsr_net_operation_t *signals; /* that wait for their puts, oldest first */
    tsr_net_operation_t *last_signal;
} tsr_net_rounds_t;

/* One end of the conversation between two workers, of which at least one is a worker 0. */
struct tsr_net_link {
    tsr_net_worker_t *worker;
    tsr_driver_endpoint_t *endpoint; /* made when there is something to send */
    tsr_net_key_t recent;            /* a copy of the key that was last used */
    unsigned work;
    int pe;
    bool departed; /* the peer has said goodbye */
    bool broken;   /* nothing more is sent, and no operation finishes */
    void *address; /* the peer's, until the endpoint is made */
    tsr_net_link_t *next;

    bool active;
    tsr_net_link_t *next_active;

    /* send.c */
    tsr_net_packet_t *open;  /* being filled */
    tsr_net_packet_t *queue; /* closed, and not yet taken by the driver */
    tsr_net_packet_t *last_queued;
    bool urgent; /* the open packet must go without waiting for more */
    bool held;   /* on its worker's list of those that may have an open packet */
    tsr_net_link_t *next_held;
    uint32_t sent;
    uint32_t acknowledged;

    /* receive.c */
    uint32_t handled;
    uint32_t told; /* what the last label said of that */
    bool owes_label;
    struct tsr_net_early *early; /* packets that arrived ahead of their turn */

    tsr_net_keys_t keys[TSR_SEGMENTS_MAX];

    tsr_net_rounds_t rounds;
    bool dirty; /* on its worker's list of those that a quiet may have to complete */
    _Atomic(tsr_net_link_t *) next_dirty;

    bool said_goodbye;
    uint32_t goodbye; /* `sent` after that */
};

/* Registered memory of the engine's own. */
typedef struct tsr_net_buffers {
    char *base;
    size_t bytes;
    tsr_driver_region_t *region;
} tsr_net_buffers_t;

struct tsr_net_worker {
    tsr_bias_t lock;
    tsr_net_link_t **to; /* by PE: to its worker 0 */
    tsr_net_operation_t *idle;
    tsr_driver_worker_t *driver;
    unsigned number;
    int users; /* contexts; under the pool's lock */
    tsr_net_link_t *links;
    tsr_net_link_t ***from; /* worker 0: by PE, then by its worker */
    tsr_net_link_t *active;
    tsr_net_request_t *complete;
    _Atomic(tsr_net_link_t *) dirty; /* changed under the lock */

    /* send.c */
    tsr_net_link_t *held;
    int held_count;
    int packets; /* closed, and not yet complete */
    tsr_net_packet_t *cache;
    int cache_count;
    int eager;          /* how many more lazy messages of a burst go at once */
    uint64_t last_sent; /* when the last of those did; 0 while none goes at once */

    /* transfer.c */
    tsr_net_operation_t *operations;
    int operations_in_use;
    tsr_net_buffers_t short_buffers;
    tsr_net_buffers_t bounce_buffers;
    uint32_t bounces_in_use; /* a bit each */
    tsr_net_local_t scratch; /* a word for gets whose value nobody wants */

    /* progress.c, without the lock */
    atomic_bool polled; /* by the program, since the thread last looked */
    atomic_bool used;
    int descriptor;
    struct event *arrival;
    bool watched;
};

typedef struct tsr_net_state {
    tsr_net_settings_t settings;
    const tsr_job_t *job;
    tsr_spml_t *spml;
    int transport; /* its number in the spml base */
    tsr_net_secret_t secret;
    bool attached;
    bool offers_memory;  /* peers may ask for keys */
    bool device_atomics; /* they serve the job */
    tsr_net_worker_t *workers[TSR_NET_WORKERS_MAX];
    atomic_int worker_count;
} tsr_net_state_t;

extern tsr_net_state_t tsr_net;

/* engine.c. What a PE publishes; for free(). */
typedef struct tsr_net_contact {
    bool rma;
    bool atomics;
    char host[70];
    char address[];
} tsr_net_contact_t;

tsr_net_contact_t *tsr_net_contact(int pe);

/* worker.c. tsr_net_workers_seize locks them all for good, or gives up at the deadline. */
tsr_net_worker_t *tsr_net_worker_create(void);
bool tsr_net_workers_seize(const struct timespec *deadline);
void tsr_net_workers_close(void);
void tsr_net_workers_free(void);
void *tsr_net_ctx_create(bool is_default);
void tsr_net_ctx_destroy(void *ctx);

/* progress.c */
void tsr_net_thread_start(void);
bool tsr_net_thread_stop(const struct timespec *deadline);
void tsr_net_thread_free(void);
bool tsr_net_progress(void);
void tsr_net_rest(void);
void tsr_net_enter_slowly(tsr_net_worker_t *worker);
void tsr_net_visit(tsr_net_worker_t *worker); /* the thread's own way to enter */

/* Around an operation of the program's. */
static inline void tsr_net_enter(tsr_net_worker_t *worker)
{
    if (TSR_UNLIKELY(!tsr_bias_enter(&worker->lock)))
        tsr_net_enter_slowly(worker);
}

static inline void tsr_net_leave(tsr_net_worker_t *worker)
{
    tsr_bias_unlock(&worker->lock);
}

/* The worker whose replies this thread is most likely to want. */
extern _Thread_local unsigned tsr_net_last_used __attribute__((tls_model("initial-exec")));

/* The entries of the spml and atomic tables. */
void tsr_net_send(void *ctx, int pe, const tsr_am_t *message);
void tsr_net_reply(const tsr_am_origin_t *origin, const tsr_am_t *message);
void tsr_net_put(void *ctx, tsr_symm_t dest, const void *source, size_t bytes, int pe, bool nbi);
void tsr_net_get(void *ctx, void *dest, tsr_symm_t source, size_t bytes, int pe, bool nbi);
void tsr_net_fence(void *ctx);
void tsr_net_quiet(void *ctx);
void tsr_net_quiet_pes(void *ctx, const int *pes, size_t count);
bool tsr_net_signal(void *ctx, const tsr_amo_t *signal, bool by_processor, int pe, bool nbi);
void tsr_net_release(tsr_symm_t start, size_t bytes);
void tsr_net_amo_post(tsr_ctx_t *ctx, const tsr_amo_t *amo, int pe);
uint64_t tsr_net_amo_fetch(tsr_ctx_t *ctx, const tsr_amo_t *amo, int pe);
void tsr_net_amo_fetch_nbi(tsr_ctx_t *ctx, const tsr_amo_t *amo, int pe, void *result);

/* Likewise. A peer is a link, and the others are in shortcut.h. */
void *tsr_net_peer(void *ctx, int pe);
void tsr_net_peer_p(void *peer, uint64_t bits, size_t width, tsr_symm_t dest);
uint64_t tsr_net_peer_g(void *peer, tsr_symm_t source, size_t width);
void tsr_net_peer_get_nbi(void *peer, void *dest, size_t width, tsr_symm_t source);
void tsr_net_peer_post(void *peer, tsr_symm_t target, uint64_t value, tsr_amo_op_t op,
                       uint32_t width);
uint64_t tsr_net_peer_fetch(void *peer, tsr_symm_t target, uint64_t value, uint64_t compare,
                            tsr_amo_op_t op, uint32_t width);

/* transfer.c. `result`, of the operation's width, is NULL if the earlier value is not wanted. */
void tsr_net_atomic(tsr_net_worker_t *worker, const tsr_amo_t *amo, int pe, void *result,
                    bool blocking);
uint64_t tsr_net_fetch(tsr_net_worker_t *worker, const tsr_amo_t *amo, int pe);

/* The value of an atomic's operand, from the bytes at the start of a word. */
static inline uint64_t tsr_net_operand(uint64_t bytes, uint32_t width)
{
    uint32_t half;
    __builtin_memcpy(&half, &bytes, sizeof half);
    return width == sizeof half ? half : bytes;
}

/* liveness.c, without a lock. */
struct event_base;
void tsr_net_liveness_start(void);
void tsr_net_liveness_watch(struct event_base *base);
void tsr_net_liveness_stop(void);
void tsr_net_contacted(int pe);
void tsr_net_heard(int pe);

/* With every worker seized: tells the peers, and serves them until they know or time is up. */
void tsr_net_depart(uint64_t deadline);

/* All that follows is for under the worker's lock. */

/* How often a wait for the network polls the driver alone, before it lets go of the worker: on a
 * card, for about as long as any wait spins. Threads that share a worker must not wait for that. */
static inline unsigned tsr_net_polls(const tsr_net_worker_t *worker)
{
    return tsr_net.job->oversubscribed || worker->lock.by_mutex ? 0 : 1024;
}

/* progress.c. A pause is one step of a wait, for which it leaves the worker and enters again. */
bool tsr_net_drive(tsr_net_worker_t *worker);
void tsr_net_pause(tsr_net_worker_t *worker, tsr_wait_t *wait);

/* worker.c. The first two make the link if it is new. */
tsr_net_link_t *tsr_net_link_to(tsr_net_worker_t *worker, int pe);
tsr_net_link_t *tsr_net_link_from(tsr_net_worker_t *worker, int pe, unsigned its_worker);
bool tsr_net_connect(tsr_net_link_t *link);
void tsr_net_activate(tsr_net_link_t *link);

/* send.c. Appending never calls the driver, and tsr_net_transmit hands it what is due. */
void tsr_net_append(tsr_net_link_t *link, const tsr_am_t *message);
void tsr_net_transmit(tsr_net_link_t *link);
void tsr_net_send_now(tsr_net_link_t *link, const tsr_am_t *message);
bool tsr_net_send_held(tsr_net_worker_t *worker, bool overdue);
void tsr_net_await_credit(tsr_net_link_t *link);
bool tsr_net_is_packet(const tsr_net_request_t *request);
void tsr_net_packets_free(tsr_net_worker_t *worker);

static inline void tsr_net_break(tsr_net_link_t *link)
{
    link->broken = true;
    link->recent.word_limit = 0;
}

/* An operation that fails at once is pending for ever, like all else on a broken link. */
static inline tsr_net_status_t tsr_net_checked(tsr_net_link_t *link, tsr_net_status_t status)
{
    if (TSR_LIKELY(status != TSR_NET_FAILED))
        return status;
    tsr_net_broken(link, tsr_driver_failure());
    return TSR_NET_PENDING;
}

static inline bool tsr_net_is_acknowledged(const tsr_net_link_t *link, uint32_t packets)
{
    return (int32_t)(link->acknowledged - packets) >= 0;
}

/* receive.c. A message that a member of the job should not have sent ends the job. */
_Noreturn void tsr_net_refuse(const tsr_net_link_t *link, const char *what, uint64_t value);
void tsr_net_early_free(tsr_net_link_t *link);

/* The engine's own handlers, whose headers have the right length. */
typedef void tsr_net_handler_t(tsr_net_link_t *link, const tsr_am_t *message);
tsr_net_handler_t tsr_net_on_hello, tsr_net_on_ping, tsr_net_on_goodbye, tsr_net_on_key_wanted,
    tsr_net_on_key, tsr_net_on_signal;

/* memory.c. These make link->recent the key to `place`, and return whether it has come. The last
 * asks the peer for one that has not. A broken link has none. */
static inline bool tsr_net_recall_key(tsr_net_link_t *link, tsr_symm_t place)
{
    if (TSR_LIKELY(place - link->recent.start < link->recent.word_limit))
        return true;
    const tsr_net_keys_t *const keys = &link->keys[tsr_symm_segment(place)];
    const size_t index = tsr_net_chunk_at(place).index;
    if (index >= keys->count || link->broken)
        return false;
    link->recent = keys->by_chunk[index];
    return link->recent.word_limit != 0;
}

void tsr_net_ask_for_key(tsr_net_link_t *link, tsr_symm_t place);

static inline bool tsr_net_has_key(tsr_net_link_t *link, tsr_symm_t place)
{
    const bool has = tsr_net_recall_key(link, place);
    if (TSR_UNLIKELY(!has))
        tsr_net_ask_for_key(link, place);
    return has;
}

void tsr_net_keys_free(tsr_net_link_t *link);

static inline uint64_t tsr_net_address(const tsr_net_key_t *key, tsr_symm_t place)
{
    return place + key->displacement;
}

/* The registration of this PE's symmetric memory at `address`, with `bytes` shortened to it; NULL
 * for other memory. */
tsr_driver_region_t *tsr_net_find_region(const void *address, size_t *bytes);

/* A word of every PE that stays registered. */
#define TSR_NET_ANCHOR tsr_symm_make(TSR_SEGMENT_WORK, 0)

void tsr_net_buffers_create(tsr_net_buffers_t *buffers, size_t bytes);
void tsr_net_buffers_destroy(tsr_net_buffers_t *buffers);
void tsr_net_regions_destroy(void);

/* transfer.c. An operation is taken when the driver or a list keeps it. The other two return
 * whether they could. */
bool tsr_net_is_ready(tsr_net_link_t *link, tsr_symm_t place);
tsr_net_operation_t *tsr_net_operation_take(tsr_net_link_t *link);
bool tsr_net_start_signal(tsr_net_operation_t *operation);

/* shortcut.h. Polls the driver alone, at most so often, and returns how often it found nothing. */
unsigned tsr_net_poll(tsr_net_worker_t *worker, unsigned most);

/* transfer.c, for shortcut.h, which has started the first idle operation. They leave. */
void tsr_net_leave_new_work(tsr_net_link_t *link, unsigned work);
void tsr_net_leave_pending(tsr_net_link_t *link, tsr_net_status_t status, unsigned work);
uint64_t tsr_net_leave_answered(tsr_net_link_t *link, unsigned work);

/* completion.c */
void tsr_net_note_new_work(tsr_net_link_t *link, unsigned work);
void tsr_net_advance_rounds(tsr_net_link_t *link);

static inline void tsr_net_note_work(tsr_net_link_t *link, unsigned work)
{
    if (TSR_UNLIKELY(!(link->work & work)))
        tsr_net_note_new_work(link, work);
}

#pragma GCC visibility pop

#endif
