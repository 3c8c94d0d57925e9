/* A thread sleeps until it is asked, by a signal sent to it alone, or until a set time. It then
 * takes the stack and the activity of each of the program's threads. Until then it costs nothing.
 */
#include "oshmem/core/diagnosis/status_report.h"

#include "opal/process/stacks.h"
#include "opal/process/symbols.h"
#include "opal/runtime/launcher.h"
#include "opal/runtime/variables.h"
#include "oshmem/core/diagnosis/describe.h"
#include "oshmem/core/state/parameters.h"

#include <dlfcn.h>
#include <errno.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tessera/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    THREADS_MAX = 256,
    PHRASE_BYTES = 640
};

typedef struct sight {
    bool seen;
    bool in_library;
    const char *entry; /* the routine that the stack shows, or NULL */
    tsr_activity_copy_t copy;
    char phrase[PHRASE_BYTES];
} sight_t;

static pid_t owner;
static pid_t reporter;
static sem_t started;
static tsr_activity_copy_t copied;

static void copy_activity(void)
{
    tsr_activity_copy(&copied);
}

/* Missing if the routine has ended in a jump. */
static const char *routine_at(const void *frame)
{
    Dl_info info;
    const char *const name = dladdr(frame, &info) ? info.dli_sname : NULL;
    return name ? strstr(name, "shmem") : NULL;
}

/* Returns the program's innermost frame outside the library. */
static void *look_at(pid_t thread, sight_t *sight)
{
    tsr_stack_t stack;
    sight->seen = tsr_stack_of(thread, &stack, copy_activity) && stack.depth > 0;
    if (!sight->seen)
        return NULL;
    sight->copy = copied;
    size_t outside = 0;
    for (size_t i = 0; i + 1 < stack.depth; i++)
        if (tsr_frame_is_ours(stack.frames[i]))
            outside = i + 1;
    sight->in_library = outside > 0;
    sight->entry = outside ? routine_at(stack.frames[outside - 1]) : NULL;
    for (size_t i = outside; i < stack.depth; i++)
        if (!tsr_frame_is_system(stack.frames[i]))
            return stack.frames[i];
    return stack.frames[outside];
}

static void put_in_words(sight_t *sight, const char *site)
{
    const tsr_activity_t *const activity = &sight->copy.activity;
    const char *const routine = activity->kind != TSR_ACTIVITY_NONE ? activity->routine
                                : sight->entry                      ? sight->entry
                                                                    : "a call of the library";
    const char *const at = strstr(site, " at ");
    char subject[256];
    tsr_activity_describe(&sight->copy, subject, sizeof subject);
    if (!sight->seen)
        snprintf(sight->phrase, PHRASE_BYTES, "does not respond, or blocks or handles SIGURG");
    else if (!sight->in_library && activity->kind == TSR_ACTIVITY_NONE)
        snprintf(sight->phrase, PHRASE_BYTES, "computing in %s", site);
    else if (at)
        snprintf(sight->phrase, PHRASE_BYTES, "%s%s in %.*s%s", routine, at, (int)(at - site), site,
                 subject);
    else
        snprintf(sight->phrase, PHRASE_BYTES, "%s in %s%s", routine, site, subject);
}

/* Like threads are counted together. */
static void join_phrases(sight_t *sights, size_t count, char *text, size_t room)
{
    size_t length = 0;
    for (size_t i = 0; i < count && length < room; i++) {
        if (!sights[i].phrase[0])
            continue;
        size_t alike = 1;
        for (size_t j = i + 1; j < count; j++)
            if (strcmp(sights[i].phrase, sights[j].phrase) == 0) {
                sights[j].phrase[0] = '\0';
                alike++;
            }
        char heading[48] = "";
        if (count > 1)
            snprintf(heading, sizeof heading, "%s%zu thread%s: ", i ? "; " : "", alike,
                     alike > 1 ? "s" : "");
        length += (size_t)snprintf(text + length, room - length, "%s%s", heading, sights[i].phrase);
    }
}

static void report(bool to_oshrun)
{
    pid_t threads[THREADS_MAX];
    void *sites[THREADS_MAX] = {0};
    char text[TSR_STATUS_BYTES] = "cannot list its threads in /proc";
    const size_t found = tsr_stacks_threads(threads, THREADS_MAX);
    const size_t count = tsr_min(found, (size_t)THREADS_MAX);
    sight_t *const sights = tsr_calloc(count, sizeof *sights);
    tsr_symbol_t *const names = tsr_calloc(count, sizeof *names);
    for (size_t i = 0; i < count; i++)
        sites[i] = look_at(threads[i], &sights[i]);
    tsr_symbols_name(sites, count, names);
    for (size_t i = 0; i < count; i++)
        put_in_words(&sights[i], names[i].text);
    join_phrases(sights, count, text, sizeof text);
    free(names);
    free(sights);
    if (!to_oshrun || !tsr_launcher_tell_status(text))
        tsr_note(NULL, "%s", text);
}

/* Seconds until the report that nobody asks for, or 0. When oshrun hands over a job with a time
 * limit, it gives the time of day, since start-up takes an unknown part of the limit. */
static time_t delay(void)
{
    const char *const moment = tsr_launch_variable("TESSERA_STATUS_AT");
    if (tsr_settings.status_after || !moment)
        return tsr_settings.status_after;
    const time_t left = (time_t)strtoll(moment, NULL, 10) - time(NULL);
    return left > 1 ? left : 1;
}

static void *serve(void *unused)
{
    struct timespec timeout = {delay(), 0};
    reporter = gettid();
    sem_post(&started);
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, TSR_PROBE_SIGNAL);
    for (;;) {
        siginfo_t info;
        if (sigtimedwait(&wanted, &info, timeout.tv_sec ? &timeout : NULL) > 0) {
            if (info.si_code == SI_TKILL || info.si_code == SI_USER)
                report(info.si_pid != owner);
        } else if (errno == EAGAIN) {
            timeout.tv_sec = 0;
            report(false);
        }
    }
    return unused;
}

static void on_request(int number)
{
    (void)number;
    const int error = errno;
    static const char early[] = "tessera: a PE is running, and has not called shmem_init\n";
    if (!owner)
        (void)!write(STDERR_FILENO, early, sizeof early - 1);
    else if (getpid() == owner)
        tgkill(owner, reporter, TSR_PROBE_SIGNAL);
    errno = error;
}

/* Other launchers pass SIGUSR1 on. */
void tsr_status_listen(void)
{
    struct sigaction before;
    if (!tsr_launch_variable("TESSERA_OSHRUN") && sigaction(SIGUSR1, NULL, &before) == 0 &&
        before.sa_handler == SIG_DFL)
        sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_request, .sa_flags = SA_RESTART},
                  NULL);
}

void tsr_status_start(void)
{
    if (!tsr_launcher_present() && !tsr_settings.status_after)
        return;
    owner = getpid();
    sem_init(&started, 0, 0);
    pthread_detach(tsr_thread_start("tessera-status", serve, NULL));
    while (sem_wait(&started) != 0)
        continue;
    tsr_launcher_set_reporter(reporter);
    tsr_status_listen();
}
