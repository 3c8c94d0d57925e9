/* The routines that start and end the library, and the checker with it. */
#include "oshmem/tools/check/private.h"

atomic_bool tsr_chk_running;
atomic_int tsr_chk_level;
atomic_bool tsr_chk_any_threaded;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_int depth;      /* inits that no finalize has matched */
static atomic_bool abandoned; /* by a failing exit, shmem_global_exit or a fork */

static void abandon(void)
{
    abandoned = true;
    tsr_chk_running = false;
    tsr_race_switch(false);
}

static void at_exit(int status, void *unused)
{
    (void)unused;
    if (status & 0xff)
        abandon();
}

static void before_init(void)
{
    static bool registered;
    pthread_mutex_lock(&lock);
    if (depth > 0 || abandoned)
        return;
    if (!registered) {
        on_exit(at_exit, NULL);
        pthread_atfork(NULL, NULL, abandon);
    }
    registered = true;
    tsr_chk_threads_before_start();
    tsr_chk_forget_meetings();
    tsr_chk_deadlock_start();
    tsr_chk_listen();
}

static void after_init(const tsr_call_t *call)
{
    int level;
    TSR_REAL(pshmem_query_thread)(&level);
    tsr_chk_level = level;
    const bool threaded = level == SHMEM_THREAD_MULTIPLE;
    if (depth++ == 0) {
        tsr_chk_threads_after_start();
        tsr_chk_handles_start();
        tsr_chk_heap_start();
        tsr_chk_sets_start();
        tsr_chk_locks_start();
        tsr_race_prepare();
        tsr_chk_any_threaded = tsr_chk_meet_world(call, "init", "", threaded) > 0;
        tsr_chk_monitor_start();
        tsr_race_switch(true);
        tsr_chk_running = true;
    } else if (threaded) {
        tsr_chk_any_threaded = true;
    }
    pthread_mutex_unlock(&lock);
}

static void end_loans(tsr_context_record_t *context, const tsr_call_t *call)
{
    tsr_chk_quiet(call, (shmem_ctx_t)context->object.start);
}

static void end_if_raced(void)
{
    const size_t races = tsr_job()->pe == 0 ? tsr_race_settle() : 0;
    if (races)
        tsr_fatal("check",
                  "%zu data race%s found.\nTo pass over a known one, give its FILE:LINE or "
                  "its variable in oshmem_check_suppress.",
                  races, races == 1 ? " was" : "s were");
}

/* The monitor runs until all PEs are here, since those that are not may be stuck. */
static void before_finalize(const tsr_call_t *call, bool last)
{
    if (!tsr_chk_enter(call, true))
        return;
    /* After main has returned, a source on its stack is gone, and it is too late to tell. */
    if (last && call->site)
        tsr_chk_each_context(end_loans, call);
    else if (call->site)
        tsr_chk_quiet(call, SHMEM_CTX_DEFAULT);
    tsr_quiet();
    tsr_race_quiet(SHMEM_CTX_DEFAULT);
    tsr_stream_t *const world = &tsr_chk_find_team(SHMEM_TEAM_WORLD)->blocking;
    const tsr_meeting_t meeting = {"finalize", "", "", 0};
    const uint64_t key = tsr_race_arrive(world, false, true);
    tsr_chk_meet(call, world, &meeting);
    tsr_race_depart(world, key);
    if (last) {
        end_if_raced();
        tsr_race_switch(false);
        tsr_chk_meet(call, world, &meeting);
        tsr_chk_monitor_stop();
        tsr_chk_running = false;
    }
    tsr_chk_leave();
}

/* A preloaded library's destructor follows the program's, and precedes the library's own finalize.
 */
__attribute__((destructor)) static void on_unload(void)
{
    if (!tsr_chk_running || tsr_finalizing())
        return;
    fflush(stdout); /* not all: a thread that reads may hold its stream for ever */
    before_finalize(&(tsr_call_t){.routine = "exit"}, true);
}

TSR_EXPORT void pshmem_init(void)
{
    before_init();
    TSR_REAL(pshmem_init)();
    after_init(&(tsr_call_t)TSR_CALL("shmem_init", 0));
}

TSR_EXPORT int pshmem_init_thread(int requested, int *provided)
{
    before_init();
    const int result = TSR_REAL(pshmem_init_thread)(requested, provided);
    after_init(&(tsr_call_t)TSR_CALL("shmem_init_thread", 0));
    return result;
}

TSR_EXPORT void pstart_pes(int npes)
{
    if (depth > 0)
        return;
    before_init();
    TSR_REAL(pstart_pes)(npes);
    after_init(&(tsr_call_t)TSR_CALL("start_pes", 0));
}

TSR_EXPORT void pshmem_finalize(void)
{
    if (!tsr_chk_running || tsr_chk_in_handler()) {
        TSR_REAL(pshmem_finalize)();
        return;
    }
    pthread_mutex_lock(&lock);
    before_finalize(&(tsr_call_t)TSR_CALL("shmem_finalize", 0), depth == 1);
    TSR_REAL(pshmem_finalize)();
    if (depth > 0)
        depth--;
    pthread_mutex_unlock(&lock);
}

TSR_EXPORT void pshmem_global_exit(int status)
{
    if ((status & 0xff) == 0 && tsr_race_settle() > 0)
        status = 1;
    abandon();
    TSR_REAL(pshmem_global_exit)(status);
    abort();
}

TSR_EXPORT TSR_ALIAS(shmem_init);
TSR_EXPORT TSR_ALIAS(shmem_init_thread);
TSR_EXPORT TSR_ALIAS(start_pes);
TSR_EXPORT TSR_ALIAS(shmem_finalize);
TSR_EXPORT TSR_ALIAS(shmem_global_exit);
