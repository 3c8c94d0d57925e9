/* What POSIX promises about threads, signals, descriptors and the environment. Usage: threads CASE
 */
#include "check.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <shmem.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef PLAIN_PROCESS
#include <shmemx.h>
#endif

#ifndef LOCAL_KIB
#define LOCAL_KIB 1
#endif

static _Thread_local volatile char locals[LOCAL_KIB << 10];
static const char *program;
static pthread_t main_thread;
static atomic_bool last_words;
static long word;

static void exchange(void)
{
    static long round;
    const int me = shmem_my_pe();
    const int npes = shmem_n_pes();
    round += 1000;
    shmem_long_p(&word, round + me, (me + 1) % npes);
    shmem_barrier_all();
    CHECK_EQ(word, round + (me + npes - 1) % npes);
    shmem_barrier_all();
}

static void whole_job(void)
{
    shmem_init();
    exchange();
    shmem_finalize();
}

static size_t default_stack(void)
{
    pthread_attr_t attributes;
    size_t size;
    CHECK_EQ(pthread_getattr_default_np(&attributes), 0);
    pthread_attr_getstacksize(&attributes, &size);
    pthread_attr_destroy(&attributes);
    return size;
}

#ifndef PLAIN_PROCESS
static atomic_bool handled;

static void use_stack(void *payload, size_t bytes, int sender, shmemx_am_token_t token)
{
    (void)payload, (void)bytes, (void)sender, (void)token;
    volatile char frame[256 << 10];
    for (size_t i = sizeof frame; i-- > 0;)
        frame[i] = 1;
    handled = frame[0];
}
#endif

/* In a PE, a handler also needs room in a thread of the library. */
static void thread_locals(void)
{
    const size_t before = default_stack();
    locals[sizeof locals - 1] = 7;
    shmem_init();
    exchange();
#ifndef PLAIN_PROCESS
    shmemx_am_attach(0, use_stack);
    shmemx_am_request((shmem_my_pe() + 1) % shmem_n_pes(), 0, NULL, 0);
    while (!handled)
        usleep(1000);
#endif
    shmem_finalize();
    CHECK_EQ(locals[sizeof locals - 1], 7);
    CHECK_EQ(default_stack(), before);
}

/* The process must outlive this thread, and then exit as if by exit(0). */
static void check_last_words(void)
{
    CHECK(last_words);
    printf("the handler ran");
}

static void *speak_last(void *unused)
{
    usleep(100000);
    last_words = true;
    return unused;
}

/* It blocks every signal, as a library's thread does, and hands over to another such. */
static void *outlive_main(void *job)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, NULL);
    CHECK_EQ(pthread_join(main_thread, NULL), 0);
    if (job)
        whole_job();
    pthread_t thread;
    CHECK_EQ(pthread_create(&thread, NULL, speak_last, NULL), 0);
    pthread_detach(thread);
    return NULL;
}

static void leave_main(bool job_to_come)
{
    pthread_t thread;
    main_thread = pthread_self();
    atexit(check_last_words);
    CHECK_EQ(pthread_create(&thread, NULL, outlive_main, job_to_come ? &word : NULL), 0);
    pthread_detach(thread);
    pthread_exit(NULL);
}

static void main_ends_after_finalize(void)
{
    whole_job();
    leave_main(false);
}

static void main_ends_without_finalize(void)
{
    shmem_init();
    exchange();
    leave_main(false);
}

static void main_ends_before_init(void)
{
    leave_main(true);
}

static void *read_for_ever(void *stream)
{
    CHECK_EQ(getc(stream), 'x');
    return NULL;
}

/* The thread holds its stream's lock, for which exit does not wait. */
static void exit_while_reading(void)
{
    int ends[2];
    pthread_t thread;
    shmem_init();
    CHECK(pipe(ends) == 0);
    FILE *const stream = fdopen(ends[0], "r");
    CHECK(stream);
    CHECK_EQ(pthread_create(&thread, NULL, read_for_ever, stream), 0);
    while (ftrylockfile(stream) == 0) {
        funlockfile(stream);
        usleep(1000);
    }
}

static void cleared_environment(void)
{
    const char *const size = getenv("OMPI_COMM_WORLD_SIZE");
    const long npes = size ? strtol(size, NULL, 10) : 1;
    for (int round = 0; round < 2; round++) {
        clearenv();
        setenv("HOME", "/own", 1);
        shmem_init();
        CHECK_EQ(shmem_n_pes(), npes);
        const char *const home = getenv("HOME");
        CHECK(!getenv("PATH") && home && strcmp(home, "/own") == 0);
        clearenv();
        exchange();
        shmem_finalize();
    }
}

