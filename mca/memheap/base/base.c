#include "mca/memheap/base/base.h"

tsr_framework_t tsr_memheap_framework = {
    .name = "memheap",
    .summary = "symmetric allocators",
    .version = TSR_MEMHEAP_VERSION,
    .table_size = sizeof(tsr_memheap_t),
};

const tsr_memheap_t *tsr_memheap;

void tsr_memheap_open(void)
{
    tsr_memheap = tsr_mca_open_best(&tsr_memheap_framework)->table;
}

size_t tsr_memheap_capacity_for(size_t bytes)
{
    enum {
        SMALL_BLOCKS = 1024
    };
    const size_t whole = tsr_round_up(tsr_max(bytes, 1), TSR_MEMHEAP_GRAIN);
    return (tsr_memheap->capacity_for ? tsr_memheap->capacity_for(whole) : whole) +
           (size_t)SMALL_BLOCKS * TSR_MEMHEAP_GRAIN;
}
