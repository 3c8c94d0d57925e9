/* A collective plug-in: the n-way dissemination barrier. Every other operation is inherited.
 *
 *     make
 *     oshrun -n 4 --mca mca_base_component_path $PWD --mca scoll example,basic oshmem_verify
 *
 * In the round of distance d, a member signals the radix - 1 members that are d, 2d, ... ranks
 * ahead, and hears from those as far behind. It has then heard, directly or not, from the
 * radix * d members that end with itself. So log P / log radix rounds are enough: a larger radix
 * sends more messages to wait for fewer latencies. Radix 2 is Hensgen, Finkel and Manber's. */
#include <tessera/scoll.h>

#include <stdlib.h>

static int radix;

/* What one member keeps for one group. */
typedef struct schedule {
    int rounds;
    struct round {
        int distance;
        int partners;
    } round[32]; /* an int's worth of members at radix 2 */
} schedule_t;

/* All members must give the same answer, so it rests on the group alone. */
static bool enable(tsr_group_t *group, void **state)
{
    if (group->size == 1)
        return false;

    schedule_t *schedule = tsr_calloc(1, sizeof *schedule);
    for (int64_t distance = 1; distance < group->size; distance *= radix) {
        /* The last round stops short of coming back to this member. */
        const int within_reach = (group->size - 1) / (int)distance;
        schedule->round[schedule->rounds++] = (struct round){
            .distance = (int)distance,
            .partners = within_reach < radix ? within_reach : radix - 1,
        };
    }
    *state = schedule;
    return true;
}

static void disable(tsr_group_t *group, void *state)
{
    (void)group;
    free(state);
}

/* Short sends do not wait, so sending before receiving cannot deadlock. Messages between two
 * members keep their order, so a signal is never taken for the next barrier's. */
static bool barrier(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    (void)call;
    const schedule_t *schedule = state;
    const int size = group->size;
    char signal = 0;
    for (int r = 0; r < schedule->rounds; r++) {
        const struct round round = schedule->round[r];
        for (int i = 1; i <= round.partners; i++)
            tsr_group_send(group, (group->rank + i * round.distance) % size, &signal, 0);
        for (int i = 1; i <= round.partners; i++)
            tsr_group_recv(group, (group->rank - i * round.distance + size) % size, &signal, 0);
    }
    return true;
}

/* The name for verbose output. */
static const char *explain(const tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    (void)group;
    (void)state;
    (void)call;
    return "nway_dissemination";
}

static const tsr_param_t params[] = {
    {.name = "radix", /* --mca scoll_example_radix 8 */
     .type = TSR_PARAM_INT,
     .value = &radix,
     .initial = "4",
     .help = "How many times more members each round of the barrier reaches",
     .min = 2,
     .max = 64,
     .job_wide = true},
    {0},
};

static const tsr_scoll_t functions = {
    .enable = enable,
    .disable = disable,
    .sync = barrier,
    .explain = explain,
};

const tsr_component_t tsr_component = {
    TSR_SCOLL_COMPONENT(functions),
    .name = "example",
    .summary = "An n-way dissemination barrier",
    .priority = 60,
    .params = params,
};
