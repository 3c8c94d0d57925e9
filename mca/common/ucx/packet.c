/* Active messages, gathered into packets that UCX carries as its own active messages.
 *
 * A lazy message stays in its link's open packet until that is full, another message needs to go,
 * the program waits for anything, or the progress thread finds it overdue. That last case means a
 * program that sends and then computes, or polls its own memory, so from then on the first few
 * messages of each burst go at once, until the program is seen to wait in the library again.
 *
 * UCX does not promise an order, and with several rails does not keep one. Packets are numbered. */
#include "private.h"

#include <stdlib.h>
#include <string.h>
#include <tessera/decode.h>

enum {
    PACKET_ID = 0,
    LEND_FROM = 96 * 1024, /* bytes whose copy costs more than waiting for the send */
    HELD_MAX = 64,
    SPARE_MAX = 16,
    EAGER_BURST = 4,
    BURST_GAP = 10000, /* nanoseconds between the end of one send and the next */
};

typedef struct label {
    int32_t from;
    uint32_t number;
    uint16_t client;
    uint16_t is_reply;
    uint32_t unused;
} label_t;

/* Then the header and the payload, padded to a multiple of 8 bytes. */
typedef struct record {
    uint32_t payload_bytes;
    uint16_t header_bytes;
    uint16_t handler;
} record_t;

/* A packet of one long message has this as UCX's header, and the payload as UCX's data. */
typedef struct preface {
    label_t label;
    record_t record;
    char header[TSR_AM_HEADER_MAX];
} preface_t;

struct tsr_ucx_packet {
    tsr_ucx_packet_t *next;
    tsr_ucx_link_t *link;
    size_t length; /* of the records */
    label_t label; /* what is sent begins here */
    char records[];
};

size_t tsr_ucx_max_payload(void)
{
    return tsr_ucx.settings.packet_size;
}

static size_t capacity(void)
{
    return tsr_ucx_max_payload() + sizeof(record_t) + TSR_AM_HEADER_MAX + 8;
}

static size_t record_length(size_t header_bytes, size_t payload_bytes)
{
    return tsr_round_up(sizeof(record_t) + header_bytes + payload_bytes, 8);
}

static void recycle(tsr_ucx_packet_t *packet)
{
    tsr_ucx_worker_t *const worker = packet->link->worker;
    if (worker->spare_count == SPARE_MAX) {
        free(packet);
        return;
    }
    packet->next = worker->spare;
    worker->spare = packet;
    worker->spare_count++;
}

static tsr_ucx_packet_t *new_packet(tsr_ucx_link_t *link)
{
    tsr_ucx_worker_t *const worker = link->worker;
    tsr_ucx_packet_t *packet = worker->spare;
    if (packet) {
        worker->spare = packet->next;
        worker->spare_count--;
    } else {
        packet = tsr_malloc(sizeof *packet + capacity());
    }
    *packet = (tsr_ucx_packet_t){.link = link};
    return packet;
}

static void account(tsr_ucx_link_t *link, void *request, ucs_status_t status)
{
    ucp_request_free(request);
    if (status != UCS_OK)
        tsr_ucx_broken(link, status);
    link->worker->in_flight--;
}

static void on_sent(void *request, ucs_status_t status, void *argument)
{
    tsr_ucx_packet_t *const packet = argument;
    account(packet->link, request, status);
    recycle(packet);
}

static label_t next_label(tsr_ucx_link_t *link)
{
    return (label_t){tsr_ucx.job->pe, link->sent++, (uint16_t)link->client, link->serving, 0};
}

/* Returns whether UCX still needs the buffers, and will call `done`. */
static bool hand_over(tsr_ucx_link_t *link, const void *header, size_t header_bytes,
                      const void *data, size_t bytes, ucp_send_nbx_callback_t done, void *argument)
{
    const ucp_request_param_t param = {
        .op_attr_mask =
            UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA | UCP_OP_ATTR_FIELD_FLAGS,
        .flags = UCP_AM_SEND_FLAG_EAGER | (link->serving ? 0 : UCP_AM_SEND_FLAG_REPLY),
        .cb.send = done,
        .user_data = argument};
    ucs_status_ptr_t request = link->broken ? NULL
                                            : ucp_am_send_nbx(link->endpoint, PACKET_ID, header,
                                                              header_bytes, data, bytes, &param);
    if (UCS_PTR_IS_PTR(request))
        link->worker->in_flight++;
    else if (request)
        tsr_ucx_broken(link, UCS_PTR_STATUS(request));
    return UCS_PTR_IS_PTR(request);
}

