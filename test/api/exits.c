/* The ways in which a program ends. Usage: exits WAY [STATUS] */
#include "cases.h"

#include <sys/wait.h>
#include <unistd.h>

static int word;
static int *block;

static _Noreturn void compute(void)
{
    for (volatile unsigned long i = 0;; i++)
        continue;
}

/* The last PE ends the job while the others compute or wait, with output in their buffers. */
static _Noreturn void global_exit(int status)
{
    char name[32];
    snprintf(name, sizeof name, "file.%d", me);
    FILE *const file = fopen(name, "w");
    CHECK(file);
    fprintf(file, "written by %d\n", me);
    printf("<unfinished line of %d>", me);
    shmem_barrier_all();
    if (me == npes - 1)
        shmem_global_exit(status);
    if (me == 1)
        shmem_barrier_all();
    if (me == 2)
        shmem_int_wait_until(&word, SHMEM_CMP_EQ, -1);
    compute();
}

static void clean_up(void)
{
    shmem_int_p(block, me, right);
    shmem_barrier_all();
    printf("cleaned up after %d\n", *block == left ? me : -1);
    shmem_free(block);
    shmem_finalize();
}

/* The last PE is late, and its put must still find its target. */
static void put_late(void)
{
    if (me == npes - 1) {
        nap(100);
        shmem_int_p(&word, 42, 0);
        printf("read back %d\n", shmem_int_atomic_fetch(&me, 0) + 42);
    }
}

int main(int argc, char **argv)
{
    CHECK(argc > 1);
    const char *const way = argv[1];
    const int status = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
    if (strcmp(way, "handler_before_init") == 0)
        atexit(clean_up);
    if (strncmp(way, "start_pes", 9) == 0) {
        start_pes(0);
        start_pes(0);
    } else {
        shmem_init();
    }
    find_place();
    block = shmem_malloc(sizeof *block);

    if (strcmp(way, "handler_after_init") == 0) {
        atexit(clean_up);
    } else if (strcmp(way, "finalize_in_handler") == 0) {
        atexit(shmem_finalize);
        global_exit(status);
    } else if (strstr(way, "global_exit")) {
        global_exit(status);
    } else if (strcmp(way, "all_exit") == 0) {
        shmem_global_exit(status);
    } else if (strcmp(way, "start_pes_fork") == 0 && me == 0) {
        int result;
        if (fork() == 0)
            exit(0);
        CHECK(wait(&result) > 0 && result == 0);
    } else if (strcmp(way, "start_pes_fail") == 0 && me != 0) {
        compute();
    } else if (strcmp(way, "start_pes_finalize") == 0) {
        shmem_finalize();
        shmem_query_initialized(&word);
        printf("word %d\n", word);
        return 0;
    }
    if (status == 0)
        put_late();
    printf("<last words of %d>", me);
    return status;
}
