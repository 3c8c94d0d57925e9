/* The program's calls that install a handler without SA_RESTART: these definitions come before the
 * C library's. */
#include "opal/process/handlers.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <tessera/base.h>

/* The C library's second name for it. */
int libc_sigaction(int number, const struct sigaction *action,
                   struct sigaction *before) __asm__("__sigaction");
/* What `signal` stands for under -std=c99 and the like. */
TSR_EXPORT sighandler_t strict_signal(int number, sighandler_t handler) __asm__("__sysv_signal");
TSR_EXPORT int interrupt(int number, int interrupts) __asm__("siginterrupt");

/* Other libraries watch these calls too. A sanitizer calls before they have been looked up. */
static __typeof__(&sigaction) next_sigaction = libc_sigaction;
static __typeof__(&interrupt) next_interrupt;
static void (*_Atomic watcher)(void);

__attribute__((constructor)) static void find_next(void)
{
    void *const symbol = dlsym(RTLD_NEXT, "sigaction");
    if (symbol)
        next_sigaction = (__typeof__(&sigaction))symbol;
    next_interrupt = (__typeof__(&interrupt))dlsym(RTLD_NEXT, "siginterrupt");
}

static void note_signal(int number)
{
    static const int left_out[] = {SIGSEGV, SIGBUS,  SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS,
                                   SIGPIPE, SIGXFSZ, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    for (size_t i = 0; i < sizeof left_out / sizeof *left_out; i++)
        if (number == left_out[i])
            return;
    void (*const notify)(void) = watcher;
    const int error = errno;
    if (notify)
        notify();
    errno = error;
}

static void note_action(int number, const struct sigaction *action)
{
    if (action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN &&
        !(action->sa_flags & SA_RESTART))
        note_signal(number);
}

TSR_EXPORT int sigaction(int sig, const struct sigaction *restrict act,
                         struct sigaction *restrict oact)
{
    if (act)
        note_action(sig, act);
    return next_sigaction(sig, act, oact);
}

sighandler_t strict_signal(int number, sighandler_t handler)
{
    const struct sigaction action = {.sa_handler = handler,
                                     .sa_flags = (int)(SA_RESETHAND | SA_NODEFER)};
    struct sigaction before;
    if (handler == SIG_ERR)
        errno = EINVAL;
    else if (sigaction(number, &action, &before) == 0)
        return before.sa_handler;
    return SIG_ERR;
}

/* This also holds for handlers that `signal` installs later. */
int interrupt(int number, int interrupts)
{
    if (interrupts)
        note_signal(number);
    if (!next_interrupt) /* another library's constructor may call before ours has run */
        find_next();
    return next_interrupt(number, interrupts);
}

void tsr_handlers_watch(void (*notify)(void))
{
    watcher = notify;
    struct sigaction action;
    for (int number = 1; number < NSIG; number++)
        if (libc_sigaction(number, NULL, &action) == 0)
            note_action(number, &action);
}
