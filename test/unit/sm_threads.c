/* scoll/sm with threads for PEs and a stand-in for the library. That reaches sizes too large for a
 * job of processes, and lets ThreadSanitizer check the memory order, which x86 would forgive.
 * Arguments: members, calls, flat_limit, radix, and whether static data is mapped. */
#include "components/sm_mix.h"
#include "mca/scoll/sm/sm.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

/* One member's symmetric memory, which all counts as static data. */
typedef struct memory {
    tsr_sm_board_t board;
    uint32_t dest[MIX_WORDS];
    uint32_t source[MIX_WORDS];
    const void *offered;
    atomic_uint bell;
} memory_t;

static memory_t *memories;
static pthread_barrier_t meeting;
static int members, calls;
static bool statics_mapped;
static _Thread_local tsr_job_t job;
static _Thread_local tsr_group_t group;
static _Thread_local void *module;

const tsr_job_t *tsr_job(void)
{
    return &job;
}

bool tsr_symm_find(const void *address, size_t bytes, tsr_symm_t *place)
{
    const size_t offset = (uintptr_t)address - (uintptr_t)&memories[job.pe];
    *place = tsr_symm_make(offset == 0 ? TSR_SEGMENT_WORK : TSR_SEGMENT_STATIC, offset);
    return offset < sizeof(memory_t) && bytes <= sizeof(memory_t) - offset;
}

tsr_symm_t tsr_symm_check(const char *routine, const char *argument, const void *address,
                          size_t bytes, tsr_access_t access)
{
    tsr_symm_t place = 0;
    CHECK(routine && argument && access <= TSR_WRITE && tsr_symm_find(address, bytes, &place));
    return place;
}

void *tsr_symm_ptr(tsr_symm_t place, int pe)
{
    CHECK(pe == job.pe || statics_mapped || tsr_symm_segment(place) == TSR_SEGMENT_WORK);
    return (char *)&memories[pe] + tsr_symm_offset(place);
}

void tsr_put(tsr_symm_t dest, const void *source, size_t bytes, int pe)
{
    memcpy((char *)&memories[pe] + tsr_symm_offset(dest), source, bytes);
}

void tsr_quiet(void)
{
    CHECK(!statics_mapped);
}

uint64_t tsr_now(void)
{
    static _Thread_local uint64_t now;
    return now += 5000;
}

/* The mix has no record exchange. */
bool tsr_sm_records_staged(tsr_group_t *members_group, void *state, const tsr_coll_t *call)
{
    CHECK(!members_group && !state && !call);
    return false;
}

void tsr_sm_stages_free(tsr_sm_t *sm)
{
    CHECK(!sm->members[sm->rank].stages);
}

size_t tsr_sm_exchange_piece;

void *tsr_work_alloc(size_t bytes)
{
    CHECK_EQ(bytes, sizeof(tsr_sm_board_t));
    return &memories[job.pe].board;
}

void tsr_work_free(void *memory, size_t bytes)
{
    CHECK(memory == tsr_work_alloc(bytes));
}

void *tsr_calloc(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    CHECK(memory);
    return memory;
}

/* Unlike the library's, these sleeps never time out, so a missing tsr_wake hangs the test. The bell
 * is relaxed, and so hides no race from ThreadSanitizer. */
void tsr_wait_idle(tsr_wait_t *wait)
{
    atomic_uint *bell = &memories[job.pe].bell;
    if (wait->steps++ % 2 == 0)
        wait->ticket = atomic_load_explicit(bell, memory_order_relaxed);
    else
        syscall(SYS_futex, bell, FUTEX_WAIT_PRIVATE, wait->ticket, NULL, NULL, 0);
    atomic_thread_fence(memory_order_seq_cst);
}

void tsr_wake(int pe)
{
    CHECK(pe >= 0 && pe < members && pe != job.pe);
    atomic_thread_fence(memory_order_seq_cst);
    atomic_fetch_add_explicit(&memories[pe].bell, 1, memory_order_relaxed);
    syscall(SYS_futex, &memories[pe].bell, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

int tsr_verbosity(const char *framework)
{
    (void)framework;
    return 0;
}

void tsr_note(const char *where, const char *format, ...)
{
    check_that(false, format, where, 0);
}

/* The modules below: fcollect is all that `enable` needs. */
void tsr_scoll_run(tsr_group_t *members_of, const tsr_coll_t *call)
{
    CHECK_EQ(call->op, TSR_COLL_FCOLLECT);
    memories[job.pe].offered = call->source;
    pthread_barrier_wait(&meeting);
    for (int rank = 0; rank < members_of->size; rank++)
        memcpy((char *)call->dest + (size_t)rank * call->count, memories[rank].offered,
               call->count);
    pthread_barrier_wait(&meeting);
}

static bool mix_run(const mix_t *mix, tsr_coll_t *call)
{
    const tsr_scoll_t *sm = tsr_component.table;
    tsr_coll_fn_t *const entries[] = {sm->sync,     sm->broadcast, sm->collect, sm->fcollect,
                                      sm->alltoall, sm->reduce,    sm->scan};
    call->combine = tsr_combiner(call->type, call->reduction);
    call->local_buffers = mix->salt % 8 == 0;
    const bool served = (call->op == TSR_COLL_ALLTOALL && mix->salt % 2 &&
                         tsr_sm_alltoall_meeting(&group, module, call)) ||
                        entries[call->op](&group, module, call);
    CHECK(served || call->local_buffers || !statics_mapped);
    return served;
}

static void *member(void *memory)
{
    memory_t *own = memory;
    const int rank = (int)(own - memories);
    job = (tsr_job_t){.pe = rank, .npes = members, .statics_mapped = statics_mapped};
    group = (tsr_group_t){.rank = rank, .size = members, .stride = 1, .shared = true};
    CHECK(tsr_sm_enable(&group, &module));
    mix_t mix = {rank, members, own->dest, own->source, true, (uint64_t)members, 0};
    mix_collectives(&mix, calls);
    pthread_barrier_wait(&meeting);
    tsr_sm_disable(&group, module);
    return NULL;
}

static void *param(const char *name)
{
    const tsr_param_t *row = tsr_component.params;
    while (strcmp(row->name, name) != 0)
        row++;
    return row->value;
}

int main(int argc, char **argv)
{
    CHECK_EQ(argc, 6);
    members = (int)strtol(argv[1], NULL, 10);
    calls = (int)strtol(argv[2], NULL, 10);
    *(int *)param("flat_limit") = (int)strtol(argv[3], NULL, 10);
    *(int *)param("radix") = (int)strtol(argv[4], NULL, 10);
    statics_mapped = strcmp(argv[5], "mapped") == 0;
    *(int *)param("placement") = 1;
    *(size_t *)param("staged_limit") = 128;
    *(size_t *)param("broadcast_limit") = 8192;
    *(size_t *)param("combined_limit") = 1024;

    const size_t bytes = (size_t)members * sizeof *memories;
    memories = aligned_alloc(alignof(memory_t), bytes);
    CHECK(memories);
    memset(memories, 0, bytes);
    pthread_t *threads = tsr_calloc((size_t)members, sizeof *threads);
    CHECK_EQ(pthread_barrier_init(&meeting, NULL, (unsigned)members), 0);
    for (int rank = 0; rank < members; rank++)
        CHECK_EQ(pthread_create(&threads[rank], NULL, member, &memories[rank]), 0);
    for (int rank = 0; rank < members; rank++)
        CHECK_EQ(pthread_join(threads[rank], NULL), 0);
    free(threads);
    return 0;
}
