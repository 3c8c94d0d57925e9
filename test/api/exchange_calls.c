/* One small exchange, which argv[1] may make wrong. It prints the most messages that a PE sent. */
#include "check.h"

#include <shmemx.h>
#include <string.h>
#include <tessera/group.h>

static const char *mistake;

static int is(const char *name)
{
    return !strcmp(mistake, name);
}

static void exchange_in_handler(void *payload, size_t bytes, int sender, shmemx_am_token_t token)
{
    (void)token;
    shmemx_array_t array = {payload, 1, bytes, SHMEMX_ARRAY_FIXED};
    shmemx_exchange_to(SHMEM_TEAM_WORLD, &array, 1, &bytes, &sender, 0, 0);
}

int main(int argc, char **argv)
{
    static long sends;
    int pes[64];
    mistake = argc > 1 ? argv[1] : "";
    shmem_init();
    const int npes = shmem_n_pes();
    CHECK(npes <= 64);
    if (is("handler")) {
        shmemx_am_attach(1, exchange_in_handler);
        shmem_barrier_all();
        shmemx_am_request(0, 1, NULL, 0);
        shmemx_am_quiet();
    }
    for (int pe = 0; pe < npes; pe++)
        pes[pe] = pe + is("stray");
    size_t count = (size_t)npes;
    shmemx_array_t arrays[2] = {{pes, sizeof *pes, count, SHMEMX_ARRAY_FIXED}};
    arrays[1] = arrays[0];
    arrays->size = is("size") ? 0 : arrays->size << (is("differ") && shmem_my_pe());
    arrays->capacity -= (size_t)is("capacity");
    arrays->flags += is("flags");
    if (is("null"))
        arrays->data = NULL;
    shmem_team_t team = is("team") ? SHMEM_TEAM_INVALID : SHMEM_TEAM_WORLD;
    if (is("stride") || is("origin"))
        shmemx_exchange_to(team, arrays, 1, &count, pes, 1, is("origin") * SHMEMX_EXCHANGE_ORIGIN);

    const uint64_t before = tsr_group_sends();
    const int status = shmemx_exchange(team, arrays, (size_t)(1 + is("twice") - is("none")), &count,
                                       (size_t)is("offset"),
                                       is("options") ? SHMEMX_ARRAY_FIXED : SHMEMX_EXCHANGE_ORIGIN);
    sends = (long)(tsr_group_sends() - before);
    CHECK_EQ(status, is("stray") ? SHMEMX_EXCHANGE_BAD_PE : 0);
    CHECK_EQ(count, npes);
    for (int pe = 0; pe < npes; pe++)
        CHECK_EQ(pes[pe], pe + is("stray"));
    shmem_long_max_reduce(SHMEM_TEAM_WORLD, &sends, &sends, 1);
    if (shmem_my_pe() == 0)
        printf("%ld messages\n", sends);
    shmem_finalize();
    return 0;
}
