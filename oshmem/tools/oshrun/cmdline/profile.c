#include "oshmem/tools/oshrun/cmdline/profile.h"

#include "oshmem/tools/oshrun/cmdline/preload.h"
#include "oshmem/tools/profile/folder.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define PROFILER "libtessera-profile.so"

/* Returns false if a merge was needed, and failed. */
static bool finish(const char *folder)
{
    bool good = true;
    struct words paths = {0};
    words_add(&paths, "%s/parts", folder);
    words_add(&paths, "%s/profile.json", folder);
    if (access(paths.word[0], F_OK) == 0)
        good = tsr_folder_merge(folder) ||
               (access(paths.word[0], F_OK) != 0 && access(paths.word[1], F_OK) == 0);
    else if (access(paths.word[1], F_OK) != 0)
        (void)fprintf(stderr,
                      "oshrun: %s has no profile on this host. It is written on PE 0's, by a "
                      "dynamically linked program that calls shmem_init.\n",
                      folder);
    words_free(&paths);
    return good;
}

/* Passes signals on, and ends as the child did. */
static _Noreturn void follow(pid_t child, const sigset_t *signals, const char *folder)
{
    int status;
    while (waitpid(child, &status, WNOHANG) != child) {
        siginfo_t info;
        int number = sigwaitinfo(signals, &info);
        /* The keyboard's signals reach the child by themselves. */
        if (number > 0 && number != SIGCHLD &&
            !((number == SIGINT || number == SIGQUIT) && info.si_code == SI_KERNEL))
            kill(child, number);
    }
    (void)signal(SIGPIPE, SIG_IGN);
    bool merged = finish(folder);
    if (WIFEXITED(status))
        _exit(WEXITSTATUS(status) ? WEXITSTATUS(status) : !merged);
    sigset_t fatal;
    sigemptyset(&fatal);
    sigaddset(&fatal, WTERMSIG(status));
    sigprocmask(SIG_UNBLOCK, &fatal, NULL);
    (void)raise(WTERMSIG(status));
    _exit(STATUS_SIGNAL + WTERMSIG(status));
}

static void split(const char *folder)
{
    static const int passed[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT,
                                 SIGTERM, SIGALRM, SIGUSR1, SIGUSR2};
    sigset_t signals, mask;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(passed); i++)
        sigaddset(&signals, passed[i]);
    (void)signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &signals, &mask);
    pid_t parent = getpid();
    pid_t child = fork();
    if (child < 0)
        die(1, "cannot start a process: %s. See ulimit -u.", strerror(errno));
    if (child > 0)
        follow(child, &signals, folder);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() != parent)
        _exit(1);
    sigprocmask(SIG_SETMASK, &mask, NULL);
}

void profile_prepare(struct options *options)
{
    if (options->trace && !options->profile)
        die(STATUS_USAGE, "--trace needs --profile DIR.");
    if (!options->profile)
        return;
    if (!*options->profile || *options->profile == '-')
        die(STATUS_USAGE, "--profile needs a folder's name, not '%s'.", options->profile);
    char *folder = tsr_folder_absolute(options->profile);
    for (size_t i = 0; i < options->program_count; i++) {
        struct words *exports = &options->programs[i].exports;
        preload(exports, PROFILER);
        words_add(exports, "TESSERA_PROFILE_DIR=%s", folder);
        if (options->trace)
            words_add(exports, "TESSERA_PROFILE_TRACE=1");
    }
    if (!tsr_folder_claim(folder))
        _exit(STATUS_USAGE);
    tsr_folder_discard(folder, 0); /* PE 0 claims it for the job */
    split(folder);
    free(folder);
}
