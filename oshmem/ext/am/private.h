/* Shared by the files of the active messages. docs/active-messages.md gives the design.
 *
 * Between two PEs there is a lane for requests and one for replies, in each direction. A position
 * in a lane is the sum of the costs of the messages before it, so one number serves as sequence
 * number, acknowledgement and credit. Every header tells its sender's positions.
 *
 * Between PEs that share memory, a short message may go by a ring instead, with no lock and no
 * position. The two ways keep one order: a slot names the position that it comes after, and a
 * message by transport that comes after slots is preceded by a mark, an ordinary message that waits
 * for them. So acknowledging a mark acknowledges the slots before it.
 *
 * tsr_amx.lock guards everything that has no other note. The transports' handlers take it, so
 * nobody sends or waits with it. Fields are atomic only so that waits can read them without it:
 * their stores, sequentially consistent, release what handlers wrote to those loads. */
#ifndef OSHMEM_EXT_AM_PRIVATE_H
#define OSHMEM_EXT_AM_PRIVATE_H

#include "oshmem/core/state/state.h"
#include "oshmem/ext/am/am.h"
#include "oshmem/ext/am/ring.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <tessera/decode.h>

#define TSR_AMX_PAYLOAD_MAX (UINT64_C(1) << 47) /* more than a process can hold */

/* The transports' handler ids. */
enum {
    TSR_AMX_FIRST = 16, /* a header, and as much of the payload as fits */
    TSR_AMX_MORE
};

/* The handler id of a mark. Its payload is a count of slots, as a uint64_t. */
enum {
    TSR_AMX_MARK = -1
};

/* A message may start while less than a window of its lane is unacknowledged. */
enum {
    TSR_AMX_WINDOW = 512 * 1024,
    TSR_AMX_OVERHEAD = 256
};

enum {
    TSR_AMX_REQUEST,
    TSR_AMX_REPLY,
    TSR_AMX_LANES,
    TSR_AMX_STATUS = TSR_AMX_LANES /* a header alone, or with the place of rings that are lent */
};

/* On whose account a request is made. A reply, and what its handler sends, is on its request's.
 *
 * A barrier must outlast the requests that handlers make, which is termination detection (Dijkstra
 * and Scholten, 1980). When a request's handler first sends, its PE becomes a child of the sender,
 * and stays one until its RELAYED account is clear. That account has been open for longer at the
 * parent, so there is no cycle, and the root of each tree is some PE's OWN account. */
enum {
    TSR_AMX_OWN,
    TSR_AMX_RELAYED,
    TSR_AMX_ACCOUNTS,
    TSR_AMX_NO_ACCOUNT = TSR_AMX_ACCOUNTS
};

typedef struct tsr_amx_label {
    uint64_t bytes;
    int32_t id;
    uint16_t lane;
    uint16_t account;
} tsr_amx_label_t;

typedef struct tsr_amx_header {
    tsr_amx_label_t label;
    uint64_t handled[TSR_AMX_LANES];
    uint64_t asked : 61;    /* tell me when my requests are handled up to here */
    uint64_t congested : 1; /* my handlers make requests faster than they can leave */
    uint64_t child_of : 2;  /* which of your accounts I keep open */
} tsr_amx_header_t;

typedef struct tsr_amx_message {
    struct tsr_amx_message *next;
    tsr_amx_label_t label;
    uint64_t follows; /* the requests before this position had their replies before this one */
    alignas(max_align_t) char payload[];
} tsr_amx_message_t;

typedef struct tsr_amx_queue {
    tsr_amx_message_t *first;
    tsr_amx_message_t *last;
} tsr_amx_queue_t;

/* Made on first contact, and kept until finalize. */
typedef struct tsr_amx_peer {
    int pe;
    bool mapped;
    struct tsr_amx_peer *older;
    struct tsr_amx_peer *next_ready;
    bool ready;

    /* To the peer. `wire` is held from making a header until its last piece has gone, and is taken
     * before tsr_amx.lock. */
    pthread_mutex_t wire;
    tsr_amx_queue_t backlog; /* requests that had no credit and could not wait for it */
    _Atomic uint64_t issued; /* requests, the backlog included */
    _Atomic uint64_t sent[TSR_AMX_LANES];
    _Atomic uint64_t acknowledged[TSR_AMX_LANES];
    _Atomic uint64_t complete; /* requests that are handled, and their replies too */
    _Atomic uint64_t asking;
    uint64_t account_ends[TSR_AMX_ACCOUNTS]; /* after the last request that a handler made */
    bool keeps_open[TSR_AMX_ACCOUNTS];
    unsigned child_of;
    atomic_bool congested;
    bool reply_held; /* the transport may be keeping one back to fill a packet */

    /* From the peer. The transport's order guards the first two. */
    tsr_amx_message_t *partial; /* NULL between messages */
    size_t filled;
    tsr_amx_queue_t arrived[TSR_AMX_LANES];
    uint64_t replies_begun;
    uint64_t answered; /* what the last reply that ran `follows` */
    uint64_t ran[TSR_AMX_LANES];
    uint64_t finished; /* requests that ran, and whose handlers' puts are complete */
    uint64_t told[TSR_AMX_LANES];
    bool told_congested;
    uint64_t asked;

    /* The rings to the peer. */
    tsr_amx_end_t out[TSR_AMX_LANES];
    _Atomic uint64_t marked[TSR_AMX_LANES];
    _Atomic uint64_t stuck_at; /* the count of requests' slots when a wait for room last failed */

    /* The rings from it. The dispatcher owns these, and is the only one to change `ran`. */
    tsr_amx_end_t in[TSR_AMX_LANES];
    unsigned short_messages; /* that the program took from the transport */
    bool watched;
    bool used; /* by the program, since the library's thread last looked */
} tsr_amx_peer_t;

