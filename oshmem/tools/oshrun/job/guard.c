#include "oshmem/tools/oshrun/job/guard.h"

#include "oshmem/tools/oshrun/job/descendants.h"
#include "oshmem/tools/oshrun/util/util.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

/* After a signal to end, the runner has this long. Only a stuck reader makes it need more. */
enum {
    PATIENCE_SECONDS = 2
};

static pid_t guard;
static pid_t runner;
static pid_t first_group;
static sigset_t first_mask;

static sigset_t handled_signals(void)
{
    static const int always[] = {SIGCHLD, SIGINT, SIGTERM, SIGQUIT, SIGALRM, SIGUSR1, SIGUSR2};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(always); i++)
        sigaddset(&set, always[i]);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* not nohup */
        sigaddset(&set, SIGHUP);
    return set;
}

/* A shell leaves its loop on Ctrl-C only if the command dies of the signal. */
static void die_of_interrupt(void)
{
    (void)signal(SIGINT, SIG_DFL);
    sigprocmask(SIG_SETMASK, &first_mask, NULL);
    (void)raise(SIGINT);
}

static _Noreturn void watch_runner(const sigset_t *signals, bool owns_all_children)
{
    int ending = 0; /* the first signal that asked for the end */
    bool from_keyboard = false;
    int status;
    while (waitpid(runner, &status, WNOHANG) != runner) {
        siginfo_t info;
        int number = sigwaitinfo(signals, &info);
        if (number < 0 || number == SIGCHLD)
            continue;
        kill(runner, ending && number == SIGALRM ? SIGKILL : number);
        if (!ending && number != SIGUSR1 && number != SIGUSR2) {
            ending = number;
            from_keyboard = number == SIGINT && info.si_code == SI_KERNEL;
            alarm(PATIENCE_SECONDS);
        }
    }
    if (owns_all_children)
        descendants_kill();
    if (from_keyboard)
        die_of_interrupt();
    if (WIFEXITED(status))
        _exit(WEXITSTATUS(status));
    if (ending)
        _exit(STATUS_SIGNAL + ending);
    die(STATUS_SIGNAL + WTERMSIG(status),
        "the process that ran the job was killed by signal %d (%s).", WTERMSIG(status),
        strsignal(WTERMSIG(status)));
}

static void follow_parent(pid_t parent, int signal_number)
{
    prctl(PR_SET_PDEATHSIG, signal_number);
    if (getppid() != parent) /* it died before we asked */
        _exit(1);
}

int guard_split(void)
{
    sigset_t signals = handled_signals();
    (void)signal(SIGCHLD, SIG_DFL); /* if ignored, it would discard the exit statuses */
    sigprocmask(SIG_BLOCK, &signals, &first_mask);
    guard = getpid();
    first_group = getpgrp();

    /* A shell that becomes oshrun by exec may leave it children, such as a tee. They must live. */
    siginfo_t child;
    bool childless = waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) != 0;
    prctl(PR_SET_CHILD_SUBREAPER, (unsigned long)childless);
    runner = fork();
    if (runner < 0)
        die(1, "cannot start a process: %s. See ulimit -u.", strerror(errno));
    if (runner > 0)
        watch_runner(&signals, childless);

    /* A name and a group of its own keep the runner from a SIGKILL meant for oshrun. The group is
     * 0 when it lies outside our PID namespace; the PEs could then not return to it. */
    runner = getpid();
    prctl(PR_SET_NAME, "tessera-job");
    if (first_group > 0)
        setpgid(0, 0);
    prctl(PR_SET_CHILD_SUBREAPER, 1UL);
    follow_parent(guard, SIGTERM);

    /* Blocked, SIGTTOU lets us write to the terminal from outside its foreground group. */
    sigset_t unwanted;
    sigemptyset(&unwanted);
    sigaddset(&unwanted, SIGTTOU);
    sigaddset(&unwanted, SIGPIPE);
    sigaddset(&unwanted, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &unwanted, NULL);
    int fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    if (fd < 0)
        die(1, "cannot receive signals: %s.", strerror(errno));
    return fd;
}

bool guard_is_gone(void)
{
    return getppid() != guard;
}

void guard_release(void)
{
    follow_parent(guard, SIGKILL);
}

void guard_enter_pe(void)
{
    follow_parent(runner, SIGKILL);
    /* In oshrun's group a PE reads the terminal, and stops on Ctrl-Z, like any other command. */
    if (first_group > 0)
        setpgid(0, first_group);
    (void)signal(SIGPIPE, SIG_DFL);
    (void)signal(SIGTERM, SIG_DFL);
    sigprocmask(SIG_SETMASK, &first_mask, NULL);
}
