/* What goes over the wire. A packet is a label and then records, each an active message. PEs have
 * one byte order.
 *
 * Packets are numbered on each link, since drivers keep no order. Every label also says how many of
 * the other side's have been handled. That is the sender's credit, and its proof of delivery. A
 * label with no records is only such an acknowledgement, and has no number. */
#ifndef MCA_COMMON_NET_PACKET_H
#define MCA_COMMON_NET_PACKET_H

#include <tessera/decode.h>

/* Packets that a program may have unacknowledged on a link. Replies do not wait for credit: the
 * requests that they answer have done so. */
enum {
    TSR_NET_WINDOW = 64
};

typedef struct tsr_net_secret {
    uint64_t words[2];
} tsr_net_secret_t;

typedef struct tsr_net_label {
    tsr_net_secret_t secret;
    uint32_t pe; /* the sender, and its worker */
    uint32_t worker;
    uint32_t number;
    uint32_t handled;
} tsr_net_label_t;

/* Then the header and the payload. The next record begins at a multiple of 8 bytes. */
typedef struct tsr_net_record {
    uint32_t payload_bytes;
    uint16_t header_bytes;
    uint8_t handler;
    uint8_t is_reply;
} tsr_net_record_t;

static inline size_t tsr_net_record_length(size_t header_bytes, size_t payload_bytes)
{
    return tsr_round_up(sizeof(tsr_net_record_t) + header_bytes + payload_bytes, 8);
}

/* The engine's own handlers. */
enum {
    TSR_NET_HELLO = TSR_AM_HANDLERS, /* the payload is the sending worker's address */
    TSR_NET_PING,                    /* acknowledge at once */
    TSR_NET_GOODBYE,                 /* the same, and then send no more */
    TSR_NET_KEY_WANTED,
    TSR_NET_KEY, /* the payload is the packed key */
    TSR_NET_SIGNAL,
    TSR_NET_HANDLERS_END
};

/* The header of TSR_NET_KEY_WANTED and TSR_NET_KEY. */
typedef struct tsr_net_key_header {
    tsr_symm_t chunk; /* its start */
    uint64_t address; /* of that, at its owner */
} tsr_net_key_header_t;

typedef struct tsr_net_signal_header {
    tsr_symm_t target;
    uint64_t value;
    uint64_t adds;
} tsr_net_signal_header_t;

#endif
