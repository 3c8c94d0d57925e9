/* Usage: life MODE [ARGUMENT]...   Ways for a job to start and end. The last PE is the odd one.
 *   echo ARGUMENT...   it prints the arguments, the variable ODD and the job's size
 *   again              the library starts and stops three times
 *   return STATUS      it reads from the others after they begin to finalize, and returns STATUS
 *   late SECONDS       it finalizes so much later than the others
 *   exit STATUS        it exits while the others wait
 *   global_exit STATUS the same, by shmem_global_exit
 *   handler STATUS     the same, with an exit handler that waits for the others
 *   stopped STATUS     the same, while PE 0 is stopped
 *   system COMMAND     it runs the command
 *   kill               it dies of SIGKILL while the others wait
 *   error              it puts to a PE that does not exist
 *   barrier, flag      for ever: all meet in barriers, or the others wait for a flag while it
 * sleeps. Each first writes its process id to the file pid.PE. */
#include "check.h"

#include <shmem.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static int word;

static void start_again(void)
{
    for (int round = 1; round <= 3; round++) {
        shmem_init();
        const int me = shmem_my_pe();
        const int npes = shmem_n_pes();
        int *const heap = shmem_calloc(1, sizeof *heap);
        shmem_int_p(heap, me + round, (me + 1) % npes);
        shmem_int_atomic_inc(&word, 0);
        shmem_barrier_all();
        CHECK_EQ(*heap, (me + npes - 1) % npes + round);
        CHECK_EQ(shmem_int_g(&word, 0), round * npes);
        shmem_finalize();
        if (me == 0)
            printf("round %d on %d PEs\n", round, npes);
    }
}

static void write_pid(void)
{
    char name[32];
    snprintf(name, sizeof name, "pid.%d", shmem_my_pe());
    FILE *const file = fopen(name, "w");
    CHECK(file);
    fprintf(file, "%d\n", (int)getpid());
    CHECK_EQ(fclose(file), 0);
}

static void be_odd(const char *mode, char **arguments, int status)
{
    if (strcmp(mode, "echo") == 0) {
        for (; *arguments; arguments++)
            printf("<%s>", *arguments);
        const char *const odd = getenv("ODD");
        printf(" ODD=%s on %d PEs\n", odd ? odd : "", shmem_n_pes());
    } else if (strcmp(mode, "return") == 0) {
        usleep(300000);
        for (int pe = 0; pe < shmem_n_pes(); pe++)
            CHECK_EQ(shmem_int_atomic_fetch_inc(&word, pe), 0);
    } else if (strcmp(mode, "late") == 0) {
        sleep((unsigned)status);
    } else if (strcmp(mode, "exit") == 0) {
        exit(status);
    } else if (strcmp(mode, "global_exit") == 0) {
        printf("last words");
        shmem_global_exit(status);
    } else if (strcmp(mode, "handler") == 0) {
        atexit(shmem_barrier_all);
        shmem_global_exit(status);
    } else if (strcmp(mode, "stopped") == 0) {
        usleep(300000);
        printf("last words");
        shmem_global_exit(status);
    } else if (strcmp(mode, "system") == 0) {
        /* NOLINTNEXTLINE(cert-env33-c): the call under test */
        CHECK_EQ(system(*arguments), 0);
    } else if (strcmp(mode, "kill") == 0) {
        usleep(300000);
        raise(SIGKILL);
    } else if (strcmp(mode, "error") == 0) {
        shmem_int_p(&word, 1, 99);
    }
    while (strcmp(mode, "flag") == 0)
        pause();
}

int main(int argc, char **argv)
{
    CHECK(argc > 1);
    const char *const mode = argv[1];
    const int status = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
    if (strcmp(mode, "again") == 0) {
        start_again();
        return 0;
    }
    shmem_init();
    const int odd = shmem_my_pe() == shmem_n_pes() - 1;
    shmem_barrier_all();
    if (strcmp(mode, "barrier") == 0 || strcmp(mode, "flag") == 0)
        write_pid();
    if (odd)
        be_odd(mode, argv + 2, status);
    if (strcmp(mode, "stopped") == 0 && shmem_my_pe() == 0)
        raise(SIGSTOP);
    while (strcmp(mode, "barrier") == 0)
        shmem_barrier_all();
    if (strcmp(mode, "echo") != 0 && strcmp(mode, "return") != 0 && strcmp(mode, "late") != 0 &&
        strcmp(mode, "system") != 0)
        shmem_int_wait_until(&word, SHMEM_CMP_EQ, 1);
    shmem_finalize();
    return odd && strcmp(mode, "return") == 0 ? status : 0;
}
