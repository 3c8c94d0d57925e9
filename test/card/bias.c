/* The workers' lock alone. */
#include "mca/common/net/bias.h"

#include "../check.h"

#include <semaphore.h>
#include <time.h>

enum {
    THREADS = 3,
    VISITS = 200,
    ENTRIES = 20000
};

static tsr_bias_t lock;
static volatile long count;
static sem_t is_inside, may_leave;

/* Returns whether it came in as the owner. */
static bool enter(void)
{
    const bool owner = tsr_bias_enter(&lock);
    if (!owner)
        tsr_bias_lock(&lock, false);
    return owner;
}

static void *add(void *unused)
{
    for (int i = 0; i < ENTRIES; i++) {
        enter();
        const long before = count;
        if (i % 4000 == 0)
            nanosleep(&(struct timespec){0, 100000}, NULL);
        count = before + 1;
        tsr_bias_unlock(&lock);
    }
    return unused;
}

static void one_at_a_time(void)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        CHECK_EQ(pthread_create(&threads[i], NULL, add, NULL), 0);
    for (int i = 0; i < VISITS; i++) {
        tsr_bias_lock(&lock, true);
        count = count + 1;
        tsr_bias_unlock(&lock);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    CHECK_EQ(count, THREADS * ENTRIES + VISITS);
}

/* As the owner, unless the kernel has no membarrier. */
static void *stay_inside(void *unused)
{
    for (int i = 0; !enter() && i < 100; i++)
        tsr_bias_unlock(&lock);
    sem_post(&is_inside);
    sem_wait(&may_leave);
    tsr_bias_unlock(&lock);
    return unused;
}

/* A process may exit while a signal's handler keeps another thread there. */
static void visitor_gives_up(void)
{
    pthread_t thread;
    struct timespec deadline;
    sem_init(&is_inside, 0, 0);
    sem_init(&may_leave, 0, 0);
    CHECK_EQ(pthread_create(&thread, NULL, stay_inside, NULL), 0);
    sem_wait(&is_inside);
    clock_gettime(CLOCK_REALTIME, &deadline);
    CHECK(!tsr_bias_timedlock(&lock, &deadline));
    CHECK(!tsr_bias_trylock(&lock));
    sem_post(&may_leave);
    pthread_join(thread, NULL);
    CHECK(tsr_bias_timedlock(&lock, &deadline));
}

int main(void)
{
    tsr_bias_init(&lock);
    one_at_a_time();
    visitor_gives_up();
    puts("passed");
    return 0;
}
