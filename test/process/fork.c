/* What a forked child finds in its memory, and what its parent keeps. */
#include "memory.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <ucontext.h>

static char large[24 * MIB] PAGE_ALIGNED;
static char pages[4][PAGE] PAGE_ALIGNED;
static long word;

/* Handlers as an allocator has them, and older than any constructor. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static volatile int locked, in_child;

static void take(void)
{
    pthread_mutex_lock(&lock);
    locked = 1;
}

static void give(void)
{
    locked = 0;
    pthread_mutex_unlock(&lock);
}

static void give_in_child(void)
{
    in_child = locked;
    give();
}

static void add_handlers(void)
{
    pthread_atfork(take, give, give_in_child);
}

__attribute__((section(".preinit_array"), used)) static void (*const early)(void) = add_handlers;

static void the_oldest_handlers_have_the_childs_globals(void)
{
    const pid_t child = fork();
    if (child == 0)
        _exit(!in_child || locked || pthread_mutex_trylock(&lock) != 0);
    CHECK_EQ(status_of(child), 0);
    CHECK(!in_child && !locked);
}

/* Runs of data that begin and end both on and off the boundaries of huge pages. */
static void child_keeps_the_values(char *memory)
{
    int go[2];
    CHECK_EQ(pipe(go), 0);
    pass_round(memory + 8 * MIB);
    memset(memory + 5000, 1, 7 * MIB);
    memory[sizeof large - 1] = 2;
    const pid_t child = fork();
    if (child == 0) {
        CHECK_EQ(read(go[0], &word, 1), 1);
        CHECK(all_are(memory, 5000, 0) && all_are(memory + 5000, 7 * MIB, 1));
        CHECK(all_are(memory + 5000 + 7 * MIB, sizeof large - 5001 - 7 * MIB, 0));
        CHECK_EQ(memory[sizeof large - 1], 2);
        memset(memory, 3, 8 * MIB);
        _exit(0);
    }
    memset(memory, 4, sizeof large);
    pass_round(memory + 8 * MIB);
    CHECK_EQ(write(go[1], "", 1), 1);
    CHECK_EQ(status_of(child), 0);
    CHECK(all_are(memory, 8 * MIB, 4));
    pass_round(memory);
    close(go[0]);
    close(go[1]);
}

static void globals_are_as_of_the_fork(void)
{
    child_keeps_the_values(large);
}

static void the_heap_is_as_of_the_fork(void)
{
    char *const filler = shmem_calloc(getenv("FILLED_HEAP") ? 80 * MIB : 1, 1);
    char *const block = shmem_calloc(sizeof large, 1);
    child_keeps_the_values(block);
    shmem_free(block);
    shmem_free(filler);
}

static void a_childs_writes_are_its_own(void)
{
    volatile long *const block = shmem_malloc(sizeof *block);
    *block = word = 5;
    const pid_t child = fork();
    if (child == 0)
        _exit((*block)++ != 5 || (*(volatile long *)&word)++ != 5);
    CHECK_EQ(status_of(child), 0);
    CHECK(*block == 5 && *(volatile long *)&word == 5);
    shmem_free((void *)block);
}

#if __GLIBC_PREREQ(2, 34)
static void fork_in_handler(int unused)
{
    (void)unused;
    const int error = errno;
    const pid_t child = _Fork();
    if (child == 0)
        _exit((*(volatile long *)&word)++ != 6 || in_child);
    if (status_of(child) != 0 || *(volatile long *)&word != 6)
        _exit(1);
    errno = error;
}

static void a_signals_handler_may_fork(void)
{
    word = 6;
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = fork_in_handler}, NULL);
    raise(SIGUSR2);
}
#endif

static char stack[16 * PAGE] PAGE_ALIGNED;

/* The child returns through frames that the parent has left by then. */
static __attribute__((noinline)) void fork_and_return(void)
{
    int go[2];
    CHECK_EQ(pipe(go), 0);
    volatile int local = 8;
    const pid_t child = fork();
    if (child == 0)
        _exit(read(go[0], &word, 1) != 1 || local++ != 8);
    local = 10;
    CHECK_EQ(write(go[1], "", 1), 1);
    CHECK(status_of(child) == 0 && local == 10);
    close(go[0]);
    close(go[1]);
}

static void fork_on_signal(int unused)
{
    (void)unused;
    fork_and_return();
}

static void the_stack_may_be_a_global(void)
{
    stack_t before;
    CHECK_EQ(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, &before), 0);
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = fork_on_signal, .sa_flags = SA_ONSTACK},
              NULL);
    raise(SIGUSR2);
    CHECK_EQ(sigaltstack(&before, NULL), 0);

    ucontext_t caller;
    ucontext_t coroutine;
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    coroutine.uc_link = &caller;
    makecontext(&coroutine, fork_and_return, 0);
    CHECK_EQ(swapcontext(&caller, &coroutine), 0);
}

