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

static _Noreturn void check_syntax(const struct words *command, const char *flags, int output)
{
    static struct words again;
    for (size_t i = 0; i < command->count; i++)
        add(&again, command->word[i]);
    add(&again, "-fsyntax-only");
    add_split(&again, flags);
    const int nothing = open("/dev/null", O_RDONLY);
    dup2(nothing, STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    setenv("LC_ALL", "C", 1);
    execvp(again.word[0], (char *const *)again.word);
    _exit(1);
}

char *compiler_ask(const struct words *command, const char *flags)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        err(1, "cannot start the compiler");
    const pid_t child = start_child();
    if (child == 0)
        check_syntax(command, flags, ends[1]);
    close(ends[1]);
    FILE *const output = fdopen(ends[0], "r");
    if (!output)
        err(1, "cannot read the compiler's output");
    char *text = NULL;
    size_t size = 0;
    if (getdelim(&text, &size, '\0', output) < 0) {
        free(text);
        text = join("", "");
    }
    (void)fclose(output);
    waitpid(child, NULL, 0);
    return text;
}

bool compiler_lacks_mpi(const char *messages)
{
    static const char *const phrases[] = {" mpi.h: No such",  "'mpi.h' file not found",
                                          " mpif.h: No such", "included file 'mpif.h'",
                                          "file 'mpi.mod'",   "file 'mpi_f08.mod'"};
    for (size_t i = 0; i < sizeof phrases / sizeof *phrases; i++)
        if (strstr(messages, phrases[i]))
            return true;
    return false;
}
