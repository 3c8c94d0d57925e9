/* Seeded exchanges against the model: exchange CASES [threads]. */
#include "exchange.h"

#include <limits.h>
#include <pthread.h>

static int cases;

static scenario_t draw(shmem_team_t team, uint64_t seed, int number)
{
    static const size_t sizes[] = {1, 3, 4, 5, 8, 12, 16, 24, 31, 32, 40, 48, 56, 64, 257, 40001};
    static const size_t bytes[] = {0, 1, 300, 20000, 700000};
    scenario_t scenario = {.team = team,
                           .seed = seed,
                           .skew = (skew_t)(number % SKEWS),
                           .narrays = 1 + mix(seed, 1) % ARRAYS_MAX};
    size_t width = 0;
    for (size_t a = 0; a < scenario.narrays; a++)
        width += scenario.sizes[a] = sizes[mix(seed, 10 + a) % (sizeof sizes / sizeof *sizes)];
    scenario.most = (bytes[(size_t)number % (sizeof bytes / sizeof *bytes)] + width - 1) / width;
    scenario.in_field = scenario.sizes[0] >= sizeof(int) && mix(seed, 2) % 3;
    if (scenario.in_field)
        scenario.offset = mix(seed, 3) % (scenario.sizes[0] - sizeof(int) + 1);
    return scenario;
}

/* Back home, records are in the order of the PEs that they visited. */
static void come_home(const scenario_t *scenario, holding_t *holding)
{
    const int me = shmem_team_my_pe(scenario->team);
    CHECK_EQ(exchange(scenario, holding, SHMEMX_EXCHANGE_ORIGIN), 0);
    CHECK_EQ(holding->count, count_on(scenario, me));
    size_t place = 0;
    for (int pe = 0; pe < shmem_team_n_pes(scenario->team); pe++)
        for (size_t i = 0; i < holding->count; i++)
            if (bound_for(scenario, me, i) == pe)
                expect(scenario, holding, place++, me, i, pe);
}

static void growing(const scenario_t *scenario)
{
    const bool with_origin = scenario->in_field && mix(scenario->seed, 4) % 3;
    holding_t holding = hold(scenario, mix(scenario->seed, 5) % 2 * scenario->most, 0);
    const size_t capacity = holding.arrays[0].capacity;
    CHECK_EQ(exchange(scenario, &holding, with_origin ? SHMEMX_EXCHANGE_ORIGIN : 0), 0);
    CHECK(holding.arrays[0].capacity >= capacity);
    expect_result(scenario, &holding, with_origin);
    if (with_origin)
        come_home(scenario, &holding);
    drop(scenario, &holding);
}

/* The room is too little, just enough or one short for the fullest member. */
static void fixed(const scenario_t *scenario)
{
    size_t needed = 0;
    for (int pe = 0; pe < shmem_team_n_pes(scenario->team); pe++) {
        const size_t count = arrivals(scenario, pe, NULL, false);
        if (count > count_on(scenario, pe) + needed)
            needed = count - count_on(scenario, pe);
    }
    const size_t rooms[] = {0, needed, needed - (needed > 0)};
    const size_t room = rooms[mix(scenario->seed, 6) % 3];
    holding_t holding = hold(scenario, room, (unsigned)mix(scenario->seed, 7) | 1);
    const shmemx_array_t before = holding.arrays[0];
    CHECK_EQ(exchange(scenario, &holding, SHMEMX_EXCHANGE_RELEASE),
             room < needed ? SHMEMX_EXCHANGE_TRUNCATED : 0);
    CHECK_EQ(memcmp(&before, &holding.arrays[0], sizeof before), 0);
    expect_result(scenario, &holding, false);
    drop(scenario, &holding);
}

static void straying(scenario_t scenario)
{
    const int npes = shmem_team_n_pes(scenario.team);
    const int strays[] = {-1, npes, INT_MAX, INT_MIN};
    scenario.most += !scenario.most;
    scenario.stray_at = 1 + (int)(mix(scenario.seed, 8) % (uint64_t)npes);
    scenario.stray = strays[mix(scenario.seed, 9) % 4];
    holding_t holding = hold(&scenario, 0, (unsigned)scenario.seed);
    const holding_t before = holding;
    CHECK_EQ(exchange(&scenario, &holding, scenario.in_field ? SHMEMX_EXCHANGE_ORIGIN : 0),
             SHMEMX_EXCHANGE_BAD_PE);
    CHECK_EQ(memcmp(&before, &holding, sizeof before), 0);
    expect_input(&scenario, &holding);
    drop(&scenario, &holding);
}

static void *run_cases(void *team)
{
    const int first = shmem_team_translate_pe(team, 0, SHMEM_TEAM_WORLD);
    const uint64_t seed = mix((uint64_t)first, (uint64_t)shmem_team_n_pes(team));
    for (int number = 0; number < cases; number++) {
        const scenario_t scenario = draw(team, mix(seed, (uint64_t)number), number);
        growing(&scenario);
        fixed(&scenario);
        straying(scenario);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    const bool threaded = argc > 2;
    int provided;
    CHECK(argc > 1);
    cases = (int)strtol(argv[1], NULL, 10);
    shmem_init_thread(threaded ? SHMEM_THREAD_MULTIPLE : SHMEM_THREAD_SINGLE, &provided);
    const int npes = shmem_n_pes();

    /* The world, and the rows and columns of a grid over its PEs in reverse. */
    shmem_team_t reversed;
    shmem_team_t teams[3] = {SHMEM_TEAM_WORLD};
    CHECK_EQ(shmem_team_split_strided(SHMEM_TEAM_WORLD, npes - 1, -1, npes, NULL, 0, &reversed), 0);
    CHECK_EQ(shmem_team_split_2d(reversed, 3, NULL, 0, &teams[1], NULL, 0, &teams[2]), 0);
    pthread_t threads[3];
    for (int i = 0; i < 3; i++)
        if (threaded)
            CHECK_EQ(pthread_create(&threads[i], NULL, run_cases, teams[i]), 0);
        else
            run_cases(teams[i]);
    for (int i = 0; threaded && i < 3; i++)
        CHECK_EQ(pthread_join(threads[i], NULL), 0);
    /* A result this large is written past the cache, here from places of every alignment. */
    if (npes == 2)
        growing(&(scenario_t){SHMEM_TEAM_WORLD, 1, UNIFORM, 600000, 2, {29, 5}, .in_field = true});
    shmem_team_destroy(teams[1]);
    shmem_finalize();
    return 0;
}
