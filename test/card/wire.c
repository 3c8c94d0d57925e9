/* The card's thread, which sends the queued commands and takes in what arrives. */
#include "private.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    RETRY = 100000 /* nanoseconds, after a full socket or while frozen */
};

static int wire, doorbell;
static pthread_t thread;
static bool stopping, asleep;
static uint64_t state;
static card_frame_t *answers;

/* SplitMix64. */
uint64_t card_random(void)
{
    uint64_t z = state += UINT64_C(0x9e3779b97f4a7c15);
    z = (z ^ z >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ z >> 27) * UINT64_C(0x94d049bb133111eb);
    return z ^ z >> 31;
}

uint64_t card_delay(void)
{
    return tsr_now() + card_random() % ((uint64_t)card.lag * 1000 + 1);
}

void card_ring(void)
{
    if (asleep)
        eventfd_write(doorbell, 1);
    asleep = false;
}

card_frame_t *card_frame(const card_header_t *header, const void *data, size_t bytes)
{
    card_frame_t *const frame = tsr_malloc(sizeof *frame + bytes);
    *frame = (card_frame_t){.header = *header};
    frame->header.bytes = bytes;
    tsr_copy(frame->data, data, bytes);
    return frame;
}

void card_frames_free(card_frame_t **list)
{
    for (card_frame_t *next; *list; *list = next) {
        next = (*list)->next;
        free(*list);
    }
}

void card_send_answer(card_frame_t *frame)
{
    frame->header.kind = CARD_ANSWER;
    frame->header.to = frame->header.from;
    frame->next = answers;
    answers = frame;
}

static struct sockaddr_un socket_address(const card_address_t *address)
{
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    memcpy(name.sun_path + 1, address->socket, sizeof address->socket);
    return name;
}

/* Returns 0 or an error number. */
static int transmit(const card_header_t *header, const void *data, size_t bytes)
{
    struct sockaddr_un name = socket_address(&header->to);
    struct iovec parts[] = {{(void *)header, sizeof *header}, {(void *)data, bytes}};
    const struct msghdr message = {
        .msg_name = &name, .msg_namelen = sizeof name, .msg_iov = parts, .msg_iovlen = 2};
    return sendmsg(wire, &message, MSG_NOSIGNAL) < 0 ? errno : 0;
}

/* Sends the next frame of a command, whose buffer it reads only now. False if the wire is full. */
static bool send_part(card_command_t *command)
{
    card_header_t header = command->header;
    const bool has_data = header.kind == CARD_PUT || header.kind == CARD_MESSAGE;
    const bool answered = !has_data && (header.kind != CARD_ATOMIC || header.fetch);
    header.command = answered ? command : NULL;
    header.offset = command->sent;
    header.address += command->sent;
    header.bytes = tsr_min(header.bytes - command->sent, CARD_FRAME);
    if (command->local_key)
        card_require_registered(command->local_key, (uintptr_t)command->buffer,
                                command->header.bytes, "a queued operation's local buffer");
    const int error = transmit(&header, has_data ? command->buffer + command->sent : NULL,
                               has_data ? header.bytes : 0);
    if (error == EAGAIN)
        return false;
    command->sent += header.bytes;
    command->endpoint->refused |= error != 0;
    if (!error && !answered && !command->request)
        command->state = CARD_FREE;
    else if (error || command->sent == command->header.bytes)
        command->state = answered && !error ? CARD_SENT : CARD_COMPLETE;
    return true;
}

/* A flush follows only what has no request, unless the card keeps all in order. */
static bool is_held_up(const tsr_driver_worker_t *worker, const card_command_t *command)
{
    const bool flush = command->header.kind == CARD_FLUSH;
    for (const card_command_t *other = worker->commands;
         (flush || tsr_driver.ordered) && other < worker->commands + CARD_QUEUE; other++) {
        const bool unheard = flush && !other->request;
        if (other->endpoint == command->endpoint && other->number < command->number &&
            (other->state == CARD_QUEUED ? tsr_driver.ordered || unheard
                                         : other->state == CARD_SENT && unheard))
            return true;
    }
    return false;
}

