/* A header of ours that said "use --mpi" would fool __has_include, and passing the compiler's
 * messages through a pipe would lose their colour. So after a failure, the compiler is asked again.
 */
#include "oshmem/tools/oshcc/compiler.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* The child ends with the wrapper, as if they were one process. */
static pid_t start_child(void)
{
    (void)signal(SIGCHLD, SIG_DFL);
    const pid_t child = fork();
    if (child < 0)
        err(1, "cannot start the compiler");
    if (child == 0)
        prctl(PR_SET_PDEATHSIG, SIGTERM);
    return child;
}

int compiler_run(const struct words *command, const char *remedy)
{
    const pid_t child = start_child();
    if (child == 0) {
        execvp(command->word[0], (char *const *)command->word);
        errx(errno == ENOENT ? 127 : 126, "cannot run the compiler %s: %s. %s", command->word[0],
             strerror(errno), remedy);
    }
    int status;
    if (waitpid(child, &status, 0) < 0)
        err(1, "cannot wait for the compiler");
    if (WIFSIGNALED(status))
        (void)raise(WTERMSIG(status));
    return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}

static _Noreturn void check_syntax(const struct words *command, int errors)
{
    static struct words again;
    for (size_t i = 0; i < command->count; i++)
        add(&again, command->word[i]);
    add(&again, "-fsyntax-only");
    const int nothing = open("/dev/null", O_RDWR);
    dup2(nothing, STDIN_FILENO);
    dup2(nothing, STDOUT_FILENO);
    dup2(errors, STDERR_FILENO);
    setenv("LC_ALL", "C", 1);
    execvp(again.word[0], (char *const *)again.word);
    _exit(1);
}

static bool says_mpi_is_missing(const char *line)
{
    static const char *const phrases[] = {" mpi.h: No such",  "'mpi.h' file not found",
                                          " mpif.h: No such", "included file 'mpif.h'",
                                          "file 'mpi.mod'",   "file 'mpi_f08.mod'"};
    for (size_t i = 0; i < sizeof phrases / sizeof *phrases; i++)
        if (strstr(line, phrases[i]))
            return true;
    return false;
}

bool compiler_lacks_mpi(const struct words *command)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    const pid_t child = start_child();
    if (child == 0)
        check_syntax(command, ends[1]);
    close(ends[1]);
    FILE *const errors = fdopen(ends[0], "r");
    if (!errors)
        return false;
    bool lacks = false;
    for (char line[4096]; fgets(line, sizeof line, errors);)
        lacks |= says_mpi_is_missing(line);
    (void)fclose(errors);
    waitpid(child, NULL, 0);
    return lacks;
}
