/* The card's workers and their command queues. */
#include "private.h"

#include <stdlib.h>
#include <string.h>

tsr_driver_t tsr_driver = {.name = "card",
                           .where = "spml/card",
                           .advice = "check that it runs on this machine",
                           .version = "the test card",
                           .registers_local = true};

card_t card;
card_panel_t card_panel;

const char *tsr_driver_open(const tsr_net_settings_t *settings, bool emulate)
{
    (void)emulate;
    tsr_driver.rma = settings->rma != TSR_NET_RMA_MESSAGES;
    card_start();
    return NULL;
}

void tsr_driver_prepare_to_close(bool abrupt)
{
    (void)abrupt;
    card_stop();
}

void tsr_driver_close(void)
{
    card.worker_count = 0;
}

tsr_driver_worker_t *tsr_driver_worker_create(tsr_net_worker_t *owner)
{
    tsr_driver_worker_t *const worker = tsr_calloc(1, sizeof *worker);
    worker->owner = owner;
    mtx_lock(&card.lock);
    worker->address = card.address;
    worker->address.worker = card.worker_count;
    card.workers[card.worker_count++] = worker;
    mtx_unlock(&card.lock);
    return worker;
}

void tsr_driver_worker_destroy(tsr_driver_worker_t *worker)
{
    for (tsr_driver_endpoint_t *next; worker->endpoints; worker->endpoints = next) {
        next = worker->endpoints->next;
        free(worker->endpoints);
    }
    card_frames_free(&worker->inbox);
    free(worker);
}

void *tsr_driver_address(tsr_driver_worker_t *worker, size_t *bytes)
{
    *bytes = sizeof worker->address;
    return memcpy(tsr_malloc(*bytes), &worker->address, *bytes);
}

tsr_driver_endpoint_t *tsr_driver_connect(tsr_driver_worker_t *worker, const void *address,
                                          tsr_net_link_t *link)
{
    tsr_driver_endpoint_t *const endpoint = tsr_malloc(sizeof *endpoint);
    *endpoint = (tsr_driver_endpoint_t){.worker = worker, .link = link, .next = worker->endpoints};
    memcpy(&endpoint->address, address, sizeof endpoint->address);
    worker->endpoints = endpoint;
    return endpoint;
}

static card_frame_t *reversed(card_frame_t *list)
{
    card_frame_t *result = NULL;
    for (card_frame_t *next; list; list = next) {
        next = list->next;
        list->next = result;
        result = list;
    }
    return result;
}

bool tsr_driver_progress(tsr_driver_worker_t *worker)
{
    bool any = false;
    mtx_lock(&card.lock);
    for (card_command_t *command = worker->commands; command < worker->commands + CARD_QUEUE;
         command++) {
        if (command->state != CARD_COMPLETE)
            continue;
        command->state = CARD_FREE;
        any = true;
        if (command->endpoint->refused && command->request)
            tsr_net_fail(command->request, tsr_driver_failure());
        else if (command->endpoint->refused)
            tsr_net_broken(command->endpoint->link, tsr_driver_failure());
        else if (command->request)
            tsr_net_complete(command->request);
    }
    card_frame_t *inbox = reversed(worker->inbox);
    worker->inbox = NULL;
    mtx_unlock(&card.lock);

    any |= inbox != NULL;
    for (const card_frame_t *frame = inbox; frame; frame = frame->next)
        tsr_net_receive(worker->owner, frame->data, frame->header.bytes, NULL, 0);
    card_frames_free(&inbox);
    return any;
}

int tsr_driver_descriptor(tsr_driver_worker_t *worker)
{
    (void)worker;
    return -1;
}

bool tsr_driver_arm(tsr_driver_worker_t *worker)
{
    (void)worker;
    tsr_fatal("card", "the engine waits for an event that this card does not have.");
}

