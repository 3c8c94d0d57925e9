/* Active messages, gathered into packets.
 *
 * A lazy message stays in its link's open packet until that is full, another message needs to go,
 * the program waits for anything, or the progress thread finds it overdue. That last case means a
 * program that sends and then computes, or polls its own memory, so from then on the first few
 * messages of each burst go at once, until the program is seen to wait in the library again. */
#include "private.h"

#include <stdlib.h>
#include <string.h>

enum {
    LEND_FROM = 96 * 1024,            /* bytes whose copy costs more than waiting for the send */
    PACKETS_MAX = 2 * TSR_NET_WINDOW, /* of a worker, so one slow peer does not hold up the rest */
    HELD_MAX = 64,
    CACHE_MAX = 16,
    EAGER_BURST = 4,
    BURST_GAP = 10000, /* nanoseconds between the end of one send and the next */
};

struct tsr_net_packet {
    tsr_net_request_t request;
    tsr_net_packet_t *next;
    size_t length;    /* of the records */
    const void *loan; /* the payload of the only record, left in the sender's buffer */
    size_t loan_bytes;
    bool *returned;
    tsr_net_label_t label; /* what is sent begins here */
    char records[];
};

_Static_assert(sizeof(tsr_net_label_t) + sizeof(tsr_net_record_t) + TSR_AM_HEADER_MAX <=
                   TSR_NET_PACKET_OVERHEAD,
               "a driver must have room for any packet");

static size_t capacity(void)
{
    return tsr_net_record_length(TSR_AM_HEADER_MAX, tsr_net.settings.packet_size);
}

static void finish_packet(tsr_net_request_t *request)
{
    tsr_net_packet_t *const packet = (tsr_net_packet_t *)request;
    tsr_net_worker_t *const worker = request->link->worker;
    worker->packets--;
    if (packet->returned)
        *packet->returned = true;
    if (worker->cache_count == CACHE_MAX) {
        free(packet);
        return;
    }
    packet->next = worker->cache;
    worker->cache = packet;
    worker->cache_count++;
}

bool tsr_net_is_packet(const tsr_net_request_t *request)
{
    return request->finish == finish_packet;
}

static void open_packet(tsr_net_link_t *link)
{
    tsr_net_worker_t *const worker = link->worker;
    tsr_net_packet_t *packet = worker->cache;
    if (packet) {
        worker->cache = packet->next;
        worker->cache_count--;
    } else {
        packet = tsr_malloc(sizeof *packet + capacity());
    }
    *packet = (tsr_net_packet_t){.request = {link, finish_packet, NULL}};
    link->open = packet;
}

static void close_packet(tsr_net_link_t *link)
{
    tsr_net_packet_t *const packet = link->open;
    if (!packet)
        return;
    link->open = NULL;
    packet->label = (tsr_net_label_t){tsr_net.secret, (uint32_t)tsr_net.job->pe,
                                      link->worker->number, link->sent, 0};
    link->sent += packet->length > 0;
    link->worker->packets++;
    *(link->queue ? &link->last_queued->next : &link->queue) = packet;
    link->last_queued = packet;
}

void tsr_net_transmit(tsr_net_link_t *link)
{
    if (link->owes_label && !link->open && !link->queue)
        open_packet(link);
    if (link->urgent || (link->owes_label && !link->queue))
        close_packet(link);
    link->urgent = false;

    while (link->queue && (link->endpoint || link->broken || tsr_net_connect(link))) {
        tsr_net_packet_t *const packet = link->queue;
        packet->label.handled = link->told = link->handled;
        link->owes_label = false;
        const tsr_net_status_t status =
            link->broken ? TSR_NET_DONE
                         : tsr_driver_send(link->endpoint, &packet->label,
                                           sizeof packet->label + packet->length, packet->loan,
                                           packet->loan_bytes, &packet->request);
        if (status == TSR_NET_BUSY) {
            tsr_net_activate(link);
            return;
        }
        link->queue = packet->next;
        tsr_net_checked(link, status);
        if (status != TSR_NET_PENDING)
            finish_packet(&packet->request);
    }
    /* It has had its acknowledgement, and may be gone at any moment. */
    if (link->departed && !link->queue)
        tsr_net_break(link);
}

static char *write_record(tsr_net_link_t *link, const tsr_am_t *message, size_t length,
                          bool is_reply)
{
    const tsr_net_record_t record = {(uint32_t)message->payload_bytes,
                                     (uint16_t)message->header_bytes, (uint8_t)message->handler,
                                     is_reply};
    char *const at = link->open->records + link->open->length;
    link->open->length += length;
    memset(at + length - 8, 0, 8);
    memcpy(at, &record, sizeof record);
    if (record.header_bytes)
        memcpy(at + sizeof record, message->header, record.header_bytes);
    return at + sizeof record + record.header_bytes;
}

