/* scoll/sm with threads for PEs. That reaches sizes too large for a job of processes, and lets
 * ThreadSanitizer check the memory order, which x86 would forgive.
 * Arguments: members, calls, and what library_configure takes. */
#include "components/sm_mix.h"
#include "mca/scoll/sm/sm.h"
#include "sm_library.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

static atomic_uint bells[MEMBERS_MOST];
static double sums[MEMBERS_MOST];
static pthread_barrier_t meeting;
static int size, calls;
static _Thread_local member_t *me;

member_t *self(void)
{
    return me;
}

void meet(void)
{
    pthread_barrier_wait(&meeting);
}

/* Unlike the library's, these sleeps never time out, so a missing tsr_wake hangs the test. The bell
 * is relaxed, and so hides no race from ThreadSanitizer. */
void tsr_wait_idle(tsr_wait_t *wait)
{
    atomic_uint *bell = &bells[me->job.pe];
    if (wait->steps++ % 2 == 0)
        wait->ticket = atomic_load_explicit(bell, memory_order_relaxed);
    else
        syscall(SYS_futex, bell, FUTEX_WAIT_PRIVATE, wait->ticket, NULL, NULL, 0);
    atomic_thread_fence(memory_order_seq_cst);
}

void tsr_wake(int pe)
{
    CHECK(pe >= 0 && pe < size && pe != me->job.pe);
    atomic_thread_fence(memory_order_seq_cst);
    atomic_fetch_add_explicit(&bells[pe], 1, memory_order_relaxed);
    syscall(SYS_futex, &bells[pe], FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

static bool mix_run(const mix_t *mix, tsr_coll_t *call)
{
    call->combine = tsr_combiner(call->type, call->reduction);
    call->local_buffers = mix->salt % 8 == 0;
    const bool served = (call->op == TSR_COLL_ALLTOALL && mix->salt % 2 &&
                         tsr_sm_alltoall_meeting(&me->group, me->module, call)) ||
                        library_run(call);
    CHECK(served || call->local_buffers || !me->job.statics_mapped);
    return served;
}

static void sum_in_place(void *terms, size_t count, size_t width, tsr_type_t type)
{
    CHECK(library_run(&(tsr_coll_t){.op = TSR_COLL_REDUCE,
                                    .dest = terms,
                                    .source = terms,
                                    .count = count,
                                    .width = width,
                                    .type = type,
                                    .reduction = TSR_SUM,
                                    .combine = tsr_combiner(type, TSR_SUM)}));
}

/* A sum whose rounding depends on its order is the same on all members, whoever comes first. */
static void same_bits(double *terms, size_t count)
{
    double first = 0;
    for (int round = 0; round < 3; round++) {
        for (size_t i = 0; i < count; i++)
            terms[i] = 1.0 / (1 + 37 * me->group.rank);
        if (me->group.rank % 3 == round)
            usleep(100);
        sum_in_place(terms, count, sizeof *terms, TSR_DOUBLE);
        first = round == 0 ? terms[0] : first;
        CHECK(terms[0] == first && terms[count - 1] == first);
    }
    sums[me->group.rank] = first;
    meet();
    CHECK(sums[0] == first);
    meet();
}

/* A member that is ahead must leave its last word for those who have yet to read it. */
static void words_in_a_row(uint32_t *words)
{
    for (uint32_t round = 0; round < (uint32_t)calls; round++) {
        const size_t count = 1 + round / 2 % 2;
        words[0] = words[1] = round * (uint32_t)me->group.rank;
        if ((int)(round % 50) == me->group.rank)
            usleep(100);
        sum_in_place(words, count, sizeof *words, TSR_UINT32);
        CHECK_EQ(words[count - 1], round * (uint32_t)(size * (size - 1) / 2));
    }
}

static void *run_member(void *member)
{
    me = member;
    memory_t *const own = &memories[me->job.pe];
    CHECK(tsr_sm_enable(&me->group, &me->module));
    mix_t mix = {me->group.rank, size, own->dest, own->source, true, (uint64_t)size, 0};
    mix_collectives(&mix, calls);
    words_in_a_row((uint32_t *)own->dest);
    same_bits((double *)own->dest, 2);
    same_bits((double *)own->dest, 1000);
    tsr_sm_disable(&me->group, me->module);
    CHECK_EQ(me->work_used, 0);
    return NULL;
}

int main(int argc, char **argv)
{
    CHECK(argc >= 3);
    size = (int)strtol(argv[1], NULL, 10);
    calls = (int)strtol(argv[2], NULL, 10);
    library_configure(argc - 3, argv + 3);
    library_start(size);

    pthread_t threads[MEMBERS_MOST];
    CHECK_EQ(pthread_barrier_init(&meeting, NULL, (unsigned)size), 0);
    for (int rank = 0; rank < size; rank++)
        CHECK_EQ(pthread_create(&threads[rank], NULL, run_member, &members[rank]), 0);
    for (int rank = 0; rank < size; rank++)
        CHECK_EQ(pthread_join(threads[rank], NULL), 0);
    return 0;
}
