#include "oshmem/tools/oshrun/job/descendants.h"

#include "oshmem/tools/oshrun/util/util.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct process {
    pid_t pid;
    pid_t parent;
};

static pid_t parent_of(pid_t pid)
{
    char text[256];
    (void)snprintf(text, sizeof text, "/proc/%d/stat", (int)pid);
    int fd = open(text, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    ssize_t length = read(fd, text, sizeof text - 1);
    close(fd);
    text[length > 0 ? length : 0] = '\0';
    /* "PID (NAME) STATE PARENT", where NAME may hold any character. */
    const char *name_end = strrchr(text, ')');
    return name_end && strlen(name_end) > 4 ? (pid_t)strtol(name_end + 4, NULL, 10) : 0;
}

bool descendants_signal(int signal_number, bool (*is_spared)(pid_t))
{
    char self[32] = "";
    if (readlink("/proc/self", self, sizeof self - 1) < 0 || strtol(self, NULL, 10) != getpid())
        return false;
    DIR *proc = opendir("/proc");
    if (!proc)
        return false;

    struct process *all = must(malloc(sizeof *all));
    all[0] = (struct process){getpid(), 0};
    size_t count = 1;
    for (const struct dirent *entry; (entry = readdir(proc));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0 && pid != all[0].pid) {
            all = must(reallocarray(all, count + 1, sizeof *all));
            all[count++] = (struct process){pid, parent_of(pid)};
        }
    }
    closedir(proc);

    /* Breadth first: the descendants found so far gather at the front. */
    size_t found = 1;
    for (size_t next = 0; next < found; next++) {
        for (size_t i = found; i < count; i++) {
            if (all[i].parent == all[next].pid && !(is_spared && is_spared(all[i].pid))) {
                struct process child = all[i];
                all[i] = all[found];
                all[found++] = child;
                kill(child.pid, signal_number);
            }
        }
    }
    free(all);
    return true;
}

void descendants_kill(void)
{
    /* A process can fork between our look and our signal, so repeat until no child is left. */
    for (useconds_t pause = 500; pause < 1000000; pause *= 2) {
        pid_t reaped;
        while ((reaped = waitpid(-1, NULL, WNOHANG)) > 0)
            continue;
        if (reaped < 0 || !descendants_signal(SIGKILL, NULL))
            return;
        usleep(pause);
    }
}
