/* Cray's extensions. An argument is the most that a block of the first exchange may hold. */
#include "check.h"

#include <shmemx.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_PES = 8,
    ROOM = 40000
};

static long psync[_SHMEM_ALLTOALL_SYNC_SIZE];
static size_t offsets[MAX_PES];
static size_t reversed[MAX_PES];
static size_t sizes[MAX_PES];
static unsigned char source[MAX_PES * ROOM];
static unsigned char dest[MAX_PES * ROOM];

static size_t size_of(int from, int to)
{
    return (size_t)((from * 3 + to) % 4) * 9001;
}

/* With SHMEM_TEAM_NULL, the active set of the even PEs. */
static void exchange(shmem_team_t team, size_t limit)
{
    const int me = team ? shmemx_team_my_pe(team) : shmem_my_pe() / 2;
    const int n = team ? shmemx_team_n_pes(team) : (shmem_n_pes() + 1) / 2;
    size_t got[MAX_PES];
    memset(dest, 0, sizeof dest);
    for (int i = 0; i < n; i++) {
        offsets[i] = (size_t)i * ROOM + (size_t)me;
        reversed[i] = (size_t)(n - 1 - i) * ROOM;
        sizes[i] = size_of(me, i);
        got[i] = limit;
        memset(source + offsets[i], 1 + me * MAX_PES + i, sizes[i]);
    }
    if (team)
        shmemx_team_alltoallv(dest, reversed, got, source, offsets, sizes, team, psync);
    else
        shmemx_alltoallv(dest, reversed, got, source, offsets, sizes, 0, 1, n, psync);
    memset(source, 0, sizeof source);
    for (int i = 0; i < n; i++) {
        CHECK(got[i] == (size_of(i, me) < limit ? size_of(i, me) : limit));
        for (size_t k = 0; k < ROOM; k++)
            CHECK(dest[reversed[i] + k] == (k < got[i] ? 1 + i * MAX_PES + me : 0));
    }
}

static void split_by_color(int me, int n)
{
    shmem_team_t team;
    /* PE 0 stays out. Pairs of the others tie, and the pairs are in reverse. */
    shmemx_team_split(SHMEM_TEAM_WORLD, me ? me % 2 : SHMEM_COLOR_UNDEFINED, -(me / 4), &team);
    CHECK((team == SHMEM_TEAM_NULL) == (me == 0));
    if (me == 0)
        return;
    int rank = 0;
    for (int pair = n / 4; pair >= 0; pair--)
        for (int pe = pair * 4 + me % 2; pe < n && pe / 4 == pair; pe += 2)
            if (pe != 0)
                CHECK(shmemx_team_translate_pe(team, rank++, SHMEM_TEAM_WORLD) == pe);
    CHECK(shmemx_team_n_pes(team) == rank);
    exchange(team, ROOM);
    shmemx_team_destroy(&team);
    CHECK(team == SHMEM_TEAM_NULL);
}

int main(int argc, char **argv)
{
    static uint64_t signal = 5;
    static long words[2];
    shmem_init();
    const int me = shmem_my_pe();
    const int n = shmem_n_pes();
    exchange(SHMEM_TEAM_WORLD, argc > 1 ? strtoul(argv[1], NULL, 10) : ROOM);
    for (int round = 0; round < 3 && me % 2 == 0; round++)
        exchange(SHMEM_TEAM_NULL, ROOM);
    split_by_color(me, n);

    for (int round = 0; round < 2 && me > 0; round++) { /* PE 0 does not call */
        shmem_team_t team;
        shmemx_team_create_strided(1, 1, n - 1, &team);
        CHECK(shmem_team_my_pe(team) == me - 1);
        exchange(team, ROOM);
        shmemx_team_destroy(&team);
    }

    shmemx_putmem_signal(words, (long[]){me, 7}, sizeof words, &signal, 9, (me + 1) % n);
    CHECK(shmem_signal_wait_until(&signal, SHMEM_CMP_NE, 5) == 9);
    CHECK(words[0] == (me + n - 1) % n && words[1] == 7);
    shmem_finalize();
    return 0;
}
