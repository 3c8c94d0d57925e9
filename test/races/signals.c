/* A signal's handler that stores to globals may interrupt the detector without hanging it. */
#include <pthread.h>
#include <shmem.h>
#include <signal.h>
#include <sys/time.h>

static volatile sig_atomic_t ticks, marks[16];

static void tick(int number)
{
    (void)number;
    for (volatile int i = 0; i < 16; i += 4)
        marks[i] = 1;
    ticks++;
}

int main(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    shmem_init();
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = tick, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    while (ticks < 1000) {
        pthread_mutex_lock(&lock);
        pthread_mutex_unlock(&lock);
    }
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
    shmem_finalize();
    return !marks[0];
}
