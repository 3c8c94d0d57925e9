/* Run with oshmem_max_teams at LIMIT. */
#include "cases.h"

enum {
    LIMIT = 5
};

static int split(int start, int size, shmem_team_t *team)
{
    return shmem_team_split_strided(SHMEM_TEAM_WORLD, start, 1, size, NULL, 0, team);
}

int main(void)
{
    shmem_team_t teams[LIMIT], team = SHMEM_TEAM_WORLD, column = SHMEM_TEAM_WORLD;
    shmem_init();
    find_place();
    /* Only the last PE fills its table. */
    for (int i = 0; i < LIMIT; i++)
        CHECK_EQ(split(npes - 1, 1, &teams[i]), 0);
    for (int i = 0; i < 2 * LIMIT; i++)
        CHECK(split(0, npes, &team) != 0 && team == SHMEM_TEAM_INVALID);
    CHECK_EQ(split(0, npes - 1, &team), 0);
    shmem_team_destroy(team);

    shmem_team_destroy(teams[0]);
    CHECK(shmem_team_split_2d(SHMEM_TEAM_WORLD, 2, NULL, 0, &team, NULL, 0, &column) != 0);
    CHECK(team == SHMEM_TEAM_INVALID && column == SHMEM_TEAM_INVALID);
    CHECK_EQ(split(0, npes, &team), 0);
    CHECK_EQ(shmem_team_sync(team), 0);
    shmem_finalize();
    return 0;
}
