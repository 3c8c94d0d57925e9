/* The detector's messages. An act or a clock must reach its PE before anyone who has seen the
 * operation's effect asks about it. On one node an inbox keeps all senders' messages in order, and
 * a PE asks even itself by message, so nobody waits. Across hosts the sender waits for a receipt.
 * A clock travels ahead of the requests that use it, and only when it has changed. */
#include "oshmem/tools/check/races/request.h"

enum {
    PIECE = TSR_AM_PAYLOAD_MIN / sizeof(tsr_stamp_t) / 2
};

typedef struct reply {
    tsr_ticket_t ticket;
    uint64_t goes_on;
    tsr_race_tally_t tally;
} reply_t;

typedef struct answer {
    tsr_clock_t *clock;
    tsr_race_tally_t tally;
    atomic_bool whole;
} answer_t;

typedef struct peer {
    tsr_clock_t *sent;     /* under `sending` */
    tsr_clock_t *received; /* its requests are handled one at a time */
} peer_t;

static pthread_mutex_t sending = PTHREAD_MUTEX_INITIALIZER;
static peer_t *peers;
static bool one_node;

void tsr_race_messages_start(void)
{
    const int npes = tsr_job()->npes;
    if (!peers)
        peers = tsr_calloc((size_t)npes, sizeof *peers);
    one_node = true;
    for (int pe = 0; pe < npes; pe++)
        one_node &= tsr_segment(TSR_SEGMENT_HEAP)->mapped[pe] != NULL;
}

static void post(int pe, const request_t *request, const void *payload, size_t bytes)
{
    tsr_am_send(tsr_default_ctx(), pe,
                &(tsr_am_t){TSR_CHK_RACE, false, request, sizeof *request, payload, bytes});
}

static void post_clock(int pe, tsr_clock_t *clock)
{
    if (peers[pe].sent == clock)
        return;
    tsr_clock_drop(peers[pe].sent);
    peers[pe].sent = tsr_clock_keep(clock);
    const size_t count = clock ? clock->count : 0;
    for (size_t done = 0; done == 0 || done < count; done += PIECE)
        post(pe, &(request_t){.subject = done ? CLOCK_GOES_ON : CLOCK_BEGINS},
             clock ? clock->stamps + done : NULL,
             tsr_min(count - done, PIECE) * sizeof(tsr_stamp_t));
}

/* `clock` may be NULL, if the request has no use for one. */
static void call(int pe, request_t request, tsr_clock_t *const *clock, const void *payload,
                 size_t bytes, answer_t *answer)
{
    if (request.awaited)
        request.ticket =
            tsr_ticket_issue(pe, TSR_CHK_RACE_REPLY, (const void *)&answer, sizeof(answer_t *));
    pthread_mutex_lock(&sending);
    if (clock)
        post_clock(pe, *clock);
    post(pe, &request, payload, bytes);
    pthread_mutex_unlock(&sending);
    for (tsr_wait_t wait = {0}; request.awaited && !answer->whole;)
        tsr_wait_step(&wait);
}

static tsr_clock_t *ask(int pe, subject_t subject, tsr_extent_t extent)
{
    answer_t answer = {0};
    call(pe, (request_t){subject, true, 0, extent}, NULL, NULL, 0, &answer);
    return answer.clock;
}

void tsr_race_send_access(int pe, const tsr_event_t *event, tsr_extent_t extent)
{
    call(pe, (request_t){ACCESS, !one_node, 0, extent}, &event->clock, &event->act,
         sizeof event->act, &(answer_t){0});
}

tsr_clock_t *tsr_race_ask_observed(int pe, tsr_symm_t place, size_t bytes)
{
    return ask(pe, OBSERVE, tsr_span(place, bytes));
}

void tsr_race_send_clock(int pe, uint64_t key, tsr_clock_t *clock)
{
    call(pe, (request_t){PUT_CLOCK, !one_node, 0, {.start = key}}, &clock, NULL, 0, &(answer_t){0});
}

tsr_clock_t *tsr_race_ask_clock(int pe, uint64_t key)
{
    return ask(pe, GET_CLOCK, (tsr_extent_t){.start = key});
}

void tsr_race_send_to_threads(int pe, tsr_clock_t *clock)
{
    call(pe, (request_t){.subject = TELL_THREADS, .awaited = true}, &clock, NULL, 0,
         &(answer_t){0});
}

void tsr_race_send_finding(const tsr_finding_t *finding)
{
    call(0, (request_t){.subject = FINDING, .awaited = true}, NULL, finding, sizeof *finding,
         &(answer_t){0});
}

tsr_race_tally_t tsr_race_ask_tally(int pe)
{
    answer_t answer = {0};
    call(pe, (request_t){.subject = TALLY, .awaited = true}, NULL, NULL, 0, &answer);
    return answer.tally;
}

static void read_stamps(const tsr_am_t *message, const tsr_am_origin_t *origin, tsr_clock_t **clock)
{
    tsr_stamp_t stamps[PIECE];
    if (message->payload_bytes > sizeof stamps || message->payload_bytes % sizeof *stamps)
        tsr_am_refuse(message, origin, "a clock of %zu bytes", message->payload_bytes);
    if (message->payload_bytes == 0)
        return;
    memcpy(stamps, message->payload, message->payload_bytes);
    tsr_clock_add(clock, stamps, message->payload_bytes / sizeof *stamps);
}

