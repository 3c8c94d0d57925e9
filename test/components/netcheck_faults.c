/* Preloaded into oshmem_netcheck, it gives PE 1 the fault of a network that $FAULT names. */
#include <pshmem.h>
#include <shmem.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static bool has(const char *fault)
{
    const char *const chosen = getenv("FAULT");
    return chosen && strcmp(chosen, fault) == 0 && pshmem_my_pe() == 1;
}

void shmem_putmem(void *dest, const void *source, size_t bytes, int pe)
{
    if (!(has("drop") && bytes == 4096))
        pshmem_putmem(dest, source, bytes + (has("overrun") && bytes == 7), pe);
}

/* Puts into a second large block vanish, as if the device still had the pages of the first. */
static int large_blocks;

void *shmem_malloc(size_t bytes)
{
    large_blocks += bytes >= 256 << 20;
    return pshmem_malloc(bytes);
}

void shmem_uint64_p(uint64_t *dest, uint64_t value, int pe)
{
    if (!(has("stale") && large_blocks > 1) && !has("stall"))
        pshmem_uint64_p(dest, value, pe);
}

void shmem_uint32_atomic_inc(uint32_t *dest, int pe)
{
    static int calls;
    if (!(has("lost_update") && ++calls == 3))
        pshmem_uint32_atomic_inc(dest, pe);
}

/* The signal arrives, and the last word of its data does not. */
void shmem_putmem_signal(void *dest, const void *source, size_t bytes, uint64_t *address,
                         uint64_t signal, int op, int pe)
{
    pshmem_putmem_signal(dest, source, bytes - (has("early_signal") ? 8 : 0), address, signal, op,
                         pe);
}

/* Every operation leaves something in a queue. */
void shmem_putmem_nbi(void *dest, const void *source, size_t bytes, int pe)
{
    static void **queue;
    if (has("queue")) {
        void **const entry = malloc(32768);
        if (!entry)
            abort();
        memset(entry, 1, 32768);
        *entry = queue;
        queue = entry;
    }
    pshmem_putmem_nbi(dest, source, bytes, pe);
}
