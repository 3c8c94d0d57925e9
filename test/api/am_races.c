/* For ThreadSanitizer: handlers share a plain variable, and run now in the program's thread and now
 * in the library's. Nothing here orders them, so it must see that the library does. */
#include "api/am.h"

static long plain;
static atomic_long handled;

HANDLER(on_request)
{
    atomic_store_explicit(&handled, ++plain, memory_order_relaxed);
}

int main(void)
{
    shmem_init();
    shmemx_am_attach(0, on_request);
    for (long i = 1; i <= 2000; i++) {
        shmemx_am_request(0, 0, NULL, 0);
        while (atomic_load_explicit(&handled, memory_order_relaxed) != i)
            if (i % 100)
                shmemx_am_poll();
            else
                usleep(100);
    }
    shmem_finalize();
    return 0;
}
