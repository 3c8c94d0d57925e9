/* The profiler's start and end. When the job ends in order, PE 0 gathers the parts and writes the
 * profile. Otherwise each PE saves its own part, for oshmem_profile to merge. */
#include "oshmem/core/runtime/init.h"
#include "folder.h"
#include "opal/util/dying.h"
#include "output.h"
#include "record.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <tessera/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    DEFAULT_EVENTS = 100000,
    MAX_EVENTS = 100000000,
    STATUS_REFUSED = 2
};

static pthread_mutex_t life = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t saving = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool running;       /* there is something that no profile has yet */
static atomic_bool wanted = true; /* by shmem_pcontrol */
static const char *_Atomic cause; /* of an early end, which a later SIGTERM does not hide */
static bool clean_exit, unloaded, write_failed;
static _Thread_local tsr_call_state_t *last_call; /* charged with the wait for the last PE */
static pid_t owner;
static int my_pe;
static char *folder;

static sem_t terminated;
static atomic_bool saved, has_saver;
static struct sigaction earlier;

static bool is_running(void)
{
    return running && getpid() == owner;
}

/* SIGTERM's handler waits for a part to be saved, so it must not stop the thread that saves. */
static sigset_t begin_saving(void)
{
    sigset_t held, before;
    sigemptyset(&held);
    sigaddset(&held, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &held, &before);
    pthread_mutex_lock(&saving);
    return before;
}

static void end_saving(const sigset_t *before)
{
    pthread_mutex_unlock(&saving);
    pthread_sigmask(SIG_SETMASK, before, NULL);
}

/* Nothing replaces the `last` part, since a later one might not be finished. */
static void save(const char *ending, bool last)
{
    static bool has_last; /* under `saving` */
    if (!is_running())
        return;
    const sigset_t mask = begin_saving();
    if (running && !has_last) {
        has_last = last;
        tsr_part_t *part = tsr_profile_snapshot(cause ? cause : ending);
        /* The launcher may lose patience before the names are found. */
        if (tsr_folder_save(folder, part)) {
            tsr_profile_name_sites(part);
            tsr_folder_save(folder, part);
        }
        free(part);
    }
    end_saving(&mask);
}

/* Saving is not safe in a signal handler. */
static void *save_when_terminated(void *unused)
{
    while (sem_wait(&terminated) == 0 || errno == EINTR) {
        save("signal", false);
        saved = true;
    }
    return unused;
}

/* The interrupted thread may hold a lock that saving needs, so it waits only so long. */
static void have_saved(void)
{
    int error = errno;
    if (is_running() && has_saver) {
        saved = false;
        sem_post(&terminated);
        for (int i = 0; i < 2000 && !saved; i++)
            nanosleep(&(struct timespec){0, 1000000}, NULL);
    }
    errno = error;
}

void tsr_tool_dying(bool crashed)
{
    cause = crashed ? "crash" : "error";
    have_saved();
}

static void on_terminate(int number, siginfo_t *info, void *context)
{
    have_saved();
    if (earlier.sa_flags & SA_SIGINFO) {
        earlier.sa_sigaction(number, info, context);
    } else if (earlier.sa_handler != SIG_DFL) {
        earlier.sa_handler(number);
    } else {
        signal(number, SIG_DFL);
        raise(number);
    }
}

static void start_saver(void *error)
{
    pthread_t thread;
    if ((*(int *)error = pthread_create(&thread, NULL, save_when_terminated, NULL)) == 0)
        pthread_detach(thread);
}

static void watch_for_termination(void)
{
    sem_init(&terminated, 0, 0);
    int error;
    tsr_threads_adopt(start_saver, &error);
    if (error) {
        tsr_complain("cannot start a thread: %s. A signal will lose this PE's part.",
                     strerror(error));
        return;
    }
    has_saver = true;
    sigaction(SIGTERM, NULL, &earlier);
    if (earlier.sa_handler == SIG_IGN)
        return;
    struct sigaction action = earlier;
    action.sa_sigaction = on_terminate;
    action.sa_flags |= SA_SIGINFO;
    sigaction(SIGTERM, &action, NULL);
}

static size_t trace_events(void)
{
    const char *trace = getenv("TESSERA_PROFILE_TRACE");
    const char *text = getenv("TESSERA_PROFILE_EVENTS");
    if (!trace || !*trace || strcmp(trace, "0") == 0)
        return 0;
    if (!text)
        return DEFAULT_EVENTS;
    char *end;
    long events = strtol(text, &end, 10);
    if (end[strspn(end, " \t\r\n")] || events < 1 || events > MAX_EVENTS) {
        tsr_complain("TESSERA_PROFILE_EVENTS needs a whole number from 1 to %d, not '%s'.",
                     MAX_EVENTS, text);
        pshmem_global_exit(STATUS_REFUSED);
    }
    return (size_t)events;
}

static void note_exit(int status, void *unused)
{
    (void)unused;
    clean_exit = (status & 0xff) == 0;
}

static void begin(void)
{
    size_t events = trace_events();
    if (!owner) {
        const char *name = getenv("TESSERA_PROFILE_DIR");
        folder = tsr_folder_absolute(name && *name ? name : "tessera-profile");
        my_pe = pshmem_my_pe();
        if (my_pe == 0 && !tsr_folder_claim(folder))
            pshmem_global_exit(STATUS_REFUSED);
        on_exit(note_exit, NULL);
        watch_for_termination();
    }
    pshmem_sync_all(); /* the PEs' clocks start together */
    if (!owner) {
        tsr_profile_prepare(events);
        owner = getpid();
    }
    running = true;
    tsr_profile_switch(wanted);
}

