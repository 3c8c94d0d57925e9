/* A PE that has waited a while in a collective asks the member before it how many collectives it
 * made on that group. The answer comes only when that member has waited a while in shmem_finalize,
 * and so is final: a PE that has begun more can never finish. After any other answer, the member
 * before that one is asked. So each PE is asked about once for a group, and if some members have
 * finalized and the others wait, one of those hears of it.
 *
 * The next PE of the world is told unasked, in case it waits in a component that is never idle. */
#include "oshmem/core/diagnosis/peer_exit.h"

#include "opal/process/stacks.h"
#include "opal/progress/wait.h"
#include "oshmem/core/group/group.h"
#include "oshmem/core/group/team.h"
#include "oshmem/core/rma/context.h"

#include <signal.h>
#include <stdlib.h>
#include <tessera/decode.h>

typedef struct note {
    tsr_group_key_t key;
    uint64_t calls;
    int32_t pe; /* the sender */
    int32_t is_answer;
} note_t;

typedef struct question {
    struct question *next;
    note_t note;
} question_t;

enum {
    ASKED = 1,
    LEFT = 2
};

static _Atomic(question_t *) questions;
static atomic_uchar *peers;
static uint64_t leaving_since;
static bool told_next;

static void send_note(int pe, tsr_group_key_t key, bool is_answer, uint64_t calls)
{
    const note_t note = {key, calls, tsr_state.job.pe, is_answer};
    tsr_am_send(&tsr_default_context.routes, pe,
                &(tsr_am_t){TSR_AM_PEER_EXIT, false, &note, sizeof note, NULL, 0});
}

static int member_before(const tsr_group_t *group, int distance)
{
    return tsr_group_pe(group, (group->rank + group->size - distance) % group->size);
}

static void take_answer(tsr_core_group_t *group, void *argument)
{
    const note_t *const note = argument;
    tsr_exited_members_t *const exited = &group->exited;
    if (!exited->limit || note->calls + 1 < exited->limit) {
        exited->earliest = note->pe;
        exited->limit = note->calls + 1;
    }
    const int asked = exited->asked;
    if (note->pe == member_before(&group->group, asked))
        exited->answered = asked;
}

static void on_note(const tsr_am_t *message, const tsr_am_origin_t *origin)
{
    note_t note;
    tsr_am_read_header(message, origin, &note, sizeof note);
    if (note.pe != origin->pe)
        tsr_am_refuse(message, origin, "a note in the name of PE %d", (int)note.pe);
    if (note.is_answer) {
        peers[note.pe] |= LEFT;
        tsr_group_visit(note.key, take_answer, &note);
        return;
    }
    question_t *const question = tsr_malloc(sizeof *question);
    *question = (question_t){questions, note};
    while (!atomic_compare_exchange_weak(&questions, &question->next, question))
        continue;
}

static void read_calls(tsr_core_group_t *group, void *calls)
{
    if (calls)
        *(uint64_t *)calls = group->calls;
}

/* An active set, and the group for a team's non-blocking calls, are made by their first call. A
 * team that is missing has been destroyed, by all its members. */
static void answer(int pe, tsr_group_key_t key)
{
    uint64_t calls = 0;
    if (tsr_group_visit(key, read_calls, &calls) || tsr_key_is_set(key) ||
        tsr_group_visit((tsr_group_key_t){key.id, 0}, read_calls, NULL))
        send_note(pe, key, true, calls);
}

static void empty_questions(bool answering)
{
    for (question_t *question = atomic_exchange(&questions, NULL), *next; question;
         question = next) {
        next = question->next;
        if (answering)
            answer(question->note.pe, question->note.key);
        free(question);
    }
}

static void answer_all(void)
{
    if (tsr_now() - leaving_since < TSR_WAIT_LONG)
        return;
    if (!told_next)
        answer((tsr_state.job.pe + 1) % tsr_state.job.npes, TSR_KEY_WORLD);
    told_next = true;
    empty_questions(true);
}

/* Returns whether all other members have left. */
static bool ask_next(tsr_core_group_t *group, const tsr_wait_t *wait)
{
    tsr_exited_members_t *const exited = &group->exited;
    int answered = exited->answered;
    if (answered == group->group.size - 1)
        return answered > 0;
    const int next = answered + 1;
    if ((answered > 0 || tsr_wait_is_long(wait)) &&
        atomic_compare_exchange_strong(&exited->asked, &answered, next))
        send_note(member_before(&group->group, next), group->key, false, 0);
    return false;
}

static void check_collective(const tsr_wait_t *wait, bool idle)
{
    tsr_core_group_t *const group = tsr_activity.group;
    const uint64_t limit = group->exited.limit;
    if (limit && group->calls >= limit)
        tsr_fatal(tsr_activity.routine,
                  "this collective can never end: PE %d has finalized or exited without calling "
                  "it.\nAll PEs%s must make the same collective calls. To stop early, use "
                  "shmem_global_exit.",
                  group->exited.earliest,
                  group->group.size == tsr_state.job.npes ? ""
                  : tsr_key_is_set(group->key)            ? " of an active set"
                                                          : " of a team");
    if (idle)
        ask_next(group, wait);
}

static bool handles_alarms(void)
{
    struct sigaction action;
    return sigaction(SIGALRM, NULL, &action) == 0 && action.sa_handler != SIG_DFL &&
           action.sa_handler != SIG_IGN;
}

/* A PE's writes are complete before it answers, so one more look at the variables settles it,
 * unless a thread or a handler of this PE may write them. */
static void check_variables(const tsr_wait_t *wait)
{
    if (tsr_state.job.threaded || tsr_wait_has_idle_callback())
        return;
    if (tsr_activity.others_exited)
        tsr_fatal(tsr_activity.routine,
                  "this wait can never end: every other PE has finalized or exited.\n"
                  "Check the target PE and the value of the write that it waits for.");
    tsr_activity.others_exited = ask_next(tsr_core_group(tsr_world), wait) &&
                                 tsr_wait_is_long(wait) && !handles_alarms() &&
                                 tsr_stacks_threads(NULL, 0) == 1;
}

void tsr_peer_exit_check(const tsr_wait_t *wait, bool idle)
{
    if (tsr_activity.kind == TSR_ACTIVITY_LEAVING && idle)
        answer_all();
    else if (tsr_activity.kind == TSR_ACTIVITY_COLLECTIVE)
        check_collective(wait, idle);
    else if (tsr_activity.kind == TSR_ACTIVITY_VARIABLES && idle)
        check_variables(wait);
}

bool tsr_peer_exit_has_left(int pe)
{
    const unsigned known = atomic_fetch_or(&peers[pe], ASKED);
    if (!known)
        send_note(pe, TSR_KEY_WORLD, false, 0);
    return known & LEFT;
}

void tsr_peer_exit_begin(const char *routine)
{
    leaving_since = tsr_now();
    told_next = false;
    tsr_activity_begin(TSR_ACTIVITY_LEAVING, routine);
}

void tsr_peer_exit_start(void)
{
    peers = tsr_calloc((size_t)tsr_state.job.npes, sizeof *peers);
    tsr_am_register_request(TSR_AM_PEER_EXIT, "peer exit", on_note);
}

void tsr_peer_exit_stop(void)
{
    empty_questions(false);
    free(peers);
    peers = NULL;
}
