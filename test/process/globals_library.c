/* A shared library with variables of its own. With THREAD, it starts one as it is loaded. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

static long initialised = 21;
static long zeros[1 << 17];
static const long constant = 22;

long *library_variable(int which);
const long *library_constant(void);

long *library_variable(int which)
{
    return which ? &zeros[(1 << 17) - 1] : &initialised;
}

const long *library_constant(void)
{
    return &constant;
}

#ifdef THREAD
static void *count(void *unused)
{
    static atomic_long shared;
    for (long own = 0; shared++ == own; own++)
        usleep(100);
    abort();
    return unused;
}

__attribute__((constructor)) static void start(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, count, NULL) != 0)
        abort();
}
#endif
