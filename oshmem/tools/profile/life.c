/* The profiler's start and end. When the job ends in order, PE 0 gathers the parts and writes the
 * profile. Otherwise each PE saves its own part, for oshmem_profile to merge. */
#include "folder.h"
#include "output.h"
#include "record.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    DEFAULT_EVENTS = 100000,
    MAX_EVENTS = 100000000,
    STATUS_REFUSED = 2
};

static pthread_mutex_t life = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t saving = PTHREAD_MUTEX_INITIALIZER;
static atomic_int depth;          /* inits that no finalize has matched */
static atomic_bool running;       /* there is something that no profile has yet */
static atomic_bool wanted = true; /* by shmem_pcontrol */
static atomic_bool leaving;       /* by shmem_global_exit */
static bool clean_exit;
static pid_t owner;
static int my_pe;
static char *folder;

static sem_t terminated;
static atomic_bool saved;
static struct sigaction earlier;

static bool is_running(void)
{
    return running && getpid() == owner;
}

static void save(const char *ending)
{
    if (!is_running())
        return;
    pthread_mutex_lock(&saving);
    if (running) {
        tsr_part_t *part = tsr_profile_snapshot(leaving ? "global_exit" : ending);
        /* The launcher may lose patience before the names are found. */
        if (tsr_folder_save(folder, part)) {
            tsr_profile_name_sites(part);
            tsr_folder_save(folder, part);
        }
        free(part);
    }
    pthread_mutex_unlock(&saving);
}

/* Saving is not safe in a signal handler. */
static void *save_when_terminated(void *unused)
{
    while (sem_wait(&terminated) == 0 || errno == EINTR) {
        save("signal");
        saved = true;
    }
    return unused;
}

/* The interrupted thread may hold a lock that saving needs, so it waits only so long. */
static void on_terminate(int number, siginfo_t *info, void *context)
{
    int error = errno;
    if (is_running()) {
        saved = false;
        sem_post(&terminated);
        for (int i = 0; i < 2000 && !saved; i++)
            nanosleep(&(struct timespec){0, 1000000}, NULL);
    }
    errno = error;
    if (earlier.sa_flags & SA_SIGINFO) {
        earlier.sa_sigaction(number, info, context);
    } else if (earlier.sa_handler != SIG_DFL) {
        earlier.sa_handler(number);
    } else {
        signal(number, SIG_DFL);
        raise(number);
    }
}

static void watch_for_termination(void)
{
    sigaction(SIGTERM, NULL, &earlier);
    if (earlier.sa_handler == SIG_IGN)
        return;
    sigset_t all, mask;
    pthread_t thread;
    sem_init(&terminated, 0, 0);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask);
    int error = pthread_create(&thread, NULL, save_when_terminated, NULL);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    if (error) {
        tsr_complain("cannot start a thread: %s. SIGTERM will lose this PE's part.",
                     strerror(error));
        return;
    }
    pthread_detach(thread);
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
    }
    if (!owner) {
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

/* Collective. The merge shares names between PEs, so one whose sites the PE before it also has
 * need not run addr2line. */
static bool has_new_sites(const tsr_part_t *part)
{
    const tsr_part_site_t *own = tsr_part_sites(part);
    size_t count = part->pe + 1 < part->npes ? part->sites : 0;
    shmemx_array_t array = {
        .data = tsr_allocate(count, sizeof *own), .size = sizeof *own, .capacity = count};
    memcpy(array.data, own, count * sizeof *own);
    int next = (my_pe + 1) % (int)part->npes;
    bool known = pshmemx_exchange_to(SHMEM_TEAM_WORLD, &array, 1, &count, &next, 0, 0) == 0;
    const tsr_part_site_t *theirs = array.data;
    for (uint32_t i = 0; known && i < part->sites; i++) {
        known = !own[i].caller;
        for (size_t j = 0; !known && j < count; j++)
            known =
                own[i].offset == theirs[j].offset && strcmp(own[i].object, theirs[j].object) == 0;
    }
    free(array.data);
    return !known;
}

static void gather(const char *ending)
{
    tsr_part_t *part = tsr_profile_snapshot(ending);
    if (has_new_sites(part))
        tsr_profile_name_sites(part);
    size_t words = tsr_part_size(part) / sizeof(uint64_t);
    shmemx_array_t array = {.data = part, .size = sizeof(uint64_t), .capacity = words};
    bool done = pshmemx_exchange_to(SHMEM_TEAM_WORLD, &array, 1, &words, &(int){0}, 0, 0) == 0;
    if (!done)
        save(ending);
    pthread_mutex_lock(&saving);
    running = false;
    if (done && my_pe == 0)
        done = tsr_profile_write(folder, array.data, words * sizeof(uint64_t));
    if (done)
        tsr_folder_discard(folder, (uint32_t)my_pe);
    pthread_mutex_unlock(&saving);
    free(array.data);
}

/* Only the real finalize tells PEs that still wait for this one that it has left, so no collective
 * of ours may come before it. The library is started again for the gather, and left running. The
 * wait for the last PE is charged to `routine`. */
static void end(const char *routine, const void *caller, const char *ending)
{
    tsr_thread_log_t *timed = tsr_profile_enter(routine, TSR_KIND_BARRIER, caller, 0, -1, NULL);
    for (int initialized = 1; initialized; pshmem_query_initialized(&initialized))
        pshmem_finalize();
    tsr_profile_leave(timed);
    tsr_profile_switch(false);
    pshmem_init();
    gather(ending);
}

static void count_init(bool nests)
{
    pthread_mutex_lock(&life);
    if ((nests || depth == 0) && depth++ == 0)
        begin();
    pthread_mutex_unlock(&life);
}

TSR_WRAPPER void shmem_init(void)
{
    pshmem_init();
    count_init(true);
}

TSR_WRAPPER int shmem_init_thread(int requested, int *provided)
{
    int result = pshmem_init_thread(requested, provided);
    if (result == 0)
        count_init(true);
    return result;
}

TSR_WRAPPER void start_pes(int npes)
{
    pstart_pes(npes);
    count_init(false);
}

TSR_WRAPPER void shmem_finalize(void)
{
    tsr_thread_log_t *timed = NULL;
    if (is_running() && !leaving) {
        if (--depth == 0)
            end("shmem_finalize", TSR_CALLER, "finalize");
        else
            timed = tsr_profile_enter("shmem_finalize", TSR_KIND_BARRIER, TSR_CALLER, 0, -1, NULL);
    }
    pshmem_finalize();
    tsr_profile_leave(timed);
}

TSR_WRAPPER void shmem_global_exit(int status)
{
    leaving = true;
    save("global_exit");
    running = false;
    pshmem_global_exit(status);
}

TSR_WRAPPER void shmem_pcontrol(int level, ...)
{
    wanted = level > 0;
    if (is_running())
        tsr_profile_switch(level > 0);
    if (level == 2)
        save("flush");
}

/* This runs after the program's exit handlers, and before the library's own destructor, which
 * also waits for the other PEs only after a status of 0. */
__attribute__((destructor)) static void unload(void)
{
    if (is_running() && clean_exit) {
        fflush(NULL);
        end("exit", NULL, "exit");
    } else {
        save("exit");
    }
}
