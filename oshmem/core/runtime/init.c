#include "oshmem/core/runtime/init.h"

#include "mca/spml/base/base.h"
#include "opal/process/crash.h"
#include "opal/process/fork.h"
#include "opal/process/last_thread.h"
#include "opal/process/memlock.h"
#include "opal/process/static.h"
#include "opal/process/terminate.h"
#include "opal/runtime/launcher.h"
#include "opal/runtime/variables.h"
#include "opal/util/message.h"
#include "oshmem/core/diagnosis/checker.h"
#include "oshmem/core/diagnosis/other_library.h"
#include "oshmem/core/diagnosis/status_report.h"
#include "oshmem/core/group/active_set.h"
#include "oshmem/core/group/collective.h"
#include "oshmem/core/group/group.h"
#include "oshmem/core/memory/segment.h"
#include "oshmem/core/rma/view.h"
#include "oshmem/core/runtime/job_exit.h"
#include "oshmem/core/runtime/output_order.h"
#include "oshmem/core/runtime/startup.h"
#include "oshmem/core/state/activity.h"
#include "oshmem/core/state/events.h"
#include "oshmem/core/state/parameters.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_int depth; /* inits that no finalize has matched */
static atomic_int thread_level;
static atomic_bool exiting; /* by shmem_global_exit */
static _Thread_local bool exiting_here;
static bool finish_on_unload;
static int exit_status;

#pragma weak tsr_tool_finalize

/* Only tsr_leave tells PEs that still wait for this one that it has left, so the tool's turn comes
 * after one. The caller's own then delivers what the tool has sent. */
static void let_tool_finish(const char *routine)
{
    if (!tsr_tool_finalize)
        return;
    tsr_leave(routine, false);
    tsr_group_t *const all = tsr_group_of_range((tsr_group_key_t){0}, 0, 1, tsr_state.job.npes);
    tsr_tool_finalize(all);
    tsr_group_free(all);
}

/* Whether this thread has called shmem_global_exit. Any other waits for the one that has: it would
 * end the process before the job's status and output are safe. */
static bool in_global_exit(void)
{
    while (exiting && !exiting_here)
        pause();
    return exiting_here;
}

/* A failing exit must not wait for PEs that may never come. Handlers and destructors that the
 * program registered before shmem_init run after this one and may still call the library, so the
 * implicit finalize waits for them. */
static void at_exit(int status, void *unused)
{
    (void)unused;
    if (tsr_state.forked || in_global_exit())
        return;
    exit_status = status & 0xff;
    finish_on_unload = depth > 0;
    if (!finish_on_unload)
        tsr_launcher_disconnect();
}

/* Nothing is taken down: other libraries may have been already, and the process is ending. */
__attribute__((destructor)) void tsr_unloading(void)
{
    if (tsr_state.forked)
        return;
    if (in_global_exit()) {
        tsr_job_exit_finish();
        return;
    }
    if (!finish_on_unload)
        return;
    finish_on_unload = false;
    if (depth > 0 && exit_status != 0) {
        tsr_job_exit_begin(TSR_EXIT_FAILURE, exit_status);
        tsr_job_exit_finish();
        return;
    }
    if (depth > 0) {
        tsr_flush_streams();
        tsr_announce(TSR_EVENT_BARRIER, "exit", NULL);
        depth = 0;
        let_tool_finish("exit");
        tsr_leave("exit", true);
        tsr_job_exit_stop();
    }
    tsr_launcher_disconnect();
}

/* The child is no PE, and has none of the library's threads. */
static void after_fork_in_child(void)
{
    tsr_state.forked = tsr_state.job.npes > 0;
    depth = 0;
    tsr_state.npes = 0;
    tsr_state.rma_npes = tsr_state.atomic_npes = 0;
    tsr_view_update();
}

/* If a standard descriptor is closed, one of our files would take its place, and printf would write
 * into symmetric memory. On these stand-ins, reading and writing fail as on a closed descriptor. */
static void hold_standard_descriptors(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/", O_PATH | O_CLOEXEC);
}

/* This runs before all other constructors, the C library's too, so no thread has started and no
 * fork handler is older than ours. It must not call dlopen, which would run them out of turn. */