static void append(tsr_net_link_t *link, const tsr_am_t *message, bool is_reply)
{
    const size_t length = tsr_net_record_length(message->header_bytes, message->payload_bytes);
    if (link->open && link->open->length + length > capacity())
        close_packet(link);
    if (!link->open)
        open_packet(link);
    tsr_copy(write_record(link, message, length, is_reply), message->payload,
             message->payload_bytes);
}

void tsr_net_append(tsr_net_link_t *link, const tsr_am_t *message)
{
    append(link, message, false);
}

void tsr_net_send_now(tsr_net_link_t *link, const tsr_am_t *message)
{
    tsr_net_append(link, message);
    link->urgent = true;
    tsr_net_transmit(link);
}

/* Sends a long payload from where it is, and waits until the driver is done with it. */
static void lend(tsr_net_link_t *link, const tsr_am_t *message)
{
    bool *const returned = &(bool){false};
    close_packet(link);
    open_packet(link);
    write_record(link, message, sizeof(tsr_net_record_t) + message->header_bytes, false);
    link->open->loan = message->payload;
    link->open->loan_bytes = message->payload_bytes;
    link->open->returned = returned;
    close_packet(link);
    tsr_net_transmit(link);
    for (tsr_wait_t wait = {0}; !*returned;)
        tsr_net_pause(link->worker, &wait);
}

/* Returns whether there was any. */
bool tsr_net_send_held(tsr_net_worker_t *worker, bool overdue)
{
    const bool any = worker->held != NULL;
    if (!overdue)
        worker->last_sent = 0;
    while (worker->held) {
        tsr_net_link_t *const link = worker->held;
        worker->held = link->next_held;
        link->held = false;
        if (overdue && link->open)
            worker->last_sent = 1;
        link->urgent = true;
        tsr_net_transmit(link);
    }
    worker->held_count = 0;
    return any;
}

/* Only asked of a message that would open a packet, which keeps the clock out of a stream. */
static bool goes_at_once(tsr_net_worker_t *worker)
{
    if (!worker->last_sent)
        return false;
    if (tsr_now() - worker->last_sent > BURST_GAP)
        worker->eager = EAGER_BURST;
    return worker->eager > 0 && worker->eager--;
}

static void hold(tsr_net_link_t *link)
{
    tsr_net_worker_t *const worker = link->worker;
    link->held = true;
    link->next_held = worker->held;
    worker->held = link;
    if (++worker->held_count > HELD_MAX)
        tsr_net_send_held(worker, false);
}

static bool has_credit(const tsr_net_link_t *link)
{
    return (link->sent - link->acknowledged < TSR_NET_WINDOW &&
            link->worker->packets < PACKETS_MAX) ||
           link->broken;
}

void tsr_net_await_credit(tsr_net_link_t *link)
{
    for (tsr_wait_t wait = {0}; !has_credit(link);)
        tsr_net_pause(link->worker, &wait);
}

void tsr_net_send(void *ctx, int pe, const tsr_am_t *message)
{
    tsr_net_worker_t *const worker = ctx;
    tsr_net_last_used = worker->number;
    tsr_net_enter(worker);
    tsr_net_link_t *const link = worker->to[pe] ? worker->to[pe] : tsr_net_link_to(worker, pe);
    if (TSR_UNLIKELY(!has_credit(link)))
        tsr_net_await_credit(link);

    if (message->payload_bytes >= LEND_FROM && !tsr_driver.registers_local) {
        lend(link, message);
    } else if (!message->lazy) {
        tsr_net_send_now(link, message);
    } else if (!link->open && goes_at_once(worker)) {
        tsr_net_send_now(link, message);
        worker->last_sent = tsr_now();
    } else {
        tsr_net_append(link, message);
        if (link->queue)
            tsr_net_transmit(link);
        if (!link->held)
            hold(link);
    }
    tsr_net_leave(worker);
}

/* The replies to one packet go together, after its last handler. */
void tsr_net_reply(const tsr_am_origin_t *origin, const tsr_am_t *message)
{
    tsr_net_link_t *const link = origin->token;
    append(link, message, true);
    link->urgent = true;
    tsr_net_activate(link);
}

static void free_list(tsr_net_packet_t *packet)
{
    for (tsr_net_packet_t *next; packet; packet = next) {
        next = packet->next;
        free(packet);
    }
}

void tsr_net_packets_free(tsr_net_worker_t *worker)
{
    for (tsr_net_link_t *link = worker->links; link; link = link->next) {
        free(link->open);
        free_list(link->queue);
    }
    free_list(worker->cache);
}
