/* What an exchange allocates, and what it does when it cannot. The library takes its blocks from
 * posix_memalign, which this program replaces; "limit" uses a real limit instead. */
#include "exchange.h"

#include <errno.h>
#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    LARGE = 128 << 10,
    RECORDS = 60000,
    WIDTH = 40
};

static _Thread_local bool watching;
static int large_blocks, refused_block;
static size_t peak;

static size_t in_use(void)
{
    const struct mallinfo2 info = mallinfo2();
    return info.uordblks + info.hblkhd;
}

int posix_memalign(void **memory, size_t alignment, size_t bytes)
{
    if (watching && bytes >= LARGE && ++large_blocks == refused_block)
        return ENOMEM;
    *memory = memalign(alignment, bytes);
    if (watching && in_use() > peak)
        peak = in_use();
    return *memory ? 0 : ENOMEM;
}

static int watch(const scenario_t *scenario, holding_t *holding, long options)
{
    large_blocks = 0;
    watching = true;
    const int status = exchange(scenario, holding, options);
    watching = false;
    return status;
}

static scenario_t large(skew_t skew, size_t most)
{
    return (scenario_t){.team = SHMEM_TEAM_WORLD,
                        .seed = 1,
                        .skew = skew,
                        .most = most,
                        .narrays = 2,
                        .sizes = {WIDTH - 12, 12},
                        .in_field = true};
}

/* Each of one member's large allocations fails in turn, until a call needs no more than passed. */
static void refuse_each(int victim)
{
    const scenario_t scenario = large(MIRROR, RECORDS);
    holding_t holding = hold(&scenario, 0, 0);
    const holding_t before = holding;
    int failures = 0;
    for (;; failures++) {
        refused_block = shmem_my_pe() == victim ? failures + 1 : 0;
        const int status =
            watch(&scenario, &holding, SHMEMX_EXCHANGE_ORIGIN | SHMEMX_EXCHANGE_RELEASE);
        if (status == 0)
            break;
        CHECK_EQ(status, SHMEMX_EXCHANGE_NO_MEMORY);
        CHECK_EQ(memcmp(&before, &holding, sizeof before), 0);
        expect_input(&scenario, &holding);
    }
    CHECK(failures >= 2);
    CHECK(!refused_block || large_blocks < refused_block);
    refused_block = 0;
    expect_result(&scenario, &holding, true);
    drop(&scenario, &holding);
}

/* `factor` times what a member has or gets bounds its extra memory, and none stays behind. */
static void stays_in_proportion(skew_t skew, size_t factor)
{
    const size_t margin = 1 << 20;
    const scenario_t scenario = large(skew, RECORDS);
    const size_t empty = in_use();
    holding_t holding = hold(&scenario, 0, 0);
    const size_t start = peak = in_use();
    CHECK_EQ(watch(&scenario, &holding, SHMEMX_EXCHANGE_RELEASE), 0);
    const size_t data = WIDTH * (holding.count > RECORDS ? holding.count : RECORDS);
    CHECK(peak - start <= factor * data + margin);
    expect_result(&scenario, &holding, false);
    drop(&scenario, &holding);
    CHECK(in_use() <= empty + margin);
}

static void settles(void)
{
    const scenario_t scenario = large(MIRROR, RECORDS);
    holding_t holding = hold(&scenario, 0, 0);
    for (int call = 0; call < 5; call++) {
        CHECK_EQ(watch(&scenario, &holding, SHMEMX_EXCHANGE_ORIGIN), 0);
        CHECK(call == 0 ? large_blocks > 0 : call < 3 || large_blocks == 0);
    }
    expect_result(&scenario, &holding, true);
    drop(&scenario, &holding);
}

/* The member that everything goes to has no address space for it, and then has. */
static void meets_a_limit(void)
{
    const scenario_t scenario = large(ALL_TO_ONE, 2000000);
    holding_t holding = hold(&scenario, 0, 0);
    struct rlimit limit;
    char text[64];
    FILE *const statm = fopen("/proc/self/statm", "r");
    CHECK(statm && fgets(text, sizeof text, statm) && fclose(statm) == 0);
    CHECK_EQ(getrlimit(RLIMIT_AS, &limit), 0);
    const struct rlimit tight = {strtoul(text, NULL, 10) * (rlim_t)getpagesize() + (8 << 20),
                                 limit.rlim_max};
    if (shmem_my_pe() == chosen(&scenario))
        CHECK_EQ(setrlimit(RLIMIT_AS, &tight), 0);
    CHECK_EQ(exchange(&scenario, &holding, 0), SHMEMX_EXCHANGE_NO_MEMORY);
    CHECK_EQ(setrlimit(RLIMIT_AS, &limit), 0);
    expect_input(&scenario, &holding);
    CHECK_EQ(exchange(&scenario, &holding, 0), 0);
    expect_result(&scenario, &holding, false);
    drop(&scenario, &holding);
}

int main(int argc, char **argv)
{
    CHECK_EQ(argc, 2);
    shmem_init();
    const size_t empty = in_use();
    if (!strcmp(argv[1], "limit")) {
        meets_a_limit();
    } else {
        refuse_each(0);
        refuse_each(shmem_n_pes() - 1);
        for (skew_t skew = 0; skew < SKEWS; skew++)
            stays_in_proportion(skew, strtoul(argv[1], NULL, 10));
        settles();
    }
    shmem_finalize();
    CHECK(in_use() <= empty + (1 << 20));
    return 0;
}
