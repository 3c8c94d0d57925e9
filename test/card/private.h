/* Shared by the files of the test card. Its hardware is a thread in each PE, and its wire is a Unix
 * datagram socket. One lock guards all of a PE's card. */
#ifndef TEST_CARD_PRIVATE_H
#define TEST_CARD_PRIVATE_H

#include "card.h"
#include "mca/common/net/driver.h"

#include <sys/un.h>
#include <threads.h>

enum {
    CARD_QUEUE = 40,       /* commands of a worker */
    CARD_INJECT = 16,      /* bytes of a put that may be complete at once */
    CARD_FRAME = 48 << 10, /* bytes of data */
};

typedef struct card_address {
    char socket[24]; /* an abstract name */
    uint32_t worker;
} card_address_t;

typedef enum card_kind {
    CARD_PUT,
    CARD_GET,
    CARD_ATOMIC,
    CARD_FLUSH,
    CARD_MESSAGE,
    CARD_ANSWER,
} card_kind_t;

typedef struct card_command card_command_t;

/* What goes over the wire, before its data. An answer is the request, with another kind. */
typedef struct card_header {
    card_kind_t kind;
    card_address_t from, to;
    card_command_t *command; /* that wants an answer, or NULL */
    size_t offset;           /* within that */
    uint64_t key;
    uint64_t address;
    size_t bytes;
    tsr_amo_t amo;
    bool fetch;
} card_header_t;

/* Data that has arrived, or an answer that has yet to leave. */
typedef struct card_frame {
    struct card_frame *next;
    uint64_t due;
    card_header_t header;
    char data[];
} card_frame_t;

struct card_command {
    enum {
        CARD_FREE,
        CARD_QUEUED,
        CARD_SENT,
        CARD_COMPLETE
    } state;
    card_header_t header;
    tsr_driver_endpoint_t *endpoint;
    tsr_net_request_t *request; /* NULL if it was posted, or reported complete at once */
    char *buffer;
    uint64_t local_key; /* of that, or 0 if it needs none */
    size_t sent, answered;
    uint64_t number, due;
    char injected[CARD_INJECT];
};

struct tsr_driver_endpoint {
    tsr_driver_worker_t *worker;
    tsr_net_link_t *link;
    card_address_t address;
    bool refused;
    tsr_driver_endpoint_t *next;
};

struct tsr_driver_worker {
    tsr_net_worker_t *owner;
    card_address_t address;
    tsr_driver_endpoint_t *endpoints;
    card_frame_t *inbox; /* newest first */
    card_command_t commands[CARD_QUEUE];
};

typedef struct card {
    mtx_t lock;
    card_address_t address;
    tsr_driver_worker_t *workers[TSR_NET_WORKERS_MAX];
    uint32_t worker_count;

    /* Parameters. */
    bool memlock;
    int lag; /* microseconds */
    int seed;
} card_t;

extern card_t card;
extern TSR_EXPORT card_panel_t card_panel;

/* wire.c: the thread. The others are for under the lock. */
void card_start(void);
void card_stop(void);
void card_ring(void);
uint64_t card_random(void);
uint64_t card_delay(void); /* a time in the near future */
card_frame_t *card_frame(const card_header_t *header, const void *data, size_t bytes);
void card_send_answer(card_frame_t *frame);
void card_frames_free(card_frame_t **list);

/* target.c: what arrives, which it keeps or frees. card_settle writes the data that is due by
 * `now`, and returns when more will be. */
void card_serve(card_frame_t *frame);
uint64_t card_settle(uint64_t now);

/* memory.c. Ends the job unless the registration with that key holds the bytes. */
void card_require_registered(uint64_t key, uint64_t address, size_t bytes, const char *what);
uint64_t card_key_of(const tsr_driver_region_t *region);
uint64_t card_key_value(const tsr_driver_key_t *key);

#endif
