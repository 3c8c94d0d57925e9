#include "oshmem/core/runtime/startup.h"

#include "mca/atomic/base/base.h"
#include "mca/memheap/base/base.h"
#include "mca/scoll/base/base.h"
#include "opal/process/remap.h"
#include "opal/progress/wait.h"
#include "opal/runtime/launcher.h"
#include "opal/util/message.h"
#include "oshmem/core/diagnosis/peer_exit.h"
#include "oshmem/core/group/active_set.h"
#include "oshmem/core/group/collective.h"
#include "oshmem/core/group/group.h"
#include "oshmem/core/group/team.h"
#include "oshmem/core/heap/heap.h"
#include "oshmem/core/memory/segment.h"
#include "oshmem/core/memory/work.h"
#include "oshmem/core/rma/counting.h"
#include "oshmem/core/rma/shortcut.h"
#include "oshmem/core/rma/view.h"
#include "oshmem/core/runtime/environment.h"
#include "oshmem/core/runtime/job_exit.h"
#include "oshmem/core/state/activity.h"
#include "oshmem/core/state/events.h"
#include "oshmem/core/state/parameters.h"
#include "oshmem/core/sync/lock.h"

#include <sched.h>
#include <stdlib.h>

#define SIGNATURE_KEY "signature"
#define RULES_KEY "rules"

static void abort_job(void)
{
    tsr_job_exit_begin(TSR_EXIT_ERROR, 1);
    tsr_job_exit_finish();
}

/* Until the node's PEs have compared their processors, they are taken to share one. */
static void set_up_waiting(void)
{
    tsr_wait_setup(&(tsr_wait_setup_t){.self = tsr_state.job.pe,
                                       .bells = tsr_state.segments[TSR_SEGMENT_WORK].mapped,
                                       .sharers = tsr_state.job.local_count,
                                       .progress = tsr_spml_progress,
                                       .rest = tsr_spml_rest,
                                       .stalled = tsr_peer_exit_check});
}

/* What must be equal on all PEs, one setting a line. For free(). */
static char *make_signature(bool sized, size_t heap_size)
{
    char *const settings = tsr_mca_signature();
    const size_t room = strlen(settings) + 64;
    char *const signature = tsr_malloc(room);
    if (sized)
        snprintf(signature, room, "SHMEM_SYMMETRIC_SIZE=%zu\n%s", heap_size, settings);
    else
        snprintf(signature, room, "SHMEM_SYMMETRIC_SIZE=(unset)\n%s", settings);
    free(settings);
    return signature;
}

static void publish_settings(const char *signature)
{
    const uint64_t rules = tsr_rules_digest();
    tsr_publish(SIGNATURE_KEY, signature, strlen(signature) + 1);
    tsr_publish(RULES_KEY, &rules, sizeof rules);
}

static void compare_with_first_pe(const char *signature)
{
    char *const first = tsr_lookup(0, SIGNATURE_KEY, NULL);
    size_t line = 0;
    for (size_t i = 0; signature[i] == first[i] && first[i]; i++)
        if (first[i] == '\n')
            line = i + 1;
    if (strcmp(signature, first) != 0)
        tsr_fatal(NULL,
                  "this PE has \"%.*s\" where PE 0 has \"%.*s\".\n"
                  "All PEs need the same components, settings and heap size.",
                  (int)strcspn(signature + line, "\n"), signature + line,
                  (int)strcspn(first + line, "\n"), first + line);
    free(first);

    uint64_t *const rules = tsr_lookup(0, RULES_KEY, NULL);
    tsr_rules_compare(*rules);
    free(rules);
}

/* How many of the node's PEs there are for each processor that they may use between them. The
 * collectives want to know, so it is settled with bare messages. */
static int count_sharers(void)
{
    const tsr_job_t *const job = &tsr_state.job;
    tsr_group_t *const node = tsr_group_of_list(TSR_KEY_NODE, job->local_pes, job->local_count);
    cpu_set_t all;
    if (sched_getaffinity(0, sizeof all, &all) != 0)
        memset(&all, 0xff, sizeof all);
    if (node->rank != 0) {
        tsr_group_send(node, 0, &all, sizeof all);
        tsr_group_recv(node, 0, &all, sizeof all);
    }
    for (int rank = 1; node->rank == 0 && rank < node->size; rank++) {
        cpu_set_t other;
        tsr_group_recv(node, rank, &other, sizeof other);
        CPU_OR(&all, &all, &other);
    }
    for (int rank = 1; node->rank == 0 && rank < node->size; rank++)
        tsr_group_send(node, rank, &all, sizeof all);
    tsr_group_free(node);
    return (job->local_count + CPU_COUNT(&all) - 1) / CPU_COUNT(&all);
}

static int lowest_mapped_pe(void)
{
    const int *pe = tsr_state.job.local_pes;
    while (!tsr_state.segments[TSR_SEGMENT_HEAP].mapped[*pe])
        pe++;
    return *pe;
}

static void warn_of_slow_globals(void)
{
    static bool warned;
    if (!warned)
        tsr_note(NULL,
                 "globals are not shared with the node's other PEs, because %s.\n"
                 "They still work, about a hundred times slower than the symmetric heap. "
                 "--mca oshmem_remap_static 0 accepts that in silence.",
                 tsr_remap_obstacle());
    warned = true;
}