static void transmit(tsr_ucx_link_t *link)
{
    tsr_ucx_packet_t *const packet = link->open;
    if (!packet)
        return;
    link->open = NULL;
    packet->label = next_label(link);
    if (!hand_over(link, NULL, 0, &packet->label, sizeof packet->label + packet->length, on_sent,
                   packet))
        recycle(packet);
}

static record_t record_of(const tsr_am_t *message)
{
    return (record_t){(uint32_t)message->payload_bytes, (uint16_t)message->header_bytes,
                      (uint16_t)message->handler};
}

typedef struct loan {
    tsr_ucx_link_t *link;
    atomic_bool out;
} loan_t;

static void on_returned(void *request, ucs_status_t status, void *argument)
{
    loan_t *const loan = argument;
    account(loan->link, request, status);
    loan->out = false;
    tsr_wake(tsr_ucx.job->pe);
}

/* Sends a long payload from where it is, and leaves the worker. */
static void lend(tsr_ucx_link_t *link, const tsr_am_t *message)
{
    transmit(link);
    preface_t preface = {next_label(link), record_of(message), {0}};
    if (message->header_bytes)
        memcpy(preface.header, message->header, message->header_bytes);
    loan_t loan = {link, false};
    loan.out = hand_over(link, &preface, offsetof(preface_t, header) + message->header_bytes,
                         message->payload, message->payload_bytes, on_returned, &loan);
    tsr_ucx_leave(link->worker);
    for (tsr_wait_t wait = {0}; loan.out;)
        tsr_wait_step(&wait);
}

static void append(tsr_ucx_link_t *link, const tsr_am_t *message)
{
    const record_t record = record_of(message);
    const size_t length = record_length(record.header_bytes, record.payload_bytes);
    if (link->open && link->open->length + length > capacity())
        transmit(link);
    if (!link->open)
        link->open = new_packet(link);

    char *const at = link->open->records + link->open->length;
    memset(at + length - 8, 0, 8);
    memcpy(at, &record, sizeof record);
    if (record.header_bytes)
        memcpy(at + sizeof record, message->header, record.header_bytes);
    tsr_copy(at + sizeof record + record.header_bytes, message->payload, record.payload_bytes);
    link->open->length += length;
}

void tsr_ucx_send_now(tsr_ucx_link_t *link, const tsr_am_t *message)
{
    append(link, message);
    transmit(link);
}

void tsr_ucx_send_held(tsr_ucx_worker_t *worker, bool overdue)
{
    if (!overdue)
        worker->last_sent = 0;
    while (worker->held) {
        tsr_ucx_link_t *const link = worker->held;
        worker->held = link->next_held;
        link->held = false;
        if (overdue && link->open)
            worker->last_sent = 1;
        transmit(link);
    }
    atomic_store_explicit(&worker->held_count, 0, memory_order_relaxed);
}

/* Only asked of a message that would open a packet, which keeps the clock out of a stream. */
static bool goes_at_once(tsr_ucx_worker_t *worker)
{
    if (!worker->last_sent)
        return false;
    if (tsr_now() - worker->last_sent > BURST_GAP)
        worker->eager = EAGER_BURST;
    return worker->eager > 0 && worker->eager--;
}

static void hold(tsr_ucx_link_t *link)
{
    tsr_ucx_worker_t *const worker = link->worker;
    link->held = true;
    link->next_held = worker->held;
    worker->held = link;
    if (++worker->held_count > HELD_MAX)
        tsr_ucx_send_held(worker, false);
}

