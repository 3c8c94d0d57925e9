#include "oshmem/tools/interpose/interpose.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void *tsr_resolve(void *_Atomic *found, const char *name)
{
    void *const routine = dlsym(RTLD_NEXT, name);
    if (!routine)
        tsr_fatal(NULL, "the library has no %s.\nInstall it and its tools from one build.", name);
    *found = routine;
    return routine;
}

bool tsr_named_as_ours(pid_t id)
{
    static const char prefix[] = "tessera-";
    char path[64];
    char name[sizeof prefix] = "";
    snprintf(path, sizeof path, "/proc/self/task/%d/comm", id);
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    const bool named = read(file, name, sizeof name - 1) > 0 && strcmp(name, prefix) == 0;
    close(file);
    /* Threads inherit the name of a program that is itself called so. */
    return named && strncmp(program_invocation_short_name, prefix, sizeof prefix - 1) != 0;
}