static void *fork_or_be_refused(void *unused)
{
    const pid_t child = fork();
    if (child == 0)
        _exit(0);
    CHECK(child < 0 ? errno == ENOTSUP && shmem_n_pes() > 1 : status_of(child) == 0);
    return unused;
}

static void a_thread_on_a_global_stack_is_unharmed(void)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    CHECK_EQ(pthread_attr_setstack(&attributes, large, sizeof large), 0);
    CHECK_EQ(pthread_create(&thread, &attributes, fork_or_be_refused, NULL), 0);
    CHECK_EQ(pthread_join(thread, NULL), 0);
    pthread_attr_destroy(&attributes);
    memset(large, 0, sizeof large);
}

static void protections_and_mappings_are_inherited(void)
{
    const int both = PROT_READ | PROT_WRITE;
    memset(pages, 6, sizeof pages);
    CHECK(mprotect(pages[0], PAGE, PROT_NONE) == 0 && mprotect(pages[1], PAGE, PROT_READ) == 0);
    CHECK(mmap(pages[2], PAGE, both, MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == pages[2]);
    const pid_t child = fork();
    if (child == 0) {
        CHECK(protection_of(pages[0]) == PROT_NONE && protection_of(pages[1]) == PROT_READ);
        CHECK(mprotect(pages, PAGE, both) == 0 && all_are(pages[0], 2 * PAGE, 6));
        pages[0][0] = pages[2][0] = pages[3][0] = 7;
        _exit(0);
    }
    CHECK_EQ(status_of(child), 0);
    CHECK(protection_of(pages[0]) == PROT_NONE && mprotect(pages, 2 * PAGE, both) == 0);
    CHECK(pages[0][0] == 6 && pages[2][0] == 7 && pages[3][0] == 6);
}

static void the_signal_mask_is_inherited(void)
{
    sigset_t mask;
    sigemptyset(&mask);
    sigaddset(&mask, SIGUSR2);
    pthread_sigmask(SIG_BLOCK, &mask, NULL);
    const pid_t child = fork();
    sigset_t after;
    pthread_sigmask(SIG_UNBLOCK, &mask, &after);
    CHECK(sigismember(&after, SIGUSR2) && !sigismember(&after, SIGINT));
    if (child == 0)
        _exit(0);
    CHECK_EQ(status_of(child), 0);
}

static void *fork_often(void *own)
{
    volatile long *const value = own;
    for (long i = 1; i <= 3; i++) {
        *value = i;
        const pid_t child = fork();
        if (child == 0)
            _exit((*value)++ != i);
        CHECK(status_of(child) == 0 && *value == i);
    }
    return NULL;
}

static void threads_fork_at_once(void)
{
    static long values[3];
    pthread_t threads[3];
    for (int i = 0; i < 3; i++)
        CHECK_EQ(pthread_create(&threads[i], NULL, fork_often, &values[i]), 0);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
}

/* NOLINTBEGIN(cert-env33-c): the calls under test */
static void system_and_popen_copy_nothing(void)
{
    memset(large, 1, sizeof large);
    const size_t before = peak_bytes();
    CHECK_EQ(system("true"), 0);
    CHECK_EQ(pclose(popen("true", "r")), 0);
    CHECK(peak_bytes() - before < sizeof large / 2);
    memset(large, 0, sizeof large);
}
/* NOLINTEND(cert-env33-c) */

/* As after closefrom, other files have the numbers of the library's. */
static void descriptors_may_be_replaced(void)
{
    const int other = open("/dev/zero", O_RDWR);
    for (int fd = 3; fd < 100; fd++) {
        char path[32];
        char target[32] = "";
        snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
        if (readlink(path, target, sizeof target - 1) > 0 && strstr(target, "memfd:tessera"))
            CHECK_EQ(dup2(other, fd), fd);
    }
    a_childs_writes_are_its_own();
}

int main(int argc, char **argv)
{
    static const test_case_t cases[] = {
        CASE(system_and_popen_copy_nothing),
        CASE(the_oldest_handlers_have_the_childs_globals),
        CASE(a_childs_writes_are_its_own),
#if __GLIBC_PREREQ(2, 34)
        CASE(a_signals_handler_may_fork),
#endif
        CASE(the_stack_may_be_a_global),
        CASE(a_thread_on_a_global_stack_is_unharmed),
        CASE(the_signal_mask_is_inherited),
        CASE(threads_fork_at_once),
        CASE(globals_are_as_of_the_fork),
        CASE(the_heap_is_as_of_the_fork),
        CASE(protections_and_mappings_are_inherited),
        CASE(descriptors_may_be_replaced),
        {0},
    };
    shmem_init();
    return run_cases(cases, argc, argv);
}
