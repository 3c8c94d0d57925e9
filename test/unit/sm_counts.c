/* Counts what one collective, or one hand-over of a lock, does to the caches of the machine that
 * HWLOC_SYNTHETIC describes. The real code runs, with a coroutine for each PE: see sm_caches.h.
 *
 *     counts PES[-PES] OPERATION BYTES [NAME=NUMBER...]
 *
 * prints a line for each number of PEs: that number and the five counts of counts_t. If the first
 * parameter is oversubscribed=2, the PEs take turns on one processor instead, and a last number
 * says how often each is scheduled for 100 calls. A count is the largest of several
 * calls after the first two, with the PEs running in a seeded random order. Each PE writes its
 * source before a call, and reads and checks its dest after it. */
#include "check.h"
#include "sm_caches.h"
#include "sm_library.h"
#include "sm_lock.h"

#include <string.h>
#include <ucontext.h>

enum {
    STACK_BYTES = 256 << 10,
    WORDS_MOST = 1 << 14,
    WARM_UPS = 2, /* one for each slot */
    TRIES = 3,
    CALLS_IN_TURN = 20,
    LOCKINGS = 8, /* by each PE */
    LOCK = TSR_COLL_SCAN + 1
};

static const char *const operations[] = {"barrier",  "broadcast", "collect", "fcollect",
                                         "alltoall", "reduce",    "scan",    "lock"};
static int size, operation;
static size_t words;
static bool in_turn;

static ucontext_t contexts[MEMBERS_MOST], outside;
static int running, waiting, meetings;
static bool shuffles;
static uint64_t seed;
static long switches;
static counts_t most;

member_t *self(void)
{
    return &members[running];
}

static int draw(int below)
{
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (int)(seed >> 33) % below;
}

static void give_way(void)
{
    const int from = running;
    running = shuffles ? draw(size) : (running + 1) % size;
    switches++;
    lock_run_as(running);
    swapcontext(&contexts[from], &contexts[running]);
}

void before_atomic(void)
{
    if (shuffles && draw(4) == 0)
        give_way();
}

void tsr_wait_step(tsr_wait_t *wait)
{
    CHECK(++wait->steps < 100000);
    give_way();
}

void tsr_wait_idle(tsr_wait_t *wait)
{
    tsr_wait_step(wait);
}

/* The library's reads a line that is written only when its PE sleeps. */
void tsr_wake(int pe)
{
    CHECK(pe >= 0 && pe < size);
}

static void meet_and(void (*action)(void))
{
    const int meeting = meetings;
    if (++waiting == size) {
        if (action)
            action();
        waiting = 0;
        meetings++;
    }
    while (meetings == meeting)
        give_way();
}

void meet(void)
{
    meet_and(NULL);
}

static void forget_counts(void)
{
    caches_take_counts();
    switches = 0;
}

static void keep_counts(void)
{
    const counts_t counts = caches_take_counts();
    most = (counts_t){
        (long)tsr_max(most.reads, counts.reads), (long)tsr_max(most.writes, counts.writes),
        (long)tsr_max(most.path, counts.path), (long)tsr_max(most.in_a_row, counts.in_a_row),
        (long)tsr_max(most.far, counts.far)};
}

/* Every word of a source is its owner's rank plus `salt`. */
static void check_dest(const uint32_t *dest, uint32_t salt, int root)
{
    const bool gathers = operation >= TSR_COLL_COLLECT && operation <= TSR_COLL_ALLTOALL;
    const uint32_t terms = (uint32_t)(operation == TSR_COLL_SCAN ? running + 1 : size);
    static uint32_t copy[WORDS_MOST];
    for (int from = 0; words && from < (gathers ? size : 1); from++) {
        memcpy(copy, dest + (size_t)from * words, words * sizeof *copy);
        const uint32_t want = gathers ? salt + (uint32_t)from
                              : operation == TSR_COLL_BROADCAST
                                  ? salt + (uint32_t)root
                                  : terms * salt + terms * (terms - 1) / 2;
        CHECK(copy[0] == want && copy[words - 1] == want);
    }
}