/* It takes no lock that a test could count, and allocates nothing. */
static tsr_net_status_t queue(tsr_driver_endpoint_t *endpoint, card_header_t header,
                              const tsr_net_local_t *local, atomic_size_t *counter)
{
    static uint64_t commands;
    tsr_driver_worker_t *const worker = endpoint->worker;
    mtx_lock(&card.lock);
    card_command_t *command = worker->commands;
    while (command < worker->commands + CARD_QUEUE && command->state != CARD_FREE)
        command++;
    if (endpoint->refused || command == worker->commands + CARD_QUEUE) {
        const tsr_net_status_t status = endpoint->refused ? TSR_NET_FAILED : TSR_NET_BUSY;
        mtx_unlock(&card.lock);
        return status;
    }
    header.from = worker->address;
    header.to = endpoint->address;
    *command = (card_command_t){.state = CARD_QUEUED,
                                .header = header,
                                .endpoint = endpoint,
                                .request = local->request,
                                .buffer = local->buffer,
                                .number = ++commands,
                                .due = card_random() % 8 ? 0 : card_delay()};
    if (header.kind < CARD_FLUSH && local->request) {
        command->local_key = card_key_of(local->region);
        card_require_registered(command->local_key, (uintptr_t)local->buffer, header.bytes,
                                "an operation's local buffer");
    }
    const bool injected =
        header.kind == CARD_PUT && header.bytes <= CARD_INJECT && card_random() % 2;
    if (injected) {
        command->buffer = memcpy(command->injected, local->buffer, header.bytes);
        command->local_key = 0;
        command->request = NULL;
    }
    /* The buffer of an atomic that does not fetch is free at once. */
    if (header.kind == CARD_ATOMIC && !header.fetch && card_random() % 2) {
        command->local_key = 0;
        command->request = NULL;
        tsr_net_complete(local->request);
    }
    ++*counter;
    card_ring();
    mtx_unlock(&card.lock);
    return injected || !local->request ? TSR_NET_DONE : TSR_NET_PENDING;
}

const char *tsr_driver_failure(void)
{
    return "its card is gone";
}

tsr_net_status_t tsr_driver_send(tsr_driver_endpoint_t *endpoint, const void *head,
                                 size_t head_bytes, const void *body, size_t body_bytes,
                                 tsr_net_request_t *request)
{
    if (body_bytes || head_bytes > CARD_FRAME)
        tsr_fatal("card", "a message of %zu bytes, and %zu of the program's at %p.", head_bytes,
                  body_bytes, body);
    return queue(endpoint, (card_header_t){.kind = CARD_MESSAGE, .bytes = head_bytes},
                 &(tsr_net_local_t){.buffer = (void *)head, .request = request},
                 &card_panel.messages);
}

static card_header_t access_to(card_kind_t kind, uint64_t address, const tsr_driver_key_t *key,
                               size_t bytes)
{
    return (card_header_t){
        .kind = kind, .key = card_key_value(key), .address = address, .bytes = bytes};
}

tsr_net_status_t tsr_driver_put(tsr_driver_endpoint_t *endpoint, const tsr_net_local_t *local,
                                size_t bytes, uint64_t address, tsr_driver_key_t *key)
{
    return queue(endpoint, access_to(CARD_PUT, address, key, bytes), local, &card_panel.puts);
}

tsr_net_status_t tsr_driver_get(tsr_driver_endpoint_t *endpoint, const tsr_net_local_t *local,
                                size_t bytes, uint64_t address, tsr_driver_key_t *key)
{
    return queue(endpoint, access_to(CARD_GET, address, key, bytes), local, &card_panel.gets);
}

tsr_net_status_t tsr_driver_post_get(tsr_driver_endpoint_t *endpoint, void *dest, size_t bytes,
                                     uint64_t address, tsr_driver_key_t *key)
{
    return queue(endpoint, access_to(CARD_GET, address, key, bytes),
                 &(tsr_net_local_t){.buffer = dest}, &card_panel.gets);
}

tsr_net_status_t tsr_driver_atomic(tsr_driver_endpoint_t *endpoint, const tsr_net_local_t *local,
                                   const tsr_amo_t *amo, bool fetch, uint64_t address,
                                   tsr_driver_key_t *key)
{
    card_header_t header = access_to(CARD_ATOMIC, address, key, amo->width);
    header.amo = *amo;
    header.fetch = fetch;
    return queue(endpoint, header, local, &card_panel.atomics);
}

tsr_net_status_t tsr_driver_flush(tsr_driver_endpoint_t *endpoint, tsr_net_request_t *request)
{
    return queue(endpoint, (card_header_t){.kind = CARD_FLUSH},
                 &(tsr_net_local_t){.request = request}, &card_panel.flushes);
}

#include "mca/common/net/shortcut.h"
