/* What test/verbs/cases needs beside oshmem_netcheck. Each PE prints a line, and then:
 *   global_exit   PE 1 ends the job while the others are in barriers
 *   return        all return 3 with no finalize
 *   ports         PE 0 lists the listening TCP ports
 *   spread        PE 0 puts a byte into each MiB of a large block, which has PE 1 pin it all */
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void spread(void)
{
    const size_t mib = 1 << 20, bytes = 128 * mib;
    char *const block = shmem_malloc(bytes);
    for (size_t at = 0; shmem_my_pe() == 0 && at < bytes; at += mib)
        shmem_char_p(block + at, 1, 1);
    shmem_free(block);
}

int main(int argc, char **argv)
{
    const char *const what = argc > 1 ? argv[1] : "";
    shmem_init();
    printf("result %d\n", shmem_my_pe());
    shmem_barrier_all();

    if (strcmp(what, "return") == 0)
        return 3;
    while (strcmp(what, "global_exit") == 0) {
        if (shmem_my_pe() == 1)
            shmem_global_exit(0);
        shmem_barrier_all();
    }
    /* NOLINTNEXTLINE(cert-env33-c): a fixed command */
    if (strcmp(what, "ports") == 0 && shmem_my_pe() == 0 && system("ss -Hltnp") != 0)
        return 1;
    if (strcmp(what, "spread") == 0)
        spread();
    shmem_finalize();
    return 0;
}
