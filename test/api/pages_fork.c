/* A forked child gets all of the static data, even while its pages are being replaced. Linux 6.1 to
 * 6.3 take them for a hole in the file during that time, which this program makes any kernel do. */
#include "check.h"

#include <errno.h>
#include <shmem.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    COLLAPSE = 25
};

static char data[8 << 20];
static atomic_bool begun, collapsing;

int madvise(void *address, size_t bytes, int advice)
{
    if (advice == COLLAPSE) {
        collapsing = true;
        begun = true;
        usleep(100000);
        collapsing = false;
    }
    return (int)syscall(SYS_madvise, address, bytes, advice);
}

off_t lseek(int fd, off_t offset, int whence)
{
    if (whence == SEEK_DATA && collapsing) {
        errno = ENXIO;
        return -1;
    }
    return syscall(SYS_lseek, fd, offset, whence);
}

int main(void)
{
    memset(data, 7, sizeof data);
    shmem_init();
    /* Nothing begins where static data is not shared. */
    for (int i = 0; i < 2000 && !begun; i++)
        usleep(1000);
    const pid_t child = fork();
    if (child == 0) {
        for (size_t i = 0; i < sizeof data; i++)
            if (data[i] != 7)
                _exit(1);
        _exit(0);
    }
    int status = 1;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    shmem_finalize();
    return 0;
}