/* One reduction settles what depends on every PE. It is also the barrier of shmem_init. */
static void agree_with_world(void)
{
    enum {
        HEAP,
        LOWEST_ID,
        HIGHEST_ID,
        STATICS_MAPPED,
        ONE_THREAD,
        FIRST_TO_WARN,
        WORDS
    };
    const tsr_segment_t *const heap = &tsr_state.segments[TSR_SEGMENT_HEAP];
    const uint64_t self = (uint64_t)tsr_state.job.pe;
    const bool slow = tsr_remap_failed() && tsr_state.job.local_count > 1;
    uint64_t least[WORDS] = {heap->size,
                             tsr_executable_id(),
                             ~tsr_executable_id(),
                             tsr_segments_statics_mapped(),
                             !tsr_state.job.threaded,
                             slow ? self : UINT64_MAX};
    tsr_agree(tsr_world, least, WORDS, TSR_MIN);

    tsr_segments_settle(least[HEAP]);
    tsr_heap_start(heap->size);
    if (least[LOWEST_ID] != ~least[HIGHEST_ID])
        tsr_segments_expect_other_programs();
    tsr_state.job.statics_mapped = least[STATICS_MAPPED];
    if (!least[STATICS_MAPPED])
        tsr_spml_serve();
    if (least[FIRST_TO_WARN] == self)
        warn_of_slow_globals();
    if (!least[ONE_THREAD])
        tsr_active_sets_allow_threads();
}

void tsr_start(bool threaded)
{
    const tsr_placement_t *const placement = tsr_launcher_join();
    tsr_message_setup(placement->rank, tsr_job_exit_yield, abort_job);
    tsr_state.job = (tsr_job_t){.pe = placement->rank,
                                .npes = placement->size,
                                .local_count = placement->local_count,
                                .local_pes = placement->local_ranks,
                                .threaded = threaded};
    atomic_store(&tsr_state.finalizing, false);

    for (tsr_framework_t *const *framework = tsr_frameworks; *framework; framework++)
        tsr_mca_load(*framework);
    if (placement->rank == 0)
        tsr_mca_check_names();

    size_t heap_size = 0;
    const bool sized = tsr_environment_heap_size(&heap_size);
    tsr_memheap_open();
    tsr_segments_create(sized ? tsr_memheap_capacity_for(heap_size) : 0);
    tsr_work_start();
    set_up_waiting();
    tsr_contexts_start();
    tsr_group_messages_start();
    tsr_peer_exit_start();
    tsr_job_exit_register();
    tsr_spml_open(&tsr_state.job, tsr_state.segments);
    tsr_scoll_open();

    char *const signature = make_signature(sized, heap_size);
    if (placement->rank == 0)
        publish_settings(signature);
    tsr_launcher_wire_up();
    compare_with_first_pe(signature);
    free(signature);

    tsr_spml_attach();
    tsr_atomic_open();
    tsr_shortcuts_start();
    tsr_job_exit_start();
    tsr_state.job.domain = lowest_mapped_pe();
    const int sharers = count_sharers();
    tsr_state.job.oversubscribed = sharers > 1;
    tsr_wait_set_sharers(sharers);
    tsr_state.npes = tsr_state.rma_npes = (unsigned)placement->size;
    tsr_state.atomic_npes = tsr_atomic->processor ? tsr_state.npes : 0;
    tsr_teams_start();
    agree_with_world();
    tsr_locks_start();
    tsr_counting_start();
    tsr_view_update();
    tsr_environment_report();
}

/* A barrier along a binomial tree. Its group is no program's, so it cannot pair up with a barrier
 * that another PE calls by mistake. */
static void await_all(void)
{
    tsr_group_t *const all = tsr_group_of_range(TSR_KEY_FINALIZE, 0, 1, tsr_state.job.npes);
    const int rank = all->rank;
    int64_t distance = 1;
    for (; distance < all->size && !(rank & distance); distance *= 2)
        if (rank + distance < all->size)
            tsr_group_recv(all, rank + (int)distance, NULL, 0);
    if (rank > 0) {
        tsr_group_send(all, rank - (int)distance, NULL, 0);
        tsr_group_recv(all, rank - (int)distance, NULL, 0);
    }
    while ((distance /= 2) > 0)
        if (rank + distance < all->size)
            tsr_group_send(all, rank + (int)distance, NULL, 0);
    tsr_group_free(all);
}

/* A launcher's fence may have a time limit, as Slurm's has, so a late PE is awaited in a barrier of
 * our own. The fence then ensures that its last messages have arrived before a transport closes. */
void tsr_leave(const char *routine, bool last)
{
    tsr_announce(TSR_EVENT_LEAVE, routine, NULL);
    tsr_contexts_destroy(NULL);
    tsr_spml_quiet(&tsr_default_context.routes);
    tsr_peer_exit_begin(routine);
    await_all();
    atomic_store(&tsr_state.finalizing, true);
    tsr_launcher_leave(last);
    tsr_activity_end();
}

void tsr_stop(void)
{
    tsr_leave("shmem_finalize", true);
    tsr_job_exit_stop();
    /* An error is now this PE's alone: the others may be saving their results. */
    tsr_message_setup(tsr_state.job.pe, NULL, tsr_launcher_disconnect);
    tsr_announce(TSR_EVENT_STOP, "shmem_finalize", NULL);
    tsr_active_sets_stop();
    tsr_teams_stop();
    tsr_state.npes = 0;
    tsr_state.rma_npes = tsr_state.atomic_npes = 0;
    tsr_view_update();
    tsr_spml_release(&tsr_default_context.routes);
    tsr_shortcuts_stop();
    tsr_heap_stop();
    tsr_scoll_close();
    tsr_mca_close(&tsr_atomic_framework);
    tsr_spml_close();
    tsr_mca_close(&tsr_memheap_framework);
    tsr_group_messages_stop();
    tsr_peer_exit_stop();
    tsr_work_stop();
    tsr_segments_destroy();
}
