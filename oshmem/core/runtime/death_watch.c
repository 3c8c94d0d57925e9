/* Each PE holds a robust mutex in its work memory, which the kernel marks when the process ends,
 * and tries that of the next PE whose memory it maps. Unlike a process id, that works across
 * containers.
 */
#include "oshmem/core/runtime/death_watch.h"

#include "oshmem/core/state/state.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>

typedef struct life {
    pthread_mutex_t mutex;
    atomic_bool ready; /* publishes the mutex */
} life_t;

static int watched;

/* After the cache lines of the bell and of job_exit.c. NULL if that is not mapped here. */
static life_t *life_of(int pe)
{
    char *const work = tsr_state.segments[TSR_SEGMENT_WORK].mapped[pe];
    return work ? (life_t *)(work + (size_t)2 * TSR_CACHE_LINE) : NULL;
}

void tsr_death_watch_start(void)
{
    const tsr_job_t *const job = &tsr_state.job;
    life_t *const own = life_of(job->pe);
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&own->mutex, &attributes);
    pthread_mutexattr_destroy(&attributes);
    pthread_mutex_lock(&own->mutex);
    atomic_store(&own->ready, true);

    int index = 0;
    while (job->local_pes[index] != job->pe)
        index++;
    do
        watched = job->local_pes[++index % job->local_count];
    while (!life_of(watched));
}

void tsr_death_watch_stop(void)
{
    pthread_mutex_unlock(&life_of(tsr_state.job.pe)->mutex);
}

int tsr_death_watch_check(void)
{
    life_t *const life = life_of(watched);
    const int status = atomic_load(&life->ready) ? pthread_mutex_trylock(&life->mutex) : EBUSY;
    if (status == 0)
        pthread_mutex_unlock(&life->mutex);
    return status == EOWNERDEAD ? watched : -1;
}
