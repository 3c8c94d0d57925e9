#include "opal/process/thread.h"

#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* Our threads block every signal but this one, which Linux never sends. Threads inherit that mask,
 * so it also marks those of PMIx and the networks. A program's thread that wants no signals blocks
 * this one too. */
#define MARK SIGSTKFLT

enum {
    STACK_MIN = 1 << 20
};

/* A thread of the program's has that mask too, while it starts one. */
static atomic_uint marks_taken;
static atomic_uint marks_dropped;

static void drop_mark(const sigset_t *before)
{
    pthread_sigmask(SIG_SETMASK, before, NULL);
    marks_dropped++;
}

static sigset_t take_mark(void)
{
    marks_taken++;
    sigset_t ours;
    sigset_t before;
    sigfillset(&ours);
    sigdelset(&ours, MARK);
    pthread_sigmask(SIG_SETMASK, &ours, &before);
    return before;
}

static int add_thread_locals(struct dl_phdr_info *module, size_t size, void *sum)
{
    (void)size;
    for (size_t i = 0; i < module->dlpi_phnum; i++)
        if (module->dlpi_phdr[i].p_type == PT_TLS)
            *(size_t *)sum += module->dlpi_phdr[i].p_memsz + module->dlpi_phdr[i].p_align;
    return 0;
}

/* The C library takes a thread's thread-local data out of its stack. Only modules that were loaded
 * with the program count, so this is settled once, before anything can hold the loader's lock. */
static size_t stack_needed = STACK_MIN;

__attribute__((constructor)) static void measure_thread_locals(void)
{
    dl_iterate_phdr(add_thread_locals, &stack_needed);
}

/* The process's defaults, with a stack that is large enough. Returns the size that it had. */
static size_t get_attributes(pthread_attr_t *attributes)
{
    size_t size = 0;
    if (pthread_getattr_default_np(attributes) != 0)
        pthread_attr_init(attributes);
    pthread_attr_getstacksize(attributes, &size);
    pthread_attr_setstacksize(attributes, tsr_max(size, stack_needed));
    return size;
}

void tsr_threads_adopt(void (*run)(void *), void *argument)
{
    pthread_attr_t attributes;
    const size_t size = get_attributes(&attributes);
    if (size < stack_needed)
        pthread_setattr_default_np(&attributes);
    const sigset_t before = take_mark();
    run(argument);
    drop_mark(&before);
    if (size < stack_needed && pthread_attr_setstacksize(&attributes, size) == 0)
        pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
}

int tsr_thread_try(pthread_t *thread, const char *name, void *(*run)(void *), void *argument)
{
    pthread_attr_t attributes;
    get_attributes(&attributes);
    const sigset_t before = take_mark();
    const int error = pthread_create(thread, &attributes, run, argument);
    drop_mark(&before);
    pthread_attr_destroy(&attributes);
    if (!error)
        pthread_setname_np(*thread, name);
    return error;
}

pthread_t tsr_thread_start(const char *name, void *(*run)(void *), void *argument)
{
    pthread_t thread;
    const int error = tsr_thread_try(&thread, name, run, argument);
    if (error)
        tsr_fatal(NULL, "cannot start the thread %s: %s.\nRaise `ulimit -u` or `ulimit -v`.", name,
                  strerror(error));
    return thread;
}

static void *call(void *run)
{
    ((void (*)(void))run)();
    return NULL;
}

void tsr_thread_run_within(const char *name, void (*run)(void), int milliseconds)
{
    pthread_t thread;
    if (tsr_thread_try(&thread, name, call, (void *)run) != 0) {
        run();
        return;
    }
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    const int64_t nanoseconds = deadline.tv_nsec + (int64_t)milliseconds * 1000000;
    deadline.tv_sec += (time_t)(nanoseconds / 1000000000);
    deadline.tv_nsec = (long)(nanoseconds % 1000000000);
    if (pthread_timedjoin_np(thread, NULL, &deadline) != 0)
        pthread_detach(thread);
}

void tsr_thread_read(pid_t thread, const char *name, char *text, size_t room)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%d/%s", (int)thread, name);
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t length = fd < 0 ? 0 : read(fd, text, room - 1);
    text[length < 0 ? 0 : length] = '\0';
    if (fd >= 0)
        close(fd);
}

static uint64_t bit_of(int signal_number)
{
    return UINT64_C(1) << (signal_number - 1);
}

/* A sample of the mask decides, since a thread that waits for a signal has it unblocked. */
tsr_thread_status_t tsr_thread_status(pid_t thread)
{
    char text[16384];
    const unsigned dropped = marks_dropped;
    tsr_thread_read(thread, "status", text, sizeof text);
    const bool certain = marks_taken == dropped;
    const char *const mask = strstr(text, "\nSigBlk:");
    const char *const threads = strstr(text, "\nThreads:");
    if (!mask || !threads)
        return (tsr_thread_status_t){0};
    const uint64_t blocked = strtoull(mask + strlen("\nSigBlk:"), NULL, 16);
    const uint64_t sample = bit_of(SIGSEGV) | bit_of(SIGWINCH) | bit_of(SIGRTMAX - 1);
    const bool deaf = (blocked & sample) == sample;
    return (tsr_thread_status_t){.is_ours = certain && deaf && !(blocked & bit_of(MARK)),
                                 .takes_signals = !deaf,
                                 .has_ended = strstr(text, "\nState:\tZ") != NULL,
                                 .threads = strtol(threads + strlen("\nThreads:"), NULL, 10)};
}
