/* The messages that each algorithm of scoll/basic sends, against what its file's header claims.
 * Runs on 64 PEs. */
#include "check.h"

#include <shmem.h>
#include <string.h>
#include <tessera/scoll.h>

enum {
    COUNT = 64,
    MOST_PES = 64
};

static long source[COUNT * MOST_PES], dest[COUNT * MOST_PES];

static void call(shmem_team_t team, tsr_coll_op_t op)
{
    if (op == TSR_COLL_SYNC)
        shmem_team_sync(team);
    else if (op == TSR_COLL_BROADCAST)
        shmem_long_broadcast(team, dest, source, COUNT, 1);
    else if (op == TSR_COLL_COLLECT)
        shmem_long_collect(team, dest, source, COUNT);
    else if (op == TSR_COLL_FCOLLECT)
        shmem_long_fcollect(team, dest, source, COUNT);
    else if (op == TSR_COLL_ALLTOALL)
        shmem_long_alltoall(team, dest, source, COUNT);
    else if (op == TSR_COLL_REDUCE)
        shmem_long_sum_reduce(team, dest, source, COUNT);
    else
        shmem_long_sum_inscan(team, dest, source, COUNT);
}

typedef struct claim {
    tsr_coll_op_t op;
    const char *algorithm;
    long busiest;
    long total;
} claim_t;

static void check_claim(shmem_team_t team, const claim_t *claim)
{
    static long sent, busiest, total;
    tsr_scoll_pin(&(tsr_candidate_t){claim->op, "basic", claim->algorithm});
    const uint64_t before = tsr_group_sends();
    call(team, claim->op);
    sent = (long)(tsr_group_sends() - before);
    CHECK_EQ(tsr_scoll_pin(NULL), 1);
    shmem_long_max_reduce(team, &busiest, &sent, 1);
    shmem_long_sum_reduce(team, &total, &sent, 1);
    if (shmem_my_pe() != 0)
        return;
    printf("%s %s on %d PEs: %ld from the busiest, %ld in all\n", tsr_coll_name(claim->op),
           claim->algorithm, shmem_team_n_pes(team), busiest, total);
    CHECK_EQ(busiest, claim->busiest);
    CHECK_EQ(total, claim->total);
}

static void check_size(shmem_team_t team, long p, long lg)
{
    const claim_t claims[] = {
        {TSR_COLL_SYNC, "linear", p - 1, 2 * (p - 1)},
        {TSR_COLL_SYNC, "dissemination", lg, p * lg},
        {TSR_COLL_SYNC, "tree", lg, 2 * (p - 1)},
        {TSR_COLL_BROADCAST, "knomial", 3 * lg / 2, p - 1},
        {TSR_COLL_BROADCAST, "scatter_allgather", lg + p - 1, p * (p - 1)},
        {TSR_COLL_COLLECT, "adaptive", 2 * lg, p * 2 * lg},
        {TSR_COLL_COLLECT, "bruck", 2 * lg, p * 2 * lg},
        {TSR_COLL_COLLECT, "ring", lg + p - 1, p * (lg + p - 1)},
        {TSR_COLL_FCOLLECT, "bruck", lg, p * lg},
        {TSR_COLL_FCOLLECT, "ring", p - 1, p * (p - 1)},
        {TSR_COLL_ALLTOALL, "bruck", lg, p * lg},
        {TSR_COLL_ALLTOALL, "pairwise", p - 1, p * (p - 1)},
        {TSR_COLL_REDUCE, "recursive_doubling", lg, p * lg},
        {TSR_COLL_REDUCE, "rabenseifner", 2 * lg, p * 2 * lg},
        {TSR_COLL_REDUCE, "ring", 2 * (p - 1), p * 2 * (p - 1)},
        {TSR_COLL_SCAN, "recursive_doubling", lg, p * lg - (p - 1)},
        {TSR_COLL_SCAN, "linear", 1, p - 1},
    };
    const size_t count = sizeof claims / sizeof *claims;
    for (size_t i = 0; i < count; i++)
        check_claim(team, &claims[i]);

    size_t declared = 0;
    const tsr_candidate_t *candidate;
    for (size_t i = 0; (candidate = tsr_scoll_candidate(i)); i++)
        declared += candidate->op != TSR_COLL_EXCHANGE && !strcmp(candidate->module, "basic") &&
                    strcmp(candidate->algorithm, "auto") != 0;
    CHECK_EQ(declared, count);
}

int main(void)
{
    shmem_init();
    CHECK_EQ(shmem_n_pes(), MOST_PES);
    for (int lg = 2; 1 << lg <= MOST_PES; lg += 2) {
        shmem_team_t team;
        CHECK_EQ(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, 1 << lg, NULL, 0, &team), 0);
        if (team != SHMEM_TEAM_INVALID) {
            check_size(team, 1L << lg, lg);
            shmem_team_destroy(team);
        }
    }
    shmem_finalize();
    return 0;
}
