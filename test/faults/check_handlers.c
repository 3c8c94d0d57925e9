/* Takes every active-message id that plug-ins are promised. One that is in use would be fatal. */
#include <shmem.h>
#include <tessera/spml.h>

static void ignore(const tsr_am_t *message, const tsr_am_origin_t *origin)
{
    (void)message, (void)origin;
}

int main(void)
{
    shmem_init();
    for (unsigned id = 40; id < TSR_AM_HANDLERS; id++)
        tsr_am_register(id, ignore);
    shmem_finalize();
    return 0;
}
