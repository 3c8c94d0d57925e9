/* Wrong programs, and right ones that look wrong, for the diagnoses that are always on. The tests
 * find lines by the comments at their ends. */
#include <pthread.h>
#include <shmem.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int me, npes;
static long psync[SHMEM_SYNC_SIZE];
static long flag, flags[4], lock, word;
static volatile int one = 1, zero;
static int *volatile nowhere;

static shmem_team_t odd_team(void)
{
    shmem_team_t team;
    shmem_team_split_strided(SHMEM_TEAM_WORLD, 1, 2, npes / 2, NULL, 0, &team);
    return team;
}

static void extra_barrier(void)
{
    if (me % 2 == 0)
        shmem_barrier_all();
}

static void extra_team_sync(void)
{
    shmem_team_t team = odd_team();
    if (me % 2)
        shmem_team_sync(team);
    if (me == 3)
        shmem_team_sync(team);
}

static void lone_split(void)
{
    shmem_team_t team = odd_team(), part;
    if (me == 3)
        shmem_team_split_strided(team, 0, 1, 1, NULL, 0, &part);
}

static void lone_destroy(void)
{
    shmem_team_t team = odd_team();
    if (me == 3)
        shmem_team_destroy(team);
}

static void first_set_barrier(void)
{
    if (me == 3)
        shmem_barrier(1, 1, 2, psync);
}

static void later_set_barrier(void)
{
    if (me % 2)
        shmem_barrier(1, 1, 2, psync);
    first_set_barrier();
}

static void absent_root(void)
{
    if (me == 0 || me == 2)
        shmem_broadcast64(&word, &flag, 1, 1, 0, 0, 3, psync);
}

static void kept_lock(void)
{
    if (me == 1)
        shmem_set_lock(&lock);
    shmem_barrier_all();
    if (me != 1)
        shmem_set_lock(&lock);
}

static void forgotten_flag(void)
{
    if (me == 1)
        shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1);
}

static void *set_flag_late(void *unused)
{
    sleep(1);
    __atomic_store_n(&flag, 1, __ATOMIC_RELEASE);
    return unused;
}

static void set_flag(int number)
{
    (void)number;
    __atomic_store_n(&flag, 1, __ATOMIC_RELEASE);
}

/* Right: the wait has a time limit. */
static void limited_wait(void)
{
    if (me != 1)
        return;
    signal(SIGALRM, set_flag);
    alarm(2);
    forgotten_flag();
}

/* Right: everybody waits long for somebody, while the even PEs are in shmem_finalize. */
static void merely_slow(void)
{
    shmem_team_t team = odd_team();
    if (me % 2 == 0)
        return;
    for (int turn = 0; turn < 4; turn++) {
        if (me == 1)
            usleep(400000);
        if (turn == 0)
            shmem_barrier(1, 1, 2, psync);
        else if (turn == 1)
            shmem_team_sync(team);
        else if (turn == 2)
            shmem_team_destroy(team);
        else if (me == 1)
            shmem_long_atomic_set(&word, 1, 3);
        else
            shmem_long_wait_until(&word, SHMEM_CMP_EQ, 1);
    }
    if (me == 3) {
        pthread_t thread;
        pthread_create(&thread, NULL, set_flag_late, NULL);
        shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1);
        pthread_join(thread, NULL);
    }
}

static __attribute__((noinline)) int recurse(int depth)
{
    volatile char room[512];
    room[0] = (char)depth;
    return one ? recurse(depth + 1) + room[0] : 0;
}

static void own_handler(int number)
{
    _exit(number + 30);
}

static __attribute__((noinline)) void crash(const char *how)
{
    printf("a whole line\nand half of one");
    if (strcmp(how, "handled") == 0)
        signal(SIGSEGV, own_handler);
    if (strcmp(how, "abort") == 0)
        abort();
    else if (strcmp(how, "overflow") == 0)
        recurse(0);
    else if (strtol(how, NULL, 10))
        raise((int)strtol(how, NULL, 10));
    else
        *nowhere = 1; /* crashes */
    zero = 0;
}

static void *wait_for_flags(void *unused)
{
    shmem_long_wait_until_any(flags, 4, NULL, SHMEM_CMP_GT, 0); /* any */
    zero = 0;
    return unused;
}

/* Lasts until the file "go" exists. */
static __attribute__((noinline)) void dawdle(void)
{
    while (access("go", F_OK) != 0)
        if (usleep(20000) != 0) /* dawdles */
            puts("interrupted");
}

static void stuck(void)
{
    const int last = npes - 1;
    if (me == last)
        shmem_set_lock(&lock);
    shmem_barrier_all();
    printf("PE %d is process %d\n", me, (int)getpid());
    if (me == last) {
        dawdle();
        shmem_clear_lock(&lock);
        shmem_long_atomic_set(&flag, 7, last - 1);
        shmem_long_atomic_set(flags, 1, last - 1);
        shmem_barrier(last - 3, 0, 4, psync);
    } else if (me == last - 1) {
        pthread_t threads[2];
        for (int i = 0; i < 2; i++)
            pthread_create(&threads[i], NULL, wait_for_flags, NULL);
        shmem_long_wait_until(&flag, SHMEM_CMP_GE, 7); /* until */
        for (int i = 0; i < 2; i++)
            pthread_join(threads[i], NULL);
        shmem_barrier(last - 3, 0, 4, psync);
    } else if (me == last - 2) {
        shmem_set_lock(&lock); /* locks */
        shmem_clear_lock(&lock);
        shmem_barrier(last - 3, 0, 4, psync);
    } else if (me == last - 3) {
        shmem_barrier(last - 3, 0, 4, psync); /* set */
    }
    shmem_barrier_all(); /* all */
    zero = 0;
}

static void nothing(void)
{
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"extra_barrier", extra_barrier},
                 {"extra_team_sync", extra_team_sync},
                 {"lone_split", lone_split},
                 {"lone_destroy", lone_destroy},
                 {"first_set_barrier", first_set_barrier},
                 {"later_set_barrier", later_set_barrier},
                 {"absent_root", absent_root},
                 {"kept_lock", kept_lock},
                 {"forgotten_flag", forgotten_flag},
                 {"limited_wait", limited_wait},
                 {"merely_slow", merely_slow},
                 {"stuck", stuck},
                 {"nothing", nothing}};
    if (argc < 2)
        return 2;
    const char *const option = argc > 2 ? argv[2] : "";
    int level;
    shmem_init_thread(
        strcmp(option, "threads") == 0 ? SHMEM_THREAD_MULTIPLE : SHMEM_THREAD_FUNNELED, &level);
    me = shmem_my_pe();
    npes = shmem_n_pes();
    if (strcmp(argv[1], "crash") == 0 && me == npes - 1)
        crash(option); /* calls */
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (strcmp(argv[1], cases[i].name) == 0)
            cases[i].run();
    if (strcmp(option, "exit") != 0)
        shmem_finalize();
    return 0;
}