static void on_signal(int number)
{
    (void)number;
}

static void interruptions(void)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_signal}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 300}, {0, 300}}, NULL);
    for (int round = 0; round < 3; round++)
        whole_job();
    shmem_init();
}

/* No thread of the library may take a signal that the program's have blocked. */
static void signals_stay(void)
{
    static const int wanted[] = {SIGTERM, SIGINT, SIGUSR1, SIGUSR2, SIGALRM, SIGCHLD, SIGHUP};
    struct sigaction before[NSIG] = {0};
    sigset_t set;
    sigemptyset(&set);
    signal(SIGTERM, on_signal);
    signal(SIGUSR1, on_signal);
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &before[number]);
    alarm(1000);
    shmem_init();
    exchange();
    sigprocmask(SIG_SETMASK, NULL, &set);
    CHECK(sigisemptyset(&set));
    for (size_t i = 0; i < sizeof wanted / sizeof *wanted; i++) {
        sigaddset(&set, wanted[i]);
        sigprocmask(SIG_SETMASK, &set, NULL);
        kill(getpid(), wanted[i]);
        exchange();
        CHECK_EQ(sigtimedwait(&set, NULL, &(struct timespec){0}), wanted[i]);
    }
    shmem_finalize();
    CHECK(alarm(0) > 900);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction after = {0};
        sigaction(number, NULL, &after);
        CHECK_EQ(after.sa_handler == before[number].sa_handler ? 0 : number, 0);
    }
    CHECK(wait(NULL) < 0 && errno == ECHILD);
}

static void use_closed_descriptors(void)
{
    char text[4096];
    memset(text, 'x', sizeof text);
    shmem_init();
    exchange();
    CHECK(read(STDIN_FILENO, text, 1) < 0 && errno == EBADF);
    CHECK(write(STDOUT_FILENO, text, sizeof text) < 0 && errno == EBADF);
    exchange();
    shmem_finalize();
}

static void closed_before_init(void)
{
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    use_closed_descriptors();
}

static void closed_before_exec(void)
{
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    CHECK(execl(program, program, "use_closed_descriptors", NULL) == 0);
}

static void alone(void)
{
    shmem_init();
    CHECK_EQ(shmem_n_pes(), 1);
    shmem_finalize();
}

static void runs_a_program(void)
{
    shmem_init();
    const pid_t child = fork();
    if (child == 0)
        _exit(execl(program, program, "alone", NULL));
    int status;
    CHECK_EQ(wait(&status), child);
    CHECK_EQ(status, 0);
    exchange();
    shmem_finalize();
}

static long entries_of(const char *path)
{
    long count = 0;
    DIR *const folder = opendir(path);
    CHECK(folder);
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

/* Caches fill in the first rounds. PMIx 4.2 itself loses 32 bytes with every look-up. */
static void rounds(void)
{
    enum {
        WARM = 10,
        COUNTED = 30,
        BYTES_A_ROUND = 500
    };
    for (int round = 0; round < WARM; round++)
        whole_job();
    const long files = entries_of("/proc/self/fd");
    const size_t bytes = mallinfo2().uordblks;
    for (int round = 0; round < COUNTED; round++)
        whole_job();
    CHECK_EQ(entries_of("/proc/self/fd"), files);
    CHECK(mallinfo2().uordblks < bytes + (size_t)COUNTED * BYTES_A_ROUND);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"thread_locals", thread_locals},
                 {"main_ends_after_finalize", main_ends_after_finalize},
                 {"main_ends_without_finalize", main_ends_without_finalize},
                 {"main_ends_before_init", main_ends_before_init},
                 {"exit_while_reading", exit_while_reading},
                 {"cleared_environment", cleared_environment},
                 {"interruptions", interruptions},
                 {"signals_stay", signals_stay},
                 {"use_closed_descriptors", use_closed_descriptors},
                 {"closed_before_init", closed_before_init},
                 {"closed_before_exec", closed_before_exec},
                 {"alone", alone},
                 {"runs_a_program", runs_a_program},
                 {"rounds", rounds}};
    CHECK_EQ(errno, 0);
    CHECK_EQ(argc, 2);
    program = argv[0];
    size_t i = 0;
    while (strcmp(cases[i].name, argv[1]) != 0)
        CHECK(++i < sizeof cases / sizeof *cases);
    cases[i].run();
    return 0;
}