static void send_block(tsr_group_t *all, int pe, const void *data, size_t bytes)
{
    tsr_group_send(all, pe, &bytes, sizeof bytes);
    tsr_group_send(all, pe, data, bytes);
}

/* Adds a PE's block to the `*length` bytes at `blocks`, which move. */
static void *append_block(tsr_group_t *all, int pe, void *blocks, size_t *length)
{
    size_t bytes;
    tsr_group_recv(all, pe, &bytes, sizeof bytes);
    char *longer = realloc(blocks, *length + bytes + 1);
    if (!longer)
        tsr_fatal("profile", "out of memory for PE %d's part.\nLower TESSERA_PROFILE_EVENTS.", pe);
    tsr_group_recv(all, pe, longer + *length, bytes);
    *length += bytes;
    return longer;
}

/* Collective. The merge shares names between PEs, so one whose sites the PE before it also has
 * need not run addr2line. */
static bool has_new_sites(tsr_group_t *all, const tsr_part_t *part)
{
    const tsr_part_site_t *own = tsr_part_sites(part);
    if (my_pe + 1 < all->size)
        send_block(all, my_pe + 1, own, part->sites * sizeof *own);
    if (my_pe == 0)
        return true;
    size_t bytes = 0;
    tsr_part_site_t *theirs = append_block(all, my_pe - 1, NULL, &bytes);
    bool known = true;
    for (uint32_t i = 0; known && i < part->sites; i++) {
        known = !own[i].caller;
        for (size_t j = 0; !known && j < bytes / sizeof *theirs; j++)
            known =
                own[i].offset == theirs[j].offset && strcmp(own[i].object, theirs[j].object) == 0;
    }
    free(theirs);
    return !known;
}

static void leave_last_call(void)
{
    tsr_profile_leave(last_call);
    last_call = NULL;
}

/* The numbers exist only in this process, so another disk is worth a try. */
static void write_elsewhere(void *parts, size_t bytes)
{
    const char *temporary = getenv("TMPDIR");
    char *spare =
        tsr_format("%s/tessera-profile-XXXXXX", temporary && *temporary ? temporary : "/tmp");
    if (mkdtemp(spare) && tsr_profile_write(spare, parts, bytes))
        tsr_complain("the profile is in %s instead of %s.", spare, folder);
    else
        tsr_complain("the profile is lost: %s could not take it either.", spare);
    free(spare);
}

void tsr_tool_finalize(tsr_group_t *all)
{
    if (!is_running())
        return;
    leave_last_call();
    tsr_profile_switch(false);
    tsr_part_t *parts = tsr_profile_snapshot(unloaded ? "exit" : "finalize");
    if (has_new_sites(all, parts))
        tsr_profile_name_sites(parts);
    size_t bytes = tsr_part_size(parts);
    if (my_pe != 0)
        send_block(all, 0, parts, bytes);
    for (int pe = 1; my_pe == 0 && pe < all->size; pe++)
        parts = append_block(all, pe, parts, &bytes);

    const sigset_t mask = begin_saving();
    if (my_pe == 0 && !tsr_profile_write(folder, parts, bytes)) {
        write_failed = true;
        write_elsewhere(parts, bytes);
    }
    tsr_folder_discard(folder, (uint32_t)my_pe);
    running = false;
    end_saving(&mask);
    free(parts);
}

static void after_init(void)
{
    pthread_mutex_lock(&life);
    if (!running)
        begin();
    pthread_mutex_unlock(&life);
}

TSR_WRAPPER void shmem_init(void)
{
    pshmem_init();
    after_init();
}

TSR_WRAPPER int shmem_init_thread(int requested, int *provided)
{
    int result = pshmem_init_thread(requested, provided);
    if (result == 0)
        after_init();
    return result;
}

TSR_WRAPPER void start_pes(int npes)
{
    pstart_pes(npes);
    after_init();
}

TSR_WRAPPER void shmem_finalize(void)
{
    if (is_running())
        last_call = tsr_profile_enter("shmem_finalize", TSR_KIND_BARRIER, TSR_CALLER, 0, -1, NULL);
    pshmem_finalize();
    leave_last_call();
}

TSR_WRAPPER void shmem_global_exit(int status)
{
    cause = "global_exit";
    save("global_exit", true);
    running = false;
    pshmem_global_exit(status);
}

TSR_WRAPPER void shmem_pcontrol(int level, ...)
{
    wanted = level > 0;
    if (is_running())
        tsr_profile_switch(level > 0);
    if (level == 2)
        save("flush", false);
}

static void fail_if_unwritten(int status, void *unused)
{
    (void)unused;
    if (write_failed && (status & 0xff) == 0 && getpid() == owner) {
        fcloseall();
        _exit(1);
    }
}

/* This runs after the program's exit handlers, and before the library's own destructor, which
 * also waits for the other PEs only after a status of 0. */
__attribute__((destructor)) static void unload(void)
{
    unloaded = true;
    on_exit(fail_if_unwritten, NULL); /* from here, it runs after every destructor */
    if (is_running() && clean_exit)
        last_call = tsr_profile_enter("exit", TSR_KIND_BARRIER, NULL, 0, -1, NULL);
    else
        save("exit", true);
}
