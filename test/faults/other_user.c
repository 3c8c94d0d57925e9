/* A job that can be held in start-up and again while it runs. Each PE leaves its process id in
 * pid.RANK. PE 1 does not begin before the file "begin" exists, and none ends before "end" does. */
#include "check.h"

#include <shmem.h>
#include <string.h>
#include <unistd.h>

static void await_file(const char *name)
{
    while (access(name, F_OK) != 0)
        usleep(10000);
}

int main(void)
{
    static int secret;
    const char *const rank = getenv("PMIX_RANK");
    CHECK(rank);
    char name[32];
    snprintf(name, sizeof name, "pid.%s", rank);
    char pid[32];
    snprintf(pid, sizeof pid, "%d", (int)getpid());
    CHECK(symlink(pid, name) == 0);
    if (strcmp(rank, "1") == 0)
        await_file("begin");

    shmem_init();
    secret = 100 + shmem_my_pe();
    shmem_barrier_all();
    puts("running");
    fflush(stdout);
    await_file("end");
    const int other = 1 - shmem_my_pe();
    CHECK(shmem_ptr(&secret, other) || getenv("TESSERA_MCA_spml"));
    CHECK_EQ(shmem_int_g(&secret, other), 100 + other);
    shmem_finalize();
    return 0;
}
