/* Decodes what arrives, and runs the handlers in the order of sending.
 *
 * A packet without the job's secret is dropped unread, and nothing answers it. One that has the
 * secret comes from a member, so if it is malformed the job ends. */
#include "private.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Far more than the credit and the replies to it allow. */
enum {
    AHEAD_MAX = 1 << 20
};

typedef struct tsr_net_early {
    struct tsr_net_early *next;
    uint32_t number;
    size_t length;
    char records[];
} early_t;

static const struct {
    tsr_net_handler_t *run;
    size_t header_bytes;
} own_handlers[TSR_NET_HANDLERS_END] = {
    [TSR_NET_HELLO] = {tsr_net_on_hello, 0},
    [TSR_NET_PING] = {tsr_net_on_ping, 0},
    [TSR_NET_GOODBYE] = {tsr_net_on_goodbye, 0},
    [TSR_NET_KEY_WANTED] = {tsr_net_on_key_wanted, sizeof(tsr_net_key_header_t)},
    [TSR_NET_KEY] = {tsr_net_on_key, sizeof(tsr_net_key_header_t)},
    [TSR_NET_SIGNAL] = {tsr_net_on_signal, sizeof(tsr_net_signal_header_t)},
};

static _Noreturn void refuse_from(uint32_t pe, const char *what, uint64_t value)
{
    tsr_fatal(tsr_driver.where,
              "PE %" PRIu32 " sent a malformed packet, with %s %#" PRIx64 ".\n"
              "Check that all PEs use one version of Tessera, and that none overwrites memory.",
              pe, what, value);
}

void tsr_net_refuse(const tsr_net_link_t *link, const char *what, uint64_t value)
{
    refuse_from((uint32_t)link->pe, what, value);
}

static void dispatch(tsr_net_link_t *link, const tsr_am_t *message, bool is_reply)
{
    const tsr_am_origin_t origin = {link->pe, tsr_net.spml, link};
    if (message->handler < TSR_AM_HANDLERS)
        (is_reply ? tsr_am_deliver_reply : tsr_am_deliver)(message, &origin);
    else if (message->handler >= TSR_NET_HANDLERS_END)
        tsr_net_refuse(link, "the handler", message->handler);
    else if (message->header_bytes != own_handlers[message->handler].header_bytes)
        tsr_net_refuse(link, "a header of length", message->header_bytes);
    else
        own_handlers[message->handler].run(link, message);
}

/* `body`, unless it is empty, is the payload of the only record. */
static void deliver(tsr_net_link_t *link, const char *records, size_t length, const void *body,
                    size_t body_bytes)
{
    for (size_t at = 0; at < length;) {
        tsr_net_record_t record;
        if (length - at < sizeof record)
            tsr_net_refuse(link, "a record of length", length - at);
        memcpy(&record, records + at, sizeof record);
        const char *const header = records + at + sizeof record;
        const size_t left = length - at - sizeof record;
        if (record.header_bytes > tsr_min(left, TSR_AM_HEADER_MAX))
            tsr_net_refuse(link, "a header of length", record.header_bytes);
        const size_t after_header = left - record.header_bytes;
        if (record.payload_bytes > tsr_net.settings.packet_size ||
            (body_bytes ? at > 0 || after_header > 0 || record.payload_bytes != body_bytes
                        : record.payload_bytes > after_header))
            tsr_net_refuse(link, "a payload of length", record.payload_bytes);
        dispatch(link,
                 &(tsr_am_t){record.handler, false, header, record.header_bytes,
                             body_bytes ? body : header + record.header_bytes,
                             record.payload_bytes},
                 record.is_reply);
        at += tsr_net_record_length(record.header_bytes, record.payload_bytes);
    }
    if (++link->handled - link->told >= TSR_NET_WINDOW / 2)
        tsr_net_on_ping(link, NULL);
}

/* The list is in the order of the numbers. */
static void keep(tsr_net_link_t *link, uint32_t number, const char *records, size_t length,
                 const void *body, size_t body_bytes)
{
    const uint32_t ahead = number - link->handled;
    early_t **at = &link->early;
    while (*at && (*at)->number - link->handled < ahead)
        at = &(*at)->next;
    if (ahead > AHEAD_MAX || (*at && (*at)->number == number))
        tsr_net_refuse(link, "the number", number);
    early_t *const early = tsr_malloc(sizeof *early + length + body_bytes);
    *early = (early_t){*at, number, length + body_bytes};
    memcpy(early->records, records, length);
    if (body_bytes)
        memcpy(early->records + length, body, body_bytes);
    *at = early;
}

static void take_acknowledgement(tsr_net_link_t *link, uint32_t handled)
{
    if (tsr_net_is_acknowledged(link, handled))
        return;
    if (handled - link->acknowledged > link->sent - link->acknowledged)
        tsr_net_refuse(link, "the acknowledgement", handled);
    link->acknowledged = handled;
    if (link->rounds.begun != link->rounds.ended)
        tsr_net_activate(link);
}

/* It takes the same time however much of a guess is right. */
static bool has_secret(const tsr_net_label_t *label)
{
    const uint64_t *const ours = tsr_net.secret.words;
    return ((label->secret.words[0] ^ ours[0]) | (label->secret.words[1] ^ ours[1])) == 0;
}

void tsr_net_receive(tsr_net_worker_t *worker, const void *head, size_t head_bytes,
                     const void *body, size_t body_bytes)
{
    tsr_net_label_t label;
    if (head_bytes < sizeof label)
        return;
    memcpy(&label, head, sizeof label);
    if (!has_secret(&label))
        return;
    if (label.pe >= (uint32_t)tsr_net.job->npes)
        refuse_from(label.pe, "the sender", label.pe);
    tsr_net_link_t *const link = label.worker < (uint32_t)tsr_net.settings.max_workers
                                     ? tsr_net_link_from(worker, (int)label.pe, label.worker)
                                     : NULL;
    if (!link)
        refuse_from(label.pe, "the worker", label.worker);
    tsr_net_heard(link->pe);
    take_acknowledgement(link, label.handled);

    const char *const records = (const char *)head + sizeof label;
    const size_t length = head_bytes - sizeof label;
    if (length == 0)
        return;
    if (label.number != link->handled) {
        keep(link, label.number, records, length, body, body_bytes);
        return;
    }
    deliver(link, records, length, body, body_bytes);
    while (link->early && link->early->number == link->handled) {
        early_t *const early = link->early;
        deliver(link, early->records, early->length, NULL, 0);
        link->early = early->next;
        free(early);
    }
}

void tsr_net_on_ping(tsr_net_link_t *link, const tsr_am_t *message)
{
    (void)message;
    link->owes_label = true;
    tsr_net_activate(link);
}

void tsr_net_early_free(tsr_net_link_t *link)
{
    for (early_t *next; link->early; link->early = next) {
        next = link->early->next;
        free(link->early);
    }
}
