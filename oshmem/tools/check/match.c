/* Compares the members' calls. Each sends its nth call on a stream to the stream's leader. If the
 * call may block, they wait for the leader's word that all agree, so the library never runs a
 * collective that is wrong. The messages are the checker's own, and complete nothing. */
#include "oshmem/tools/check/private.h"

enum {
    BUCKETS = 1024
};

/* A member that waits has a ticket, whose note is the address of a word for the sum plus one. One
 * that does not may have any number of calls open, so it has a serial number instead, or 0. */
typedef struct release {
    uint64_t waits;
    uint64_t ticket;
    uint64_t sum;
} release_t;

typedef struct arrival {
    uint64_t stream, number, signature, amount;
    int rank, size;
    release_t release;
    tsr_party_t party;
} arrival_t;

typedef struct gathering {
    struct gathering *next;
    uint64_t stream, number, signature, sum;
    int size;
    bool attended; /* by the leader's calling thread, which then ends it */
    atomic_int count;
    arrival_t arrivals[]; /* in the order of their coming */
} gathering_t;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static gathering_t *open_ones[BUCKETS];
static gathering_t *unattended; /* complete, for the monitor to end */
static _Atomic(gathering_t *) conflict;

static gathering_t *admit(const arrival_t *arrival)
{
    pthread_mutex_lock(&lock);
    gathering_t **link = &open_ones[tsr_chk_mix(arrival->stream, arrival->number) % BUCKETS];
    while (*link && ((*link)->stream != arrival->stream || (*link)->number != arrival->number))
        link = &(*link)->next;
    if (!*link) {
        *link = tsr_malloc(sizeof **link + (size_t)arrival->size * sizeof *arrival);
        **link = (gathering_t){.stream = arrival->stream,
                               .number = arrival->number,
                               .signature = arrival->signature,
                               .size = arrival->size};
    }
    gathering_t *const gathering = *link;
    /* A stream's id stands for its members, so not even a wrong program gets here. */
    if (arrival->size != gathering->size || gathering->count == gathering->size) {
        const int first = gathering->arrivals[0].party.pe;
        const int size = gathering->size;
        const int count = gathering->count;
        pthread_mutex_unlock(&lock);
        tsr_fatal(
            "check",
            "PE %d arrives as one of %d members, where PE %d began a meeting of %d that has %d.",
            arrival->party.pe, arrival->size, first, size, count);
    }
    gathering->arrivals[gathering->count] = *arrival;
    gathering->sum += arrival->amount;
    gathering->attended |= arrival->rank == 0 && arrival->release.waits;
    if (arrival->signature != gathering->signature && !conflict) {
        conflict = gathering;
        tsr_chk_monitor_wake();
    }
    const bool complete = gathering->count + 1 == gathering->size && gathering != conflict;
    if (complete)
        *link = gathering->next;
    if (complete && !gathering->attended) {
        gathering->next = unattended;
        unattended = gathering;
    }
    gathering->count++;
    pthread_mutex_unlock(&lock);
    return gathering;
}

void tsr_chk_on_arrival(const tsr_am_t *message, const tsr_am_origin_t *origin)
{
    arrival_t arrival;
    tsr_am_read_payload(message, origin, &arrival, sizeof arrival);
    if (arrival.rank < 1 || arrival.rank >= arrival.size || arrival.size > tsr_job()->npes)
        tsr_am_refuse(message, origin, "rank %d of %d", arrival.rank, arrival.size);
    tsr_chk_accept_party(message, origin, &arrival.party);
    admit(&arrival);
}

void tsr_chk_on_release(const tsr_am_t *message, const tsr_am_origin_t *origin)
{
    release_t release;
    tsr_am_read_payload(message, origin, &release, sizeof release);
    if (!release.waits) {
        tsr_chk_matched(release.ticket);
        return;
    }
    _Atomic uint64_t *const word =
        *(_Atomic uint64_t **)tsr_ticket_claim(message, origin, release.ticket);
    tsr_ticket_end(release.ticket);
    *word = release.sum + 1;
}