/* Returns when to try again. */
static uint64_t send_commands(tsr_driver_worker_t *worker, uint64_t now)
{
    uint64_t next = UINT64_MAX;
    card_command_t *ready[CARD_QUEUE];
    size_t count = 0;
    for (card_command_t *command = worker->commands; command < worker->commands + CARD_QUEUE;
         command++) {
        if (command->state != CARD_QUEUED || is_held_up(worker, command))
            continue;
        if (command->due > now)
            next = tsr_min(next, command->due);
        else
            ready[count++] = command;
    }
    while (count > 0) {
        const size_t i = card_random() % count;
        next = tsr_min(next, send_part(ready[i]) ? now : now + RETRY);
        ready[i] = ready[--count];
    }
    return next;
}

static uint64_t send_all(uint64_t now)
{
    for (card_frame_t **at = &answers, *frame; (frame = *at);) {
        if (transmit(&frame->header, frame->data, frame->header.bytes) == EAGAIN) {
            at = &frame->next;
            continue;
        }
        *at = frame->next;
        free(frame);
    }
    uint64_t next = answers || card_panel.frozen ? now + RETRY : UINT64_MAX;
    for (uint32_t i = 0; i < card.worker_count && !card_panel.frozen; i++)
        next = tsr_min(next, send_commands(card.workers[i], now));
    return next;
}

static void take_answer(const card_header_t *header, const void *data)
{
    card_command_t *const command = header->command;
    if (header->bytes) {
        char *const dest = command->buffer + header->offset;
        if (command->local_key)
            card_require_registered(command->local_key, (uintptr_t)dest, header->bytes,
                                    "the destination of a get or an atomic");
        memcpy(dest, data, header->bytes);
    }
    command->answered += header->bytes;
    if (command->answered == command->header.bytes)
        command->state = CARD_COMPLETE;
}

static void receive_all(void)
{
    static struct {
        card_header_t header;
        char data[CARD_FRAME];
    } in;
    for (ssize_t length, count = 0;
         count < CARD_QUEUE && (length = recv(wire, &in, sizeof in, 0)) > 0; count++) {
        if (in.header.kind == CARD_ANSWER) {
            take_answer(&in.header, in.data);
            continue;
        }
        card_frame_t *const frame =
            card_frame(&in.header, in.data, (size_t)length - sizeof in.header);
        frame->header.bytes = in.header.bytes;
        card_serve(frame);
    }
}

static void *run(void *unused)
{
    mtx_lock(&card.lock);
    while (!stopping) {
        receive_all();
        const uint64_t now = tsr_now();
        const uint64_t next = tsr_min(send_all(now), card_settle(now));
        const uint64_t nap = tsr_min(next - now, 999999999);
        asleep = true;
        mtx_unlock(&card.lock);

        struct pollfd sources[] = {{wire, POLLIN, 0}, {doorbell, POLLIN, 0}};
        eventfd_t rings;
        if (ppoll(sources, 2, &(struct timespec){0, (long)nap}, NULL) > 0 && sources[1].revents)
            eventfd_read(doorbell, &rings);
        mtx_lock(&card.lock);
        asleep = false;
    }
    card_settle(UINT64_MAX);
    mtx_unlock(&card.lock);
    return unused;
}

void card_start(void)
{
    uint64_t unique = 0;
    getentropy(&unique, sizeof unique);
    snprintf(card.address.socket, sizeof card.address.socket, "card-%016llx",
             (unsigned long long)unique);
    const struct sockaddr_un name = socket_address(&card.address);
    wire = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    doorbell = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    if (bind(wire, (const struct sockaddr *)&name, sizeof name) != 0)
        tsr_fatal("card", "no socket: %s.", strerror(errno));
    state = (uint64_t)card.seed << 32 | (uint64_t)tsr_job()->pe;
    stopping = false;
    mtx_init(&card.lock, mtx_plain);
    thread = tsr_thread_start("test-card", run, NULL);
}

/* What is still queued is lost. */
void card_stop(void)
{
    mtx_lock(&card.lock);
    stopping = true;
    card_ring();
    mtx_unlock(&card.lock);
    pthread_join(thread, NULL);
    card_frames_free(&answers);
    close(wire);
    close(doorbell);
}
