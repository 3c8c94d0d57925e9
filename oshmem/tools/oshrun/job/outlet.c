#include "oshmem/tools/oshrun/job/outlet.h"

#include "oshmem/tools/oshrun/util/util.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

enum {
    QUEUE_BYTES = 256 << 10,
    TRICKLE_BYTES = 16 << 10, /* after a smaller write, the next lines gather for a while */
    GATHER_NS = 100000        /* short, since a program that drives the job waits as long */
};

struct outlet {
    int fd;
    atomic_int error;
    bool started;
    pthread_t thread;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct evbuffer *queue;
    size_t room;
    bool finished;
};

struct outlet *outlet_open(int fd)
{
    struct outlet *outlet = must(calloc(1, sizeof *outlet));
    outlet->fd = fd;
    outlet->queue = must(evbuffer_new());
    outlet->room = QUEUE_BYTES;
    pthread_mutex_init(&outlet->lock, NULL);
    pthread_cond_init(&outlet->changed, NULL);
    return outlet;
}

static void write_all(struct outlet *outlet, struct evbuffer *text)
{
    while (evbuffer_get_length(text) > 0 && !outlet->error) {
        if (evbuffer_write(text, outlet->fd) >= 0 || errno == EINTR)
            continue;
        if (errno == EAGAIN) /* whoever shares the file has made it non-blocking */
            poll(&(struct pollfd){.fd = outlet->fd, .events = POLLOUT}, 1, -1);
        else
            outlet->error = errno;
    }
    evbuffer_drain(text, evbuffer_get_length(text));
}

/* Returns false when there will be no more. */
static bool take(struct outlet *outlet, struct evbuffer *text)
{
    pthread_mutex_lock(&outlet->lock);
    while (evbuffer_get_length(outlet->queue) == 0 && !outlet->finished)
        pthread_cond_wait(&outlet->changed, &outlet->lock);
    evbuffer_add_buffer(text, outlet->queue);
    pthread_mutex_unlock(&outlet->lock);
    pthread_cond_broadcast(&outlet->changed);
    return evbuffer_get_length(text) > 0;
}

/* Lines that come one by one would otherwise each wake this thread, and then the file's reader. */
static void *run(void *outlet)
{
    struct evbuffer *text = must(evbuffer_new());
    while (take(outlet, text)) {
        bool trickle = evbuffer_get_length(text) < TRICKLE_BYTES;
        write_all(outlet, text);
        if (trickle)
            nanosleep(&(struct timespec){.tv_nsec = GATHER_NS}, NULL);
    }
    evbuffer_free(text);
    return NULL;
}

/* A job that prints nothing needs no thread, and one that can have none does without. */
void outlet_send(struct outlet *outlet, struct evbuffer *text)
{
    if (evbuffer_get_length(text) == 0)
        return;
    if (!outlet->started)
        outlet->started = pthread_create(&outlet->thread, NULL, run, outlet) == 0;
    if (!outlet->started) {
        write_all(outlet, text);
        return;
    }
    pthread_mutex_lock(&outlet->lock);
    while (evbuffer_get_length(outlet->queue) >= outlet->room)
        pthread_cond_wait(&outlet->changed, &outlet->lock);
    /* A copy, since a moved line would keep a whole block of the buffer's. */
    evbuffer_add(outlet->queue, evbuffer_pullup(text, -1), evbuffer_get_length(text));
    pthread_mutex_unlock(&outlet->lock);
    pthread_cond_broadcast(&outlet->changed);
    evbuffer_drain(text, evbuffer_get_length(text));
}

void outlet_widen(struct outlet *outlet, size_t bytes)
{
    pthread_mutex_lock(&outlet->lock);
    outlet->room = QUEUE_BYTES + bytes;
    pthread_mutex_unlock(&outlet->lock);
    pthread_cond_broadcast(&outlet->changed);
}

int outlet_error(const struct outlet *outlet)
{
    return outlet->error;
}

void outlet_finish(struct outlet *outlet)
{
    pthread_mutex_lock(&outlet->lock);
    outlet->finished = true;
    pthread_mutex_unlock(&outlet->lock);
    pthread_cond_broadcast(&outlet->changed);
    if (outlet->started)
        pthread_join(outlet->thread, NULL);
}
