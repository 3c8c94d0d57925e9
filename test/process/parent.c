/* What a program may expect of the parent that runs it. Usage: parent turns|ask|late HOW */
#include "check.h"

#include <shmem.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

/* Prints 0 to 599. A turn has one line, a few in one write, or a long one, on either stream. */
static void take_turns(void)
{
    for (int line = 0, turn = 0; line < 600; turn++) {
        FILE *const stream = turn % 5 ? stdout : stderr;
        if (turn % shmem_n_pes() == shmem_my_pe()) {
            if (turn % 3 == 0)
                fprintf(stream, "%d\n%d\n", line, line + 1);
            else
                fprintf(stream, "%*d\n", turn % 7 ? 1 : turn % 2 ? 4095 : 10000, line);
            fflush(stream);
        }
        line += turn % 3 ? 1 : 2;
        shmem_barrier_all();
    }
}

/* While PE 0 waits for an answer, the last one prints a line if the file "speak" appears. */
static void ask(void)
{
    char name[32];
    if (shmem_my_pe() == 0) {
        printf("Name? ");
        fflush(stdout);
        CHECK(fgets(name, sizeof name, stdin));
        printf("Hello, %s", name);
        fflush(stdout);
    } else if (shmem_my_pe() == shmem_n_pes() - 1) {
        while (access("speak", F_OK) != 0)
            usleep(10000);
        puts("aside");
        CHECK(fflush(stdout) == 0 && unlink("speak") == 0);
    }
}

/* The others go on for longer than oshrun lets PEs live after a failure. */
static int fail_late(const char *how)
{
    const int me = shmem_my_pe();
    shmem_finalize();
    if (me == 1 && strcmp(how, "signal") == 0)
        raise(SIGKILL);
    if (me == 1 && strcmp(how, "error") == 0)
        shmem_barrier_all();
    if (me == 1)
        return 3;
    if (strcmp(how, "again") == 0)
        shmem_init();
    usleep(1500000);
    puts("saved");
    return me == 0 ? 0 : 4;
}

int main(int argc, char **argv)
{
    shmem_init();
    if (argc == 3)
        return fail_late(argv[2]);
    CHECK_EQ(argc, 2);
    if (strcmp(argv[1], "turns") == 0)
        take_turns();
    else
        ask();
    shmem_finalize();
    return 0;
}