enum {
    TSR_AMX_BUCKETS = 256
};

/* Lookups take no lock, so a binding stays until finalize. One that is free may get another id. */
typedef struct tsr_amx_binding {
    atomic_int id;
    _Atomic(shmemx_am_handler_t) handler;
    struct tsr_amx_binding *next;
} tsr_amx_binding_t;

typedef struct tsr_amx {
    pthread_mutex_t lock;
    _Atomic(tsr_amx_peer_t *) *peers;  /* by PE */
    _Atomic(tsr_amx_peer_t *) newest;  /* the list of those that exist */
    atomic_int open[TSR_AMX_ACCOUNTS]; /* how many peers keep each open */
    tsr_amx_peer_t *parent;
    unsigned parent_account;

    /* The cost of the RELAYED requests in all backlogs. While it is high, the peers' programs make
     * no requests to this PE. Their handlers still do, so every backlog drains. */
    uint64_t relaying;
    atomic_bool congested;

    /* The peers whose rings are open or not empty. The dispatcher changes the list. */
    _Atomic(tsr_amx_peer_t *) *watched;
    atomic_int watched_count;

    uintptr_t calls; /* of handlers; the dispatcher's */
    _Atomic(tsr_amx_binding_t *) bindings[TSR_AMX_BUCKETS];
} tsr_amx_t;

/* The handler that a thread is in. */
typedef struct tsr_amx_call {
    tsr_amx_peer_t *peer;
    tsr_amx_label_t label;
    shmemx_am_token_t token;
    bool replied;
} tsr_amx_call_t;

typedef struct tsr_amx_thread {
    tsr_amx_call_t *call;
    int mutexes;       /* that it holds */
    bool overdrawn;    /* it made requests while it held one, without waiting for credit */
    bool excluded;     /* it is the library's */
    unsigned requests; /* short ones, since it last looked for messages */
    bool collecting;   /* it drives the transports, and will then run what they brought */
} tsr_amx_thread_t;

extern TSR_HIDDEN tsr_amx_t tsr_amx;
extern TSR_HIDDEN _Thread_local tsr_amx_thread_t tsr_amx_thread
    __attribute__((tls_model("initial-exec")));

static inline uint64_t tsr_amx_cost(const tsr_amx_label_t *label)
{
    return label->bytes + TSR_AMX_OVERHEAD;
}

static inline bool tsr_amx_has_credit(const tsr_amx_peer_t *peer, int lane)
{
    return peer->sent[lane] - peer->acknowledged[lane] < TSR_AMX_WINDOW;
}

static inline bool tsr_amx_is_short(const tsr_amx_peer_t *peer, size_t bytes)
{
    return peer->mapped && bytes <= TSR_AMX_SHORT;
}

/* For a peer that has been watched. */
static inline bool tsr_amx_has_mail(const tsr_amx_peer_t *peer)
{
    return tsr_amx_ring_peek(&peer->in[TSR_AMX_REPLY]) ||
           tsr_amx_ring_peek(&peer->in[TSR_AMX_REQUEST]);
}

static inline tsr_amx_message_t *tsr_amx_message(const tsr_amx_label_t *label)
{
    tsr_amx_message_t *const message = tsr_malloc(sizeof *message + label->bytes);
    *message = (tsr_amx_message_t){.label = *label};
    return message;
}

static inline void tsr_amx_push(tsr_amx_queue_t *queue, tsr_amx_message_t *message)
{
    *(queue->first ? &queue->last->next : &queue->first) = message;
    queue->last = message;
}

/* NULL if it is empty. */
static inline tsr_amx_message_t *tsr_amx_pop(tsr_amx_queue_t *queue)
{
    tsr_amx_message_t *const message = queue->first;
    if (message)
        queue->first = message->next;
    return message;
}

/* table.c: handlers by id, and peers by PE. */
void tsr_amx_bind(int id, shmemx_am_handler_t handler); /* with the lock; NULL unbinds */
void tsr_amx_tables_free(void);                         /* with the lock */
tsr_amx_peer_t *tsr_amx_meet(int pe);

