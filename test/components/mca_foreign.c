/* Shaped like a component of Open MPI's. Loading it ends the process. */
#include <unistd.h>

const int mca_memheap_buddy_component = 1;

static void __attribute__((constructor)) loaded(void)
{
    _exit(99);
}
