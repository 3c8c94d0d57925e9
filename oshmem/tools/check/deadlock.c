/* While PE 0 is blocked, its monitor asks all PEs, round after round, whether they are too. One
 * that is first completes what it has in flight, active messages and their handlers included, and
 * then gives the number of calls that it has ever begun. If that stays the same everywhere from
 * one round to the next, nothing was sent in between and all that was sent before has landed. If it
 * stays so for further rounds, in which every waiter has looked again, none can ever go on. This is
 * the repeated counting of Mattern, "Algorithms for distributed termination detection", 1987. */
#include "oshmem/tools/check/private.h"

enum {
    QUIET_ROUNDS = 3, /* then one more, which also collects the report */
    PARTIES_MAX = 32  /* from one PE */
};

static const uint64_t interval = 300 * TSR_MILLISECOND;

typedef struct status {
    uint32_t blocked, looked; /* not bools, which could arrive with any bits */
    uint64_t calls;
    size_t count;
    tsr_party_t parties[PARTIES_MAX];
} status_t;

_Static_assert(sizeof(status_t) <= TSR_AM_PAYLOAD_MIN, "a status is one message");

typedef enum probe {
    NO_PROBE,
    BRIEF,
    DETAILED
} probe_t;

static _Atomic probe_t asked;

/* PE 0's. The handler has the totals while answers are missing, and the monitor otherwise. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_int missing;
static tsr_survey_t total;
static tsr_party_t *parties;
static size_t party_count;
static bool round_open;
static int quiet_rounds;
static uint64_t calls_before;
static uint64_t next_round;

void tsr_chk_deadlock_start(void)
{
    asked = NO_PROBE;
    missing = 0;
    round_open = false;
    quiet_rounds = 0;
    calls_before = 0;
}

void tsr_chk_on_probe(const tsr_am_t *message, const tsr_am_origin_t *origin)
{
    probe_t probe;
    tsr_am_read_payload(message, origin, &probe, sizeof probe);
    if (origin->pe != 0 || (probe != BRIEF && probe != DETAILED))
        tsr_am_refuse(message, origin, "probe %u, where only PE 0 sends %d or %d", probe, BRIEF,
                      DETAILED);
    asked = probe;
    tsr_chk_monitor_wake();
}

static void complete(tsr_context_record_t *context, const tsr_call_t *unused)
{
    (void)unused;
    TSR_REAL(pshmem_ctx_quiet)((shmem_ctx_t)context->object.start);
}

static void answer(probe_t probe)
{
    const tsr_survey_t before = tsr_chk_survey();
    status_t status = {.blocked = before.blocked, .looked = before.looked, .calls = before.calls};
    if (status.blocked) {
        TSR_REAL(pshmemx_am_quiet)();
        tsr_chk_each_context(complete, NULL);
        const tsr_survey_t after = tsr_chk_survey();
        status.blocked = after.blocked && after.calls == status.calls;
    }
    if (status.blocked && probe == DETAILED) {
        status.count = tsr_chk_list_blocked(status.parties, PARTIES_MAX / 2);
        status.count +=
            tsr_chk_list_held(status.parties + status.count, PARTIES_MAX - status.count);
    }
    tsr_chk_send(0, TSR_CHK_STATUS, &status,
                 offsetof(status_t, parties) + status.count * sizeof *status.parties);
}

void tsr_chk_on_status(const tsr_am_t *message, const tsr_am_origin_t *origin)
{
    const size_t fixed = offsetof(status_t, parties);
    status_t status;
    if (message->payload_bytes < fixed || message->payload_bytes > sizeof status)
        tsr_am_refuse(message, origin, "a payload of %zu bytes", message->payload_bytes);
    memcpy(&status, message->payload, message->payload_bytes);
    if (tsr_chk_bytes(status.count, sizeof *status.parties) != message->payload_bytes - fixed)
        tsr_am_refuse(message, origin, "%zu parties in %zu bytes", status.count,
                      message->payload_bytes);
    for (size_t i = 0; i < status.count; i++)
        tsr_chk_accept_party(message, origin, &status.parties[i]);

    pthread_mutex_lock(&lock);
    if (missing == 0) {
        pthread_mutex_unlock(&lock);
        tsr_am_refuse(message, origin, "an answer to no probe");
    }
    total.blocked &= status.blocked != 0;
    total.looked &= status.looked != 0;
    total.calls += status.calls;
    if (status.count) {
        tsr_party_t *const more = reallocarray(parties, party_count + status.count, sizeof *more);
        if (!more)
            tsr_fatal("check", "out of memory.");
        parties = more;
        memcpy(parties + party_count, status.parties, status.count * sizeof *parties);
        party_count += status.count;
    }
    if (--missing == 0)
        tsr_chk_monitor_wake();
    pthread_mutex_unlock(&lock);
}

/* The PE that holds the lock which `pe` waits for, or -1. */
static int obstacle(int pe)
{
    for (size_t i = 0; i < party_count; i++) {
        if (parties[i].pe != pe || parties[i].claim != TSR_WANTS)
            continue;
        for (size_t j = 0; j < party_count; j++)
            if (parties[j].claim == TSR_HOLDS && parties[j].place == parties[i].place)
                return parties[j].pe;
    }
    return -1;
}