static inline tsr_amx_peer_t *tsr_amx_peer(int pe)
{
    tsr_amx_peer_t *const peer = tsr_amx.peers[pe];
    return TSR_LIKELY(peer) ? peer : tsr_amx_meet(pe);
}

static inline tsr_amx_binding_t *tsr_amx_binding(int id)
{
    tsr_amx_binding_t *binding = tsr_amx.bindings[(unsigned)id % TSR_AMX_BUCKETS];
    while (binding && binding->id != id)
        binding = binding->next;
    return binding;
}

static inline shmemx_am_handler_t tsr_amx_find(int id)
{
    const tsr_amx_binding_t *const binding = tsr_amx_binding(id);
    return binding ? binding->handler : NULL;
}

/* Runs a message's handler. For the dispatcher, without the lock. */
TSR_INLINE void tsr_amx_call(tsr_amx_peer_t *peer, tsr_amx_label_t label, void *payload)
{
    const shmemx_am_handler_t handler = tsr_amx_find(label.id);
    if (!handler)
        tsr_fatal(label.lane == TSR_AMX_REPLY ? "shmemx_am_reply" : "shmemx_am_request",
                  "PE %d sent a message for the handler id %d, which is not attached here.\n"
                  "Attach it on all PEs first, and detach it only after a barrier.",
                  peer->pe, label.id);

    /* A number and not an address, so that a token kept from an earlier call never matches. */
    tsr_amx_call_t call = {peer, label, (shmemx_am_token_t)++tsr_amx.calls, false};
    tsr_amx_thread.call = &call;
    handler(payload, label.bytes, peer->pe, call.token);
    tsr_amx_thread.call = NULL;
    if (tsr_amx_thread.mutexes)
        tsr_fatal("shmemx_am_mutex_lock",
                  "the handler with id %d returned with a mutex locked.\nUnlock it first.",
                  label.id);
}

/* send.c, without the lock. These wait for the transport, but never for credit or a handler. */
void tsr_amx_send_request(tsr_amx_peer_t *peer, int id, const void *payload, size_t bytes);
void tsr_amx_send_reply(const tsr_amx_call_t *call, int id, const void *payload, size_t bytes);
void tsr_amx_send_status(tsr_amx_peer_t *peer);
void tsr_amx_send_backlog(tsr_amx_peer_t *peer);
void tsr_amx_send_offer(tsr_amx_peer_t *peer, tsr_symm_t rings);
/* If the lane has unmarked slots. With `ask`, the peer is to acknowledge a mark among requests.
 * Only the dispatcher marks replies. Returns whether it had any. */
bool tsr_amx_send_mark(tsr_amx_peer_t *peer, int lane, bool ask);

/* A program that only sends takes messages this often, and so keeps its rings open. */
enum {
    TSR_AMX_REQUESTS_A_LOOK = 64
};

/* The usual case of tsr_amx_rings_request: one slot, and no wait. */
TSR_INLINE bool tsr_amx_rings_try(tsr_amx_peer_t *peer, int id, const void *payload, size_t bytes)
{
    if (bytes > TSR_AMX_FIRST_BYTES || tsr_amx_thread.requests >= TSR_AMX_REQUESTS_A_LOOK ||
        tsr_amx_ring_write(&peer->out[TSR_AMX_REQUEST], &peer->issued, id, TSR_AMX_OWN, payload,
                           bytes) != TSR_AMX_WRITTEN)
        return false;
    tsr_amx_thread.requests++;
    tsr_wake(peer->pe);
    return true;
}

/* rings.c. The first two return whether the message went by a ring. */
bool tsr_amx_rings_request(tsr_amx_peer_t *peer, int id, const void *payload, size_t bytes);
bool tsr_amx_rings_reply(const tsr_amx_call_t *call, int id, const void *payload, size_t bytes);
bool tsr_amx_rings_accept(tsr_amx_peer_t *peer, tsr_symm_t place); /* false: a bad offer */
/* For the dispatcher, and but for the first, without the lock. */
bool tsr_amx_rings_wanted(tsr_amx_peer_t *peer);
void tsr_amx_rings_open(tsr_amx_peer_t *peer);
bool tsr_amx_rings_drain(tsr_amx_peer_t *peer); /* returns whether a handler ran */
void tsr_amx_rings_retire(void);                /* those that are unused since the last call */

/* receive.c. Call tsr_amx_review, with the lock, after a change to a peer's positions. */
void tsr_amx_listen(void);
void tsr_amx_review(tsr_amx_peer_t *peer);

/* dispatch.c. With the lock, tsr_amx_schedule gives the peer a turn if there is work for one. */
void tsr_amx_dispatch_start(void);
void tsr_amx_dispatch_stop(void);
void tsr_amx_schedule(tsr_amx_peer_t *peer);
bool tsr_amx_busy(void); /* a hint: some thread is running handlers */
void tsr_amx_look(void); /* takes what has arrived, if the thread may, and never yields */

/* calls.c: waits for the credit that the thread took in advance. */
void tsr_amx_repay(void);

#endif