void tsr_ucx_send(void *ctx, int pe, const tsr_am_t *message)
{
    tsr_ucx_worker_t *const worker = ctx;
    tsr_ucx_enter(worker);
    tsr_ucx_link_t *const link = tsr_ucx_link_to(worker, pe);
    if (message->payload_bytes >= LEND_FROM) {
        lend(link, message);
        return;
    }
    if (!message->lazy) {
        tsr_ucx_send_now(link, message);
    } else if (!link->open && goes_at_once(worker)) {
        tsr_ucx_send_now(link, message);
        worker->last_sent = tsr_now();
    } else {
        append(link, message);
        if (!link->held)
            hold(link);
    }
    tsr_ucx_leave(worker);
}

/* The replies to one packet go together, after its last handler. */
void tsr_ucx_reply(const tsr_am_origin_t *origin, const tsr_am_t *message)
{
    append(origin->token, message);
}

/* `apart`, if not NULL, is the payload of the only record. */
static void deliver(tsr_ucx_link_t *link, const char *records, size_t length, const void *apart)
{
    const tsr_am_origin_t origin = {link->pe, tsr_ucx.spml, link};
    link->received++;
    for (const char *at = records; at < records + length;) {
        record_t record;
        memcpy(&record, at, sizeof record);
        const tsr_am_t message = {record.handler,
                                  false,
                                  at + sizeof record,
                                  record.header_bytes,
                                  apart ? apart : at + sizeof record + record.header_bytes,
                                  record.payload_bytes};
        (link->serving ? tsr_am_deliver : tsr_am_deliver_reply)(&message, &origin);
        at += record_length(record.header_bytes, record.payload_bytes);
    }
}

static void deliver_early(tsr_ucx_link_t *link)
{
    for (tsr_ucx_packet_t **at = &link->early; *at;) {
        tsr_ucx_packet_t *const packet = *at;
        if (packet->label.number != link->received) {
            at = &packet->next;
            continue;
        }
        *at = packet->next;
        deliver(link, packet->records, packet->length, NULL);
        free(packet);
        at = &link->early;
    }
}

static ucs_status_t on_packet(void *argument, const void *header, size_t header_length, void *data,
                              size_t length, const ucp_am_recv_param_t *param)
{
    tsr_ucx_worker_t *const worker = argument;
    const char *const start = header_length ? header : data;
    const char *const records = start + sizeof(label_t);
    const size_t listed = (header_length ? header_length : length) - sizeof(label_t);
    const size_t apart = header_length ? length : 0;
    label_t label;
    memcpy(&label, start, sizeof label);
    tsr_ucx_link_t *const link =
        label.is_reply ? worker->to[label.from] : tsr_ucx_link_from(label.from, label.client);
    tsr_ucx_heard(label.from);
    if (link->serving)
        link->endpoint = param->reply_ep;

    if (label.number != link->received) {
        tsr_ucx_packet_t *const packet = tsr_malloc(sizeof *packet + listed + apart);
        *packet = (tsr_ucx_packet_t){link->early, link, listed + apart, label};
        memcpy(packet->records, records, listed);
        memcpy(packet->records + listed, data, apart);
        link->early = packet;
        return UCS_OK;
    }
    deliver(link, records, listed, apart ? data : NULL);
    deliver_early(link);
    if (link->serving)
        transmit(link);
    return UCS_OK;
}

void tsr_ucx_packets_start(tsr_ucx_worker_t *worker)
{
    const ucp_am_handler_param_t handler = {
        .field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_FLAGS |
                      UCP_AM_HANDLER_PARAM_FIELD_CB | UCP_AM_HANDLER_PARAM_FIELD_ARG,
        .id = PACKET_ID,
        .flags = UCP_AM_FLAG_WHOLE_MSG,
        .cb = on_packet,
        .arg = worker};
    tsr_ucx_require(ucp_worker_set_am_recv_handler(worker->handle, &handler), "receive messages");
}

static void free_list(tsr_ucx_packet_t *packet)
{
    for (tsr_ucx_packet_t *next; packet; packet = next) {
        next = packet->next;
        free(packet);
    }
}

void tsr_ucx_packets_stop(tsr_ucx_worker_t *worker)
{
    for (tsr_ucx_link_t *link = worker->links; link; link = link->next) {
        free(link->open);
        free_list(link->early);
    }
    free_list(worker->spare);
}
