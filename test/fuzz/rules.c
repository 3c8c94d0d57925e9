/* The input as a rules file, for one component with two algorithms. A rule that is accepted leads
 * to an algorithm of its own operation. */
#include "fuzz.h"
#include "mca/scoll/base/chain.h"

#include <assert.h>

static bool decline(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    (void)group, (void)state, (void)call;
    return false;
}

static const tsr_algorithm_t algorithms[] = {
    {TSR_COLL_REDUCE, "ring", decline}, {TSR_COLL_SYNC, "tree", decline}, {0}};
static tsr_scoll_t table = {.algorithms = algorithms};
static tsr_mca_entry_t entry = {
    .component.name = "basic", .table = &table, .path = "./mca_scoll_basic.so", .opened = true};
tsr_framework_t tsr_scoll_framework = {.count = 1, .entries = &entry};

tsr_coll_fn_t *tsr_scoll_entry(size_t module, tsr_coll_op_t op)
{
    (void)module, (void)op;
    return decline;
}

void fuzz_target(const char *path, const char *text)
{
    (void)text;
    tsr_algorithms_open();
    if (fuzz_accepts(tsr_rules_open, path)) {
        for (tsr_coll_op_t op = 0; op < TSR_COLL_OPS; op++) {
            const tsr_group_t group = {.size = 4, .shared = true};
            const tsr_coll_t call = {.op = op, .count = 65536, .width = 1};
            size_t position = 0;
            for (const tsr_bound_algorithm_t *bound;
                 (bound = tsr_rules_next(&group, &call, &position));)
                assert(bound->candidate.op == op);
        }
    }
    tsr_rules_close();
    tsr_algorithms_close();
}
