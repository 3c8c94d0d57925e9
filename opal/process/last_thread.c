/* Nothing tells of the end of a thread that others have started. So once the main thread has ended,
 * one of ours looks in /proc until it finds none of the program's. */
#include "opal/process/last_thread.h"

#include "opal/process/thread.h"

#include <dirent.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    PAUSE_MAX_MS = 64
};

static sigset_t main_mask;

/* The main thread stays in the list as a zombie. A listing can miss threads while others end, so it
 * must agree with the kernel's count. */
static bool only_ours_remain(void)
{
    DIR *const tasks = opendir("/proc/self/task");
    if (!tasks)
        return false;
    bool ours = true;
    long count = 0;
    for (const struct dirent *task; ours && (task = readdir(tasks));) {
        const pid_t thread = (pid_t)strtol(task->d_name, NULL, 10);
        if (thread <= 0)
            continue;
        const tsr_thread_status_t status = tsr_thread_status(thread);
        ours = status.is_ours || (thread == getpid() && status.has_ended);
        count++;
    }
    closedir(tasks);
    return ours && count == tsr_thread_status(gettid()).threads;
}

/* Twice, since one of ours that ends could make up for one that was missed. */
static void *watch(void *unused)
{
    for (int pause = 1, agreed = 0; agreed < 2;) {
        poll(NULL, 0, agreed ? 1 : pause);
        pause += pause < PAUSE_MAX_MS;
        agreed = only_ours_remain() ? agreed + 1 : 0;
    }
    pthread_sigmask(SIG_SETMASK, &main_mask, NULL);
    exit(0);
    return unused;
}

static void on_main_exit(void *unused)
{
    (void)unused;
    pthread_sigmask(SIG_SETMASK, NULL, &main_mask);
    pthread_detach(tsr_thread_start("tessera-last", watch, NULL));
}

void tsr_exit_with_last_thread(void)
{
    pthread_key_t key;
    if (gettid() == getpid() && pthread_key_create(&key, on_main_exit) == 0)
        pthread_setspecific(key, &main_mask);
}
