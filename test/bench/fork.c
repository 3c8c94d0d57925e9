/* Usage: fork [MIB]
 * What PE 0 takes to fork, exec and wait, with that much of its globals filled: 512 MiB by default.
 * It prints milliseconds for each of five rounds; processor time includes the child's. */
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

char grid[512 << 20];

typedef struct times {
    double elapsed, user, system;
} times_t;

static times_t now(void)
{
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    times_t times = {(double)clock.tv_sec * 1e3 + (double)clock.tv_nsec / 1e6, 0, 0};
    for (int i = 0; i < 2; i++) {
        struct rusage used;
        getrusage(i ? RUSAGE_CHILDREN : RUSAGE_SELF, &used);
        times.user += (double)used.ru_utime.tv_sec * 1e3 + (double)used.ru_utime.tv_usec / 1e3;
        times.system += (double)used.ru_stime.tv_sec * 1e3 + (double)used.ru_stime.tv_usec / 1e3;
    }
    return times;
}

int main(int argc, char **argv)
{
    const size_t bytes = argc > 1 ? strtoul(argv[1], NULL, 10) << 20 : sizeof grid;
    if (bytes > sizeof grid) {
        fprintf(stderr, "fork: at most %zu MiB can be filled\n", sizeof grid >> 20);
        return 1;
    }
    shmem_init();
    for (int round = 0; round < 5 && shmem_my_pe() == 0; round++) {
        memset(grid, 1, bytes);
        const times_t before = now();
        if (fork() == 0)
            _exit(execlp("true", "true", (char *)NULL));
        int status = 1;
        if (wait(&status) < 0 || status != 0)
            return 1;
        const times_t after = now();
        printf("elapsed %.1f user %.1f system %.1f\n", after.elapsed - before.elapsed,
               after.user - before.user, after.system - before.system);
    }
    shmem_finalize();
    return 0;
}
