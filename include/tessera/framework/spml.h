/* Tessera SDK: the spml framework, point-to-point transports.
 *
 * Each peer belongs to the component of highest priority that reaches it, and a component that
 * gets no peer is never opened. An operation takes the first of three routes that exists:
 *   1. loads and stores, if the component has published where the peer's segment is mapped;
 *   2. the component's own put and get;
 *   3. active messages, which every component has and over which the library does the rest.
 * Any thread may call any entry from `ctx_create` on. */
#ifndef TESSERA_FRAMEWORK_SPML_H
#define TESSERA_FRAMEWORK_SPML_H

#include <tessera/component.h>
#include <tessera/copy.h>
#include <tessera/publish.h>
#include <tessera/types.h>
#include <tessera/wait.h>

#define TSR_SPML_VERSION 1
#define TSR_SPML_COMPONENT(functions) TSR_COMPONENT_HEADER("spml", TSR_SPML_VERSION, functions)

/* Active messages. Handlers below TSR_AM_COMPONENTS are the library's. */
enum {
    TSR_AM_COMPONENTS = 32, /* up to 39 are in use by what ships with it */
    TSR_AM_HANDLERS = 64,
    TSR_AM_HEADER_MAX = 64,
    TSR_AM_PAYLOAD_MIN = 16384, /* every transport carries this much */
};

typedef struct tsr_am {
    unsigned handler;
    bool lazy; /* nobody waits for it yet, so it may be held briefly to share a packet */
    const void *header;
    size_t header_bytes;
    const void *payload;
    size_t payload_bytes;
} tsr_am_t;

/* Where a message came from; valid while its handler runs. */
typedef struct tsr_am_origin {
    int pe;
    const struct tsr_spml *spml;
    void *token; /* the transport's */
} tsr_am_origin_t;

/* Runs in any thread, and must not wait or send. A request's handler may call origin->spml->reply,
 * as often as it needs. Header and payload need not be aligned. */
typedef void tsr_am_handler_t(const tsr_am_t *message, const tsr_am_origin_t *origin);

/* From a component's `open`. An id that is taken is fatal. */
TSR_EXPORT void tsr_am_register(unsigned id, tsr_am_handler_t *handler);

/* For transports: runs a received message's handler. */
TSR_EXPORT void tsr_am_deliver(const tsr_am_t *message, const tsr_am_origin_t *origin);

/* A context, as the library holds it. */
typedef struct tsr_ctx tsr_ctx_t;

/* Sends a request that the context's next quiet waits for, along with its replies. */
TSR_EXPORT void tsr_am_request(tsr_ctx_t *ctx, int pe, const tsr_am_t *message);

/* Sends a request whose reply the caller itself waits for. */
TSR_EXPORT void tsr_am_send(tsr_ctx_t *ctx, int pe, const tsr_am_t *message);

/* For an atomic component that works through a transport's contexts. tsr_spml_find gives the number
 * of an open transport, or -1; tsr_ctx_transport what its ctx_create gave for this context. After
 * starting an operation there, tsr_ctx_touch makes the context's quiets reach it. */
TSR_EXPORT int tsr_spml_find(const char *name);
TSR_EXPORT void *tsr_ctx_transport(tsr_ctx_t *ctx, int transport);
TSR_EXPORT void tsr_ctx_touch(tsr_ctx_t *ctx, int transport);

struct tsr_amo;

typedef struct tsr_spml {
    /* Asked before `open`, and must agree on both PEs. */
    bool (*reach)(int pe);

    /* Before and after the PEs exchange their start-up data. The entries below are read after
     * `attach`, which may still fill them in. */
    void (*publish)(void);
    void (*attach)(void);

    /* Optional. A context is made on its first use, and is quiet when it is destroyed. */
    void *(*ctx_create)(bool is_default);
    void (*ctx_destroy)(void *ctx);

    /* Requests from one context to one PE are handled in order, one at a time, and so are their
     * replies. Buffers are reusable on return. Delivery needs no further call by the sender. */
    size_t max_payload;
    void (*send)(void *ctx, int pe, const tsr_am_t *message);
    void (*reply)(const tsr_am_origin_t *origin, const tsr_am_t *message);

    /* Handles what has arrived, without blocking. Returns whether anything had. */
    bool (*progress)(void);

    /* Optional. The caller stops calling `progress` and sleeps: call tsr_wake on an arrival. */
    void (*rest)(void);

    /* Optional if always so. From now on messages are handled while the program computes. */
    void (*serve)(void);

    /* Optional, together: transfers that the device does itself, to segments that can be written.
     * With `nbi` the local buffer is in use until `quiet`. */
    void (*put)(void *ctx, tsr_symm_t dest, const void *source, size_t bytes, int pe, bool nbi);
    void (*get)(void *ctx, void *dest, tsr_symm_t source, size_t bytes, int pe, bool nbi);

    /* Order and complete `put`, `get` and an atomic component's work on this context. */
    void (*fence)(void *ctx);
    void (*quiet)(void *ctx);

    /* Optional. `quiet`, for the work to these PEs alone. */
    void (*quiet_pes)(void *ctx, const int *pes, size_t count);

    /* Optional, with `put`. Starts an atomic set or add that takes effect after the context's
     * earlier puts to `pe`, and that `quiet` completes. With `by_processor` it is the target
     * processor's atomic, and follows earlier messages too. Otherwise it is the device's, and if
     * those do not serve the job, this returns false and does nothing.
     * A transport that has this promises that `fence` also orders puts before later messages. */
    bool (*signal)(void *ctx, const struct tsr_amo *signal, bool by_processor, int pe, bool nbi);

    /* Optional. No PE uses these bytes, and all are about to discard them: deregister them, and
     * forget the keys to peers' copies. See <tessera/pin.h> for what may stay registered. */
    void (*release)(tsr_symm_t start, size_t bytes);

    /* Optional, together, with `put`: a shortcut for transfers of at most 8 bytes. `peer` gives the
     * handle for one context and PE, which lasts as long as the context. `bits` and the result have
     * the data in their first `width` bytes. A get acquires. */
    void *(*peer)(void *ctx, int pe);
    void (*peer_p)(void *peer, uint64_t bits, size_t width, tsr_symm_t dest);
    uint64_t (*peer_g)(void *peer, tsr_symm_t source, size_t width);
    void (*peer_get_nbi)(void *peer, void *dest, size_t width, tsr_symm_t source);
} tsr_spml_t;

#endif