static void call_once(uint32_t salt, void (*before)(void), void (*after)(void))
{
    memory_t *const own = &memories[self()->job.pe];
    const size_t given = operation == TSR_COLL_ALLTOALL ? words * (size_t)size : words;
    memset(own->source, 0, given * sizeof *own->source); /* which the model sees */
    for (size_t i = 0; i < given; i++)
        own->source[i] = salt + (uint32_t)running;
    if (before)
        meet_and(before);
    CHECK(library_run(&(tsr_coll_t){.op = (tsr_coll_op_t)operation,
                                    .routine = "counts",
                                    .dest = own->dest,
                                    .source = own->source,
                                    .count = words,
                                    .width = sizeof(uint32_t),
                                    .dest_stride = 1,
                                    .source_stride = 1,
                                    .root = size / 2,
                                    .type = TSR_UINT32,
                                    .reduction = TSR_SUM,
                                    .combine = tsr_combiner(TSR_UINT32, TSR_SUM)}));
    check_dest(own->dest, salt, size / 2);
    if (after)
        meet_and(after);
}

static void run_collectives(void)
{
    const tsr_scoll_t *const table = tsr_component.table;
    CHECK(table->enable(&self()->group, &self()->module));
    if (in_turn) {
        meet_and(forget_counts);
        for (uint32_t call = 0; call < CALLS_IN_TURN; call++)
            call_once(call, NULL, NULL);
    }
    for (uint32_t call = 0; !in_turn && call < WARM_UPS + TRIES; call++)
        call_once(call, forget_counts, call >= WARM_UPS ? keep_counts : forget_counts);
    meet();
    table->disable(&self()->group, self()->module);
}

static void keep_lock_counts(void)
{
    keep_counts();
    const long all = (long)size * LOCKINGS;
    most = (counts_t){(most.reads + all - 1) / all, (most.writes + all - 1) / all,
                      (most.path + all - 1) / all, (most.in_a_row + all - 1) / all,
                      (most.far + all - 1) / all};
}

/* All PEs want the lock all the time. */
static void run_lock(void)
{
    static int holders;
    long *const lock = memset(memories[running].dest, 0, sizeof *lock);
    lock_start();
    meet_and(forget_counts);
    for (int i = 0; i < LOCKINGS; i++) {
        lock_set(lock);
        CHECK_EQ(++holders, 1);
        give_way();
        holders--;
        lock_clear(lock);
    }
    meet_and(keep_lock_counts);
    CHECK_EQ(*lock, 0);
}

static void leave(void)
{
    setcontext(&outside);
}

static void run_member(void)
{
    if (operation == LOCK)
        run_lock();
    else
        run_collectives();
    meet_and(leave);
}

static void run_job(char *stacks)
{
    library_start(size);
    caches_start(size);
    for (int rank = 0; rank < size; rank++) {
        getcontext(&contexts[rank]);
        contexts[rank].uc_stack.ss_sp = stacks + (size_t)rank * STACK_BYTES;
        contexts[rank].uc_stack.ss_size = STACK_BYTES;
        makecontext(&contexts[rank], run_member, 0);
    }
    most = (counts_t){0};
    running = waiting = 0;
    seed = 1;
    shuffles = !in_turn;
    lock_run_as(running);
    swapcontext(&outside, &contexts[0]);
    caches_stop();
    library_stop();
    printf("%d %ld %ld %ld %ld %ld %ld\n", size, most.reads, most.writes, most.path, most.in_a_row,
           most.far, in_turn ? switches * 100 / size / CALLS_IN_TURN : 0);
}

int main(int argc, char **argv)
{
    CHECK(argc >= 4);
    char *end;
    const int fewest = (int)strtol(argv[1], &end, 10);
    const int largest = *end == '-' ? (int)strtol(end + 1, NULL, 10) : fewest;
    while (strcmp(operations[operation], argv[2]) != 0)
        CHECK(++operation <= LOCK);
    words = strtoul(argv[3], NULL, 10) / sizeof(uint32_t);
    CHECK(words <= WORDS_MOST);
    in_turn = argc > 4 && strcmp(argv[4], "oversubscribed=2") == 0;
    library_configure(argc - 4, argv + 4);

    char *const stacks = fresh_pages((size_t)MEMBERS_MOST * STACK_BYTES);
    for (size = fewest; size <= largest; size++)
        run_job(stacks);
    return 0;
}