__attribute__((constructor)) static void on_load(int argc, char **argv, char **environment)
{
    (void)argc;
    if (!environ)
        environ = environment;
    const int error = errno; /* a program may expect 0 when main starts */
    hold_standard_descriptors();
    tsr_exit_with_last_thread();
    tsr_fork_watch(&tsr_settings.fork_copy);
    tsr_settings_read();
    tsr_refuse_other_library();
    if (tsr_is_static() &&
        (tsr_settings.check || tsr_settings.hostile || getenv("TESSERA_PROFILE_DIR")))
        tsr_fatal(NULL, "a statically linked program cannot be checked or profiled.\n"
                        "Link it again without -static.");
    if (tsr_settings.check || tsr_settings.hostile)
        tsr_check_preload(argv);
    tsr_segments_share(true);
    if (tsr_settings.crash_report)
        tsr_crash_catch();
    if (tsr_launcher_present())
        tsr_status_listen();
    /* A launcher reads through a pipe, for which stdio would hold lines back until too late. */
    if (tsr_launcher_present() && lseek(STDOUT_FILENO, 0, SEEK_CUR) < 0)
        setvbuf(stdout, NULL, _IOLBF, 0);
    tsr_output_order_watch();
    errno = error;
}

static void start(const char *routine, int requested)
{
    tsr_activity_begin(TSR_ACTIVITY_STARTING, routine);
    hold_standard_descriptors();
    tsr_refuse_other_library();
    tsr_launch_variables_lend();
    tsr_settings_read();
    tsr_segments_share(false);
    tsr_memlock_defer();
    if (tsr_state.job.npes == 0) {
        on_exit(at_exit, NULL);
        pthread_atfork(NULL, NULL, after_fork_in_child);
        if (tsr_launcher_present())
            tsr_flush_on_terminate();
        tsr_crash_adopt();
        tsr_status_start();
    }
    tsr_start(requested == SHMEM_THREAD_MULTIPLE);
    tsr_output_order_start();
    tsr_memlock_resume();
    tsr_launch_variables_take_back();
    tsr_activity_end();
    thread_level = requested;
}

int tsr_api_init_thread(const char *routine, int requested, int *provided)
{
    if (requested < SHMEM_THREAD_SINGLE || requested > SHMEM_THREAD_MULTIPLE)
        tsr_fatal(routine, "%d is not a thread level.\nUse one of the SHMEM_THREAD_ constants.",
                  requested);
    if (tsr_state.forked)
        tsr_not_running(routine);
    pthread_mutex_lock(&lock);
    if (depth == 0) {
        start(routine, requested);
    } else if (requested > thread_level) {
        thread_level = requested;
        if (requested == SHMEM_THREAD_MULTIPLE) {
            tsr_state.job.threaded = true;
            tsr_active_sets_allow_threads();
        }
    }
    depth++;
    pthread_mutex_unlock(&lock);
    tsr_api_query_thread(provided);
    return 0;
}

void tsr_api_init(const char *routine)
{
    tsr_api_init_thread(routine, depth > 0 ? SHMEM_THREAD_SINGLE : SHMEM_THREAD_SERIALIZED, NULL);
}

void tsr_api_start_pes(const char *routine)
{
    if (depth == 0)
        tsr_api_init(routine);
}

/* Programs put this in exit handlers, which also run after an explicit call, after
 * shmem_global_exit and in forked children. There it does nothing. */
void tsr_api_finalize(const char *routine)
{
    if (tsr_state.job.npes == 0)
        tsr_not_running(routine);
    if (tsr_state.forked || in_global_exit())
        return;
    tsr_announce(TSR_EVENT_BARRIER, routine, NULL);
    pthread_mutex_lock(&lock);
    if (depth > 1) {
        tsr_api_barrier(routine, TSR_TEAM(SHMEM_TEAM_WORLD));
    } else if (depth == 1) {
        let_tool_finish(routine);
        tsr_stop();
    }
    if (depth > 0)
        depth--;
    pthread_mutex_unlock(&lock);
}

void tsr_api_global_exit(int status)
{
    if (exiting_here) {
        tsr_job_exit_finish();
        tsr_flush_streams();
        _exit(status);
    }
    exiting_here = true;
    /* exit may be called only once. */
    if (atomic_exchange(&exiting, true))
        for (;;)
            pause();
    fflush(stdout);
    tsr_job_exit_begin(TSR_EXIT_GLOBAL, status);
    exit(status);
}

void tsr_api_query_initialized(int *initialized)
{
    *initialized = depth > 0;
}

void tsr_api_query_thread(int *provided)
{
    if (provided)
        *provided = thread_level;
}