static void dismiss(gathering_t *gathering)
{
    for (int i = 0; i < gathering->size; i++) {
        arrival_t *const arrival = &gathering->arrivals[i];
        arrival->release.sum = gathering->sum;
        if (arrival->release.waits ? arrival->rank != 0 : arrival->release.ticket != 0)
            tsr_chk_send(arrival->party.pe, TSR_CHK_RELEASE, &arrival->release,
                         sizeof arrival->release);
    }
    free(gathering);
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
    for (; *text; text++)
        hash = tsr_chk_mix(hash, (unsigned char)*text);
    return hash;
}

static arrival_t describe(const tsr_call_t *call, tsr_stream_t *stream,
                          const tsr_meeting_t *meeting)
{
    arrival_t arrival = {.stream = stream->id,
                         .number = stream->calls++,
                         .signature =
                             hash_text(hash_text(1, meeting->identity), meeting->arguments),
                         .amount = meeting->amount,
                         .rank = stream->rank,
                         .size = stream->size,
                         .party = {.pe = tsr_job()->pe, .site = call->site}};
    snprintf(arrival.party.text, TSR_TEXT, "%s%s%s%s", call->routine,
             *meeting->arguments ? " with " : "", meeting->arguments, meeting->scope);
    return arrival;
}

uint64_t tsr_chk_meet(const tsr_call_t *call, tsr_stream_t *stream, const tsr_meeting_t *meeting)
{
    /* The library refuses a collective in a handler. */
    if (tsr_chk_in_handler())
        return meeting->amount;
    arrival_t arrival = describe(call, stream, meeting);
    arrival.release.waits = true;
    tsr_chk_block(&(tsr_blockage_t){.text = arrival.party.text + strlen(call->routine)});
    uint64_t sum;
    if (stream->rank == 0) {
        gathering_t *const gathering = admit(&arrival);
        for (tsr_wait_t wait = {0}; gathering->count < gathering->size || conflict;)
            tsr_wait_idle(&wait);
        sum = gathering->sum;
        dismiss(gathering);
    } else {
        _Atomic uint64_t word = 0;
        _Atomic uint64_t *const note = &word;
        arrival.release.ticket =
            tsr_ticket_issue(stream->leader, TSR_CHK_RELEASE, &note, sizeof note);
        tsr_chk_send(stream->leader, TSR_CHK_ARRIVAL, &arrival, sizeof arrival);
        for (tsr_wait_t wait = {0}; !atomic_load(&word);)
            tsr_wait_idle(&wait);
        sum = word - 1;
    }
    tsr_chk_unblock();
    return sum;
}

void tsr_chk_post(const tsr_call_t *call, tsr_stream_t *stream, const tsr_meeting_t *meeting,
                  uint64_t serial)
{
    arrival_t arrival = describe(call, stream, meeting);
    arrival.release.ticket = serial;
    if (stream->rank == 0)
        admit(&arrival);
    else
        tsr_chk_send(stream->leader, TSR_CHK_ARRIVAL, &arrival, sizeof arrival);
}

static _Noreturn void report_conflict(const gathering_t *gathering)
{
    /* The others are probably close behind, and show which call is the odd one. */
    for (const uint64_t end = tsr_now() + 300 * TSR_MILLISECOND;
         gathering->count < gathering->size && tsr_now() < end;)
        tsr_chk_monitor_pause();
    const size_t count = (size_t)gathering->count;
    tsr_party_t *const parties = tsr_calloc(count, sizeof *parties);
    for (size_t i = 0; i < count; i++)
        parties[i] = gathering->arrivals[i].party;
    tsr_chk_report("mismatch: the PEs' collective calls differ.", parties, count,
                   "All members must call the same routines in the same order, with the same "
                   "type, count, root, size and active set.");
}

static gathering_t *take_unattended(void)
{
    pthread_mutex_lock(&lock);
    gathering_t *const list = unattended;
    unattended = NULL;
    pthread_mutex_unlock(&lock);
    return list;
}

void tsr_chk_review_meetings(void)
{
    if (conflict)
        report_conflict(conflict);
    for (gathering_t *gathering = take_unattended(), *next; gathering; gathering = next) {
        next = gathering->next;
        dismiss(gathering);
    }
}

static void free_list(gathering_t *list)
{
    for (gathering_t *next; list; list = next) {
        next = list->next;
        free(list);
    }
}

void tsr_chk_forget_meetings(void)
{
    conflict = NULL;
    free_list(take_unattended());
    for (size_t i = 0; i < BUCKETS; i++) {
        free_list(open_ones[i]);
        open_ones[i] = NULL;
    }
}
