#include "opal/process/stacks.h"

#include "opal/process/thread.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>
#include <unwind.h>

enum {
    PATIENCE_MS = 1500
};
enum {
    NOBODY = 0,
    TAKING = -1,
    TAKEN = -2
};

static struct {
    _Atomic pid_t turn; /* the thread that is wanted, or one of the above; it hands over the rest */
    tsr_stack_t *stack;
    void (*also)(void);
    long call;     /* the system call that the thread was blocked in, */
    uintptr_t end; /* and the address after its instruction, or 0 */
} probe;

static _Unwind_Reason_Code note_frame(struct _Unwind_Context *context, void *argument)
{
    tsr_stack_t *const stack = argument;
    void *const address = (void *)_Unwind_GetIP(context);
    if (!address || stack->depth == sizeof stack->frames / sizeof *stack->frames)
        return _URC_END_OF_STACK;
    stack->frames[stack->depth++] = address;
    return _URC_NO_REASON;
}

/* The compiler's unwinder is linked in. The C library's backtrace would have to load it, which a
 * handler must not, and loading it ahead costs every PE time and memory. */
void tsr_stack_interrupted(tsr_stack_t *stack, const void *handler_return)
{
    stack->depth = 0;
    _Unwind_Backtrace(note_frame, stack);
    const size_t depth = stack->depth;
    size_t first = 0;
    for (size_t i = 0; i < depth && !first; i++)
        if (stack->frames[i] == handler_return)
            first = i + 1;
    stack->depth = depth - first;
    for (size_t i = 0; i < stack->depth; i++)
        stack->frames[i] = stack->frames[first + i];
    /* This one is the instruction itself, not the one after it. */
    if (stack->depth)
        stack->frames[0] = (char *)stack->frames[0] + 1;
}

static const char *module_of(const void *frame)
{
    Dl_info info;
    return dladdr(frame, &info) && info.dli_fname ? info.dli_fname : "";
}

bool tsr_frame_is_system(const void *frame)
{
    const char *const path = module_of(frame);
    return strstr(path, ".so") && (strncmp(path, "/lib", 4) == 0 ||
                                   strncmp(path, "/usr/lib", 8) == 0 || !strchr(path, '/'));
}

bool tsr_frame_is_ours(const void *frame)
{
    const char *const path = module_of(frame);
    return strstr(path, "/libtessera") || strstr(path, "/tessera/mca_");
}

size_t tsr_stacks_threads(pid_t *threads, size_t room)
{
    DIR *const tasks = opendir("/proc/self/task");
    if (!tasks)
        return 0;
    size_t count = 0;
    for (const struct dirent *task; (task = readdir(tasks));) {
        const pid_t thread = (pid_t)strtol(task->d_name, NULL, 10);
        const tsr_thread_status_t status = tsr_thread_status(thread);
        if (status.has_ended || (thread != getpid() && !status.takes_signals))
            continue;
        if (count < room)
            threads[count] = thread;
        count++;
    }
    closedir(tasks);
    return count;
}

static void note_system_call(pid_t thread)
{
    char text[256];
    tsr_thread_read(thread, "syscall", text, sizeof text);
    const char *const last = strrchr(text, ' ');
    probe.call = strtol(text, NULL, 10);
    probe.end = last && probe.call >= 0 ? (uintptr_t)strtoull(last, NULL, 16) : 0;
}

/* SA_RESTART leaves out sleep, poll and their kin, which would return early to a program that
 * expects no signal. This makes the call again, as the kernel does for the others. */
static void restart_system_call(ucontext_t *context)
{
#ifdef __x86_64__
    greg_t *const registers = context->uc_mcontext.gregs;
    if ((uintptr_t)registers[REG_RIP] == probe.end && registers[REG_RAX] == -EINTR) {
        registers[REG_RAX] = probe.call;
        registers[REG_RIP] -= 2;
    }
#else
    (void)context;
#endif
}

static void on_probe(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    pid_t self = gettid();
    if (!atomic_compare_exchange_strong(&probe.turn, &self, TAKING))
        return;
    const int error = errno;
    tsr_stack_interrupted(probe.stack, __builtin_return_address(0));
    probe.also();
    restart_system_call(context);
    errno = error;
    probe.turn = TAKEN;
}

/* The handler is there only meanwhile, and never replaces one of the program's. */
bool tsr_stack_of(pid_t thread, tsr_stack_t *stack, void (*also)(void))
{
    struct sigaction before;
    if (sigaction(TSR_PROBE_SIGNAL, NULL, &before) != 0 ||
        (before.sa_handler != SIG_DFL && before.sa_handler != SIG_IGN))
        return false;
    sigaction(TSR_PROBE_SIGNAL,
              &(struct sigaction){.sa_sigaction = on_probe, .sa_flags = SA_SIGINFO | SA_RESTART},
              NULL);
    probe.stack = stack;
    probe.also = also;
    note_system_call(thread);
    probe.turn = thread;
    int patience = tgkill(getpid(), thread, TSR_PROBE_SIGNAL) == 0 ? PATIENCE_MS : 0;
    for (pid_t wanted = thread; probe.turn != TAKEN; wanted = thread) {
        if (patience-- <= 0 && atomic_compare_exchange_strong(&probe.turn, &wanted, NOBODY))
            break;
        usleep(1000);
    }
    sigaction(TSR_PROBE_SIGNAL, &before, NULL);
    return probe.turn == TAKEN;
}
