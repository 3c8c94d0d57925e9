/* The process is lost, so the handler dares what is not safe in one: flushing, and the loader's
 * lock. If that hangs or faults, it is cut short and the first signal still ends the process. */
#include "opal/process/crash.h"

#include "opal/process/area.h"
#include "opal/process/stacks.h"
#include "opal/process/symbols.h"
#include "opal/util/dying.h"

#include <execinfo.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <tessera/base.h>
#include <unistd.h>

enum {
    PATIENCE_SECONDS = 3,
    STACK_BYTES = 256 << 10,
    FRAMES_SHOWN = 24
};

static const struct {
    int number;
    const char *name;
} fatal[] = {{SIGSEGV, "SIGSEGV, segmentation fault"},
             {SIGBUS, "SIGBUS, bus error"},
             {SIGFPE, "SIGFPE, arithmetic error"},
             {SIGILL, "SIGILL, illegal instruction"},
             {SIGABRT, "SIGABRT, aborted"}};

/* These dump core too, and need no report. */
static const int dumping[] = {SIGQUIT, SIGTRAP, SIGSYS, SIGXCPU, SIGXFSZ};

static bool catching;
static pid_t owner;
static _Atomic pid_t reporter;
static atomic_int cause;
static tsr_stack_t stack; /* empty once it is printed */

static void set_handler(int number, void (*handler)(int))
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART}, NULL);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
}

static void die_of(int number)
{
    set_handler(number, SIG_DFL);
    tsr_areas_omit_holes();
    raise(number);
}

static void give_up(int unused)
{
    (void)unused;
    const int depth = (int)stack.depth;
    stack.depth = 0;
    backtrace_symbols_fd(stack.frames, depth, STDERR_FILENO);
    die_of(cause);
}

static void print_cause(int number, const siginfo_t *info)
{
    char host[HOST_NAME_MAX + 1] = "";
    char detail[64] = "";
    size_t row = 0;
    while (fatal[row].number != number)
        row++;
    gethostname(host, sizeof host - 1);
    if (info && info->si_code > 0 && info->si_code != SI_KERNEL &&
        (number == SIGSEGV || number == SIGBUS))
        snprintf(detail, sizeof detail, " at address 0x%zx", (size_t)info->si_addr);
    else if (info && info->si_code == SI_USER && info->si_pid != owner)
        snprintf(detail, sizeof detail, ", sent by process %d", (int)info->si_pid);
    tsr_note(NULL, "crashed on host %s, process %d, with signal %d (%s)%s.", host, (int)owner,
             number, fatal[row].name, detail);
}

static void print_stack(void)
{
    static tsr_symbol_t names[FRAMES_SHOWN];
    static char text[3000];
    /* The outermost frames only start the program or the thread, and are slow to name. */
    size_t depth = stack.depth;
    while (depth > 2 && tsr_frame_is_system(stack.frames[depth - 2]))
        depth--;
    depth -= depth < stack.depth;
    const size_t shown = tsr_min(depth, (size_t)FRAMES_SHOWN);
    tsr_symbols_name(stack.frames, shown, names);
    size_t length = 0;
    for (size_t i = 0; i < shown && length < sizeof text; i++)
        length +=
            (size_t)snprintf(text + length, sizeof text - length, "\n#%zu %s", i, names[i].text);
    stack.depth = 0;
    tsr_note(NULL, "backtrace:%s%s", text,
             shown < depth ? "\nand more. If calls repeat, the stack may have overflowed: see "
                             "ulimit -s."
                           : "");
}

static void on_crash(int number, siginfo_t *info, void *context)
{
    (void)context;
    pid_t first = 0;
    if (getpid() != owner) {
        die_of(number);
    } else if (atomic_compare_exchange_strong(&reporter, &first, gettid())) {
        cause = number;
        if (tsr_tool_dying)
            tsr_tool_dying(true);
        set_handler(SIGALRM, give_up);
        alarm(PATIENCE_SECONDS);
        if (ftrylockfile(stdout) == 0) {
            fflush(stdout);
            funlockfile(stdout);
        }
        print_cause(number, info);
        tsr_stack_interrupted(&stack, __builtin_return_address(0));
        print_stack();
        die_of(number);
    } else if (first == gettid()) {
        give_up(0);
    }
    for (;;)
        pause();
}

static void catch_if_default(int number, const struct sigaction *action)
{
    struct sigaction before;
    if (sigaction(number, NULL, &before) == 0 && before.sa_handler == SIG_DFL)
        sigaction(number, action, NULL);
}

void tsr_crash_catch(void)
{
    struct sigaction action = {.sa_sigaction = on_crash,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};
    sigaddset(&action.sa_mask, SIGPIPE);
    for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++)
        catch_if_default(fatal[i].number, &action);
    struct rlimit core;
    if (getrlimit(RLIMIT_CORE, &core) == 0 && core.rlim_cur > 0)
        for (size_t i = 0; i < sizeof dumping / sizeof *dumping; i++)
            catch_if_default(dumping[i],
                             &(struct sigaction){.sa_handler = die_of, .sa_flags = SA_RESTART});
    catching = true;
    tsr_crash_adopt();
}

void tsr_crash_adopt(void)
{
    owner = getpid();
    stack_t spare;
    if (!catching || sigaltstack(NULL, &spare) != 0 || !(spare.ss_flags & SS_DISABLE))
        return;
    spare = (stack_t){.ss_sp = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
                                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0),
                      .ss_size = STACK_BYTES};
    if (spare.ss_sp != MAP_FAILED)
        sigaltstack(&spare, NULL);
}
