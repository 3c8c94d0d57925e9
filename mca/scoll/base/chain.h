/* What the files of the scoll base share: chains, candidates and rules. The core uses only
 * tsr_scoll_dispatch. */
#ifndef MCA_SCOLL_BASE_CHAIN_H
#define MCA_SCOLL_BASE_CHAIN_H

#include "mca/scoll/base/base.h"

/* A component's part in one group. */
typedef struct tsr_module {
    bool enabled;
    void *state;
} tsr_module_t;

typedef struct tsr_scoll_chain {
    /* For each operation, the enabled module of highest priority that has it. */
    struct {
        tsr_coll_fn_t *run;
        void *state;
        size_t module;
    } first[TSR_COLL_OPS];
    bool complete;          /* every module has been offered the group */
    tsr_module_t modules[]; /* parallel to the framework's entries */
} tsr_scoll_chain_t;

/* A candidate, and how to run it. */
typedef struct tsr_bound_algorithm {
    tsr_candidate_t candidate;
    size_t module;
    tsr_coll_fn_t *run;
} tsr_bound_algorithm_t;

static inline const tsr_scoll_t *tsr_scoll_table(size_t module)
{
    return tsr_scoll_framework.entries[module].table;
}

/* A module's plain entry, or NULL. */
tsr_coll_fn_t *tsr_scoll_entry(size_t module, tsr_coll_op_t op);

/* Offers a call to the plain entries from module `from` on. Returns the module that served it. */
size_t tsr_scoll_descend(tsr_group_t *group, const tsr_coll_t *call, size_t from);

/* algorithms.c: the list of candidates of the opened components. */
void tsr_algorithms_open(void);
void tsr_algorithms_close(void);

/* NULL if there is none. Letter case does not matter. */
const tsr_bound_algorithm_t *tsr_algorithm_find(tsr_coll_op_t op, const char *module,
                                                const char *algorithm);

/* What a <component>_<operation>_alg parameter forces, or NULL. */
const tsr_bound_algorithm_t *tsr_algorithm_forced(tsr_coll_op_t op);

/* override.c: whatever overrides or reports the order of priorities. */
extern bool tsr_scoll_overridden[TSR_COLL_OPS];

void tsr_override_open(void);
void tsr_override_close(void);
void tsr_override_run(tsr_group_t *group, const tsr_coll_t *call);

/* tsr_scoll_run, in place. */
static inline void tsr_scoll_dispatch(tsr_group_t *group, const tsr_coll_t *call)
{
    const tsr_scoll_chain_t *const chain = group->chain;
    const tsr_coll_op_t op = call->op;
    if (TSR_UNLIKELY(tsr_scoll_overridden[op]) && !call->local_buffers && chain->complete)
        tsr_override_run(group, call);
    else if (TSR_UNLIKELY(!chain->first[op].run(group, chain->first[op].state, call)))
        tsr_scoll_descend(group, call, chain->first[op].module + 1);
}

/* rules.c: the rules file. An empty path means no rules. */
void tsr_rules_open(const char *path);
void tsr_rules_close(void);

bool tsr_rules_mention(tsr_coll_op_t op);

/* The next rule from *position on that fits the call, or NULL. Start with 0. */
const tsr_bound_algorithm_t *tsr_rules_next(const tsr_group_t *group, const tsr_coll_t *call,
                                            size_t *position);

#endif