/* Follows each PE's chain of holders until it ends, joins an earlier chain or meets itself. */
static int pe_in_cycle(void)
{
    const int npes = tsr_job()->npes;
    int *const chain = tsr_calloc((size_t)npes, sizeof *chain);
    int found = -1;
    for (int first = 0; first < npes && found < 0; first++) {
        int pe = first;
        for (; pe >= 0 && !chain[pe]; pe = obstacle(pe))
            chain[pe] = first + 1;
        if (pe >= 0 && chain[pe] == first + 1)
            found = pe;
    }
    free(chain);
    return found;
}

static _Noreturn void report(void)
{
    char headline[640] = "deadlock: every PE is blocked in the library, and nothing is in flight.";
    const int first = pe_in_cycle();
    if (first < 0)
        tsr_chk_report(headline, parties, party_count,
                       "Look for a missing put, signal or unlock, and for collectives that differ "
                       "in order, team or active set.");
    size_t length = strlen(headline);
    length += (size_t)sprintf(headline + length, "\nLock cycle: PE %d", first);
    int pe = first;
    do {
        pe = obstacle(pe);
        length += (size_t)sprintf(headline + length, " waits for PE %d%s", pe,
                                  pe == first ? "." : ", which");
    } while (pe != first && length + 64 < sizeof headline);
    tsr_chk_report(headline, parties, party_count, "Take locks in the same order on all PEs.");
}

static void judge_round(void)
{
    round_open = false;
    next_round = tsr_now() + interval;
    if (!total.blocked || total.calls != calls_before)
        quiet_rounds = 0;
    else if (total.looked && quiet_rounds++ == QUIET_ROUNDS)
        report();
    calls_before = total.blocked ? total.calls : 0;
}

static void begin_round(void)
{
    const probe_t probe = quiet_rounds == QUIET_ROUNDS ? DETAILED : BRIEF;
    pthread_mutex_lock(&lock);
    total = (tsr_survey_t){.blocked = true, .looked = true};
    party_count = 0;
    pthread_mutex_unlock(&lock);
    round_open = true;
    missing = tsr_job()->npes;
    for (int pe = 0; pe < tsr_job()->npes; pe++)
        tsr_chk_send(pe, TSR_CHK_PROBE, &probe, sizeof probe);
}

void tsr_chk_seek_deadlock(void)
{
    const probe_t probe = atomic_exchange(&asked, NO_PROBE);
    if (probe != NO_PROBE)
        answer(probe);
    if (tsr_job()->pe != 0 || missing > 0)
        return;
    if (round_open)
        judge_round();
    if (tsr_now() < next_round)
        return;
    if (tsr_chk_all_blocked())
        begin_round();
    else
        next_round = tsr_now() + interval;
}
