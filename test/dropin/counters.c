/* Sandia's counters see every form of operation, inline ones too, on each context apart. */
#include "check.h"

#include <shmemx.h>

int main(void)
{
    static long words[8];
    static uint64_t signal;
    long local[8] = {0};
    shmem_ctx_t ctx;
    shmem_init();
    const int pe = (shmem_my_pe() + 1) % shmem_n_pes();
    CHECK(shmem_ctx_create(0, &ctx) == 0);
    for (int i = 0; i < 10; i++) {
        shmem_ctx_long_p(ctx, words, i, pe);
        shmem_ctx_long_put_nbi(ctx, words + 1, local, 2, pe);
        shmem_ctx_long_iput(ctx, words + 3, local, 2, 1, 2, pe);
        shmem_ctx_long_atomic_inc(ctx, words + 7, pe);
        shmem_ctx_long_put_signal(ctx, words + 6, local, 1, &signal, 1, SHMEM_SIGNAL_ADD, pe);
        local[4] = shmem_ctx_long_g(ctx, words + 4, pe);
        shmem_ctx_long_get(ctx, local + 5, words + 4, 1, pe);
        shmem_long_atomic_fetch_add(words + 7, 1, pe);
    }
    uint64_t value;
    shmemx_pcntr_get_issued_write(ctx, &value);
    CHECK(value == 60);
    shmemx_pcntr_get_completed_write(ctx, &value);
    CHECK(value == 60);
    shmemx_pcntr_get_issued_read(ctx, &value);
    CHECK(value == 20);
    shmemx_pcntr_get_completed_read(SHMEM_CTX_DEFAULT, &value);
    CHECK(value == 10);
    do
        shmemx_pcntr_get_completed_target(&value);
    while (value < 90);
    CHECK(words[7] == 20 && signal == 10);
    shmem_barrier_all();
    shmemx_pcntr_t all;
    shmemx_pcntr_get_all(ctx, &all);
    CHECK(all.pending_put == 60 && all.completed_put == 60 && all.target == 90);
    CHECK(all.pending_get == 20 && all.completed_get == 20);
    shmem_finalize();
    return 0;
}