static tsr_extent_t locate(const tsr_am_t *message, const tsr_am_origin_t *origin,
                           tsr_extent_t extent)
{
    if (extent.bytes == 0 || extent.count == 0 || extent.stride < extent.bytes ||
        extent.stride > PTRDIFF_MAX)
        tsr_am_refuse(message, origin, "%zu blocks of %zu bytes, %zu apart", extent.count,
                      extent.bytes, extent.stride);
    const size_t bytes = tsr_chk_extent((ptrdiff_t)extent.stride, extent.bytes, extent.count, 1);
    extent.start = (uintptr_t)tsr_am_place(message, origin, extent.start, bytes, TSR_READ);
    return extent;
}

static void accept_act(const tsr_am_t *message, const tsr_am_origin_t *origin, const tsr_act_t *act)
{
    if (act->pe < 0 || act->pe >= tsr_job()->npes || act->routine >= tsr_chk_routine_count)
        tsr_am_refuse(message, origin, "routine %u on PE %d", act->routine, act->pe);
    /* These become fields of a clock's key, where a larger one would stand for another PE. */
    if (act->thread >= TSR_RACE_THREADS || act->target < 0 || act->target >= tsr_job()->npes ||
        act->lane >= TSR_FIRST_LANE + TSR_RACE_LANES)
        tsr_am_refuse(message, origin, "thread %u, target %d and lane %u", act->thread, act->target,
                      act->lane);
}

static void take_finding(const tsr_am_t *message, const tsr_am_origin_t *origin)
{
    tsr_finding_t finding;
    tsr_am_read_payload(message, origin, &finding, sizeof finding);
    accept_act(message, origin, &finding.acts[0]);
    accept_act(message, origin, &finding.acts[1]);
    finding.owner = origin->pe;
    finding.object[TSR_TEXT - 1] = '\0';
    tsr_race_enqueue(&finding);
}

/* Returns the clock to answer with. */
static tsr_clock_t *serve(const tsr_am_t *message, const tsr_am_origin_t *origin,
                          const request_t *request)
{
    tsr_clock_t **const received = &peers[origin->pe].received;
    tsr_event_t event = {.clock = *received};
    switch (request->subject) {
    case CLOCK_BEGINS:
        tsr_clock_drop(*received);
        *received = NULL;
        read_stamps(message, origin, received);
        return NULL;
    case CLOCK_GOES_ON:
        read_stamps(message, origin, received);
        return NULL;
    case ACCESS:
        tsr_am_read_payload(message, origin, &event.act, sizeof event.act);
        accept_act(message, origin, &event.act);
        if (event.act.pe != origin->pe)
            tsr_am_refuse(message, origin, "an access by PE %d", event.act.pe);
        tsr_shadow_access(&event, locate(message, origin, request->extent), true);
        return NULL;
    case OBSERVE:
        return tsr_shadow_observe(locate(message, origin, request->extent).start,
                                  request->extent.bytes);
    case PUT_CLOCK:
        tsr_mailbox_put(request->extent.start, *received);
        return NULL;
    case GET_CLOCK:
        return tsr_mailbox_get(request->extent.start);
    case TELL_THREADS:
        tsr_race_tell_threads(*received);
        return NULL;
    case FINDING:
        take_finding(message, origin);
        return NULL;
    case TALLY:
        return NULL;
    default:
        tsr_am_refuse(message, origin, "subject %u", request->subject);
    }
}

void tsr_race_on_request(const tsr_am_t *message, const tsr_am_origin_t *origin)
{
    request_t request;
    tsr_am_read_header(message, origin, &request, sizeof request);
    if (!peers)
        tsr_am_refuse(message, origin, "a request before the race detector has started");
    tsr_clock_t *const clock = serve(message, origin, &request);
    const size_t count = clock ? clock->count : 0;
    for (size_t done = 0; request.awaited && (done == 0 || done < count); done += PIECE) {
        const reply_t reply = {request.ticket, done + PIECE < count, tsr_race_tally()};
        origin->spml->reply(origin,
                            &(tsr_am_t){TSR_CHK_RACE_REPLY, false, &reply, sizeof reply,
                                        clock ? clock->stamps + done : NULL,
                                        tsr_min(count - done, PIECE) * sizeof(tsr_stamp_t)});
    }
    tsr_clock_drop(clock);
}

void tsr_race_on_reply(const tsr_am_t *message, const tsr_am_origin_t *origin)
{
    reply_t reply;
    tsr_am_read_header(message, origin, &reply, sizeof reply);
    answer_t *const answer = *(answer_t **)tsr_ticket_claim(message, origin, reply.ticket);
    read_stamps(message, origin, &answer->clock);
    if (reply.goes_on) {
        tsr_ticket_keep(reply.ticket);
        return;
    }
    tsr_ticket_end(reply.ticket);
    answer->tally = reply.tally;
    answer->whole = true;
}
