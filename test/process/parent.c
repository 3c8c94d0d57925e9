/* What a program may expect of the parent that runs it. Usage: parent turns|ask|flood|barriers|late
 * HOW With TICKING set to a way of installing a handler, a timer interrupts the even PEs. */
#include "check.h"

#include <shmem.h>
#include <signal.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

sighandler_t strict_signal(int number, sighandler_t handler) __asm__("__sysv_signal");

static volatile sig_atomic_t ticks;

static void tick(int number)
{
    (void)number;
    ticks = 1;
}

/* Such a handler is for one signal, and the next must not come before it is back. */
static void tick_once(int number)
{
    ticks = 1;
    strict_signal(number, tick_once);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 100}, NULL);
}

static void start_ticking(const char *how)
{
    if (strcmp(how, "strict") == 0) {
        tick_once(SIGALRM);
        return;
    }
    if (strcmp(how, "siginterrupt") == 0)
        CHECK(siginterrupt(SIGALRM, 1) == 0 && signal(SIGALRM, tick) == SIG_DFL);
    else
        CHECK(sigaction(SIGALRM, &(struct sigaction){.sa_handler = tick}, NULL) == 0);
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL) == 0);
}

static void tick_in_child(void)
{
    const pid_t child = fork();
    if (child == 0) {
        start_ticking("sigaction");
        _exit(0);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

/* Less than any pipe holds, so that a plain process never waits. */
static void flood(void)
{
    for (int line = 0; line < 10000; line++)
        CHECK(fputs("line\n", line % 10 ? stdout : stderr) >= 0 && fflush(stdout) == 0);
    ticks = 0;
    CHECK(!getenv("TICKING") || shmem_my_pe() % 2 || (sleep(20) > 0 && ticks));
    shmem_barrier_all();
}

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
    const char *const ticking = getenv("TICKING");
    if (ticking && strcmp(ticking, "child") == 0)
        tick_in_child();
    else if (ticking && shmem_my_pe() % 2 == 0)
        start_ticking(ticking);
    if (strcmp(argv[1], "turns") == 0)
        take_turns();
    else if (strcmp(argv[1], "flood") == 0)
        flood();
    else if (strcmp(argv[1], "barriers") == 0)
        for (int i = 0; i < 200; i++, usleep(1000))
            shmem_barrier_all();
    else
        ask();
    shmem_finalize();
    return 0;
}
