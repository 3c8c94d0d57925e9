/* Runs the calls that something overrides or watches. A call is offered to the pinned candidate,
 * the forced algorithm, each rule that fits, and then to the chain in order of priority. */
#include "mca/scoll/base/chain.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    VERBOSE_CHOICES = 10
};

bool tsr_scoll_overridden[TSR_COLL_OPS];

static const tsr_bound_algorithm_t *forced[TSR_COLL_OPS];
static const tsr_bound_algorithm_t *pinned;
static uint64_t pinned_calls;
static bool inside_pinned_op;

typedef struct choice {
    tsr_coll_op_t op;
    int size;
    size_t module;
    const char *algorithm;
    const char *reason;
    struct choice *next;
} choice_t;

static choice_t *reported;
static pthread_mutex_t reported_lock = PTHREAD_MUTEX_INITIALIZER;

static bool verbose(void)
{
    return tsr_scoll_framework.verbose >= VERBOSE_CHOICES;
}

static void mark_overridden(void)
{
    for (tsr_coll_op_t op = 0; op < TSR_COLL_OPS; op++)
        tsr_scoll_overridden[op] = verbose() || forced[op] || tsr_rules_mention(op) ||
                                   (pinned && pinned->candidate.op == op);
}

void tsr_override_open(void)
{
    for (tsr_coll_op_t op = 0; op < TSR_COLL_OPS; op++)
        forced[op] = tsr_algorithm_forced(op);
    mark_overridden();
}

void tsr_override_close(void)
{
    pinned = NULL;
    while (reported) {
        choice_t *const next = reported->next;
        free(reported);
        reported = next;
    }
}

uint64_t tsr_scoll_pin(const tsr_candidate_t *candidate)
{
    const uint64_t served = pinned_calls;
    pinned_calls = 0;
    pinned = candidate ? tsr_algorithm_find(candidate->op, candidate->module, candidate->algorithm)
                       : NULL;
    mark_overridden();
    return served;
}

static bool is_news(const choice_t *choice)
{
    pthread_mutex_lock(&reported_lock);
    const choice_t *old = reported;
    while (old &&
           (old->op != choice->op || old->size != choice->size || old->module != choice->module ||
            old->reason != choice->reason || strcmp(old->algorithm, choice->algorithm) != 0))
        old = old->next;
    if (!old) {
        choice_t *const copy = tsr_malloc(sizeof *copy);
        *copy = *choice;
        copy->next = reported;
        reported = copy;
    }
    pthread_mutex_unlock(&reported_lock);
    return !old;
}

/* All members choose alike, so rank 0 speaks for them. */
static void report(const tsr_group_t *group, const tsr_coll_t *call, size_t module,
                   const char *algorithm, const char *reason)
{
    if (!verbose() || group->rank != 0)
        return;
    const tsr_scoll_t *const table = tsr_scoll_table(module);
    if (!strcmp(algorithm, "auto") && table->explain) {
        const char *const name = table->explain(group, group->chain->modules[module].state, call);
        algorithm = name ? name : algorithm;
    }
    if (is_news(&(choice_t){call->op, group->size, module, algorithm, reason, NULL}))
        tsr_note("scoll", "%s on %d PEs: module %s, algorithm %s (%s; first for %s, %zu bytes)",
                 tsr_coll_name(call->op), group->size,
                 tsr_scoll_framework.entries[module].component.name, algorithm, reason,
                 call->routine ? call->routine : "a component", call->count * call->width);
}

static bool offer(const tsr_bound_algorithm_t *bound, tsr_group_t *group, const tsr_coll_t *call,
                  const char *reason)
{
    if (!bound)
        return false;
    const tsr_module_t *const module = &group->chain->modules[bound->module];
    if (!module->enabled || !bound->run(group, module->state, call))
        return false;
    report(group, call, bound->module, bound->candidate.algorithm, reason);
    return true;
}

static void run_unpinned(tsr_group_t *group, const tsr_coll_t *call)
{
    if (offer(forced[call->op], group, call, "forced"))
        return;
    size_t position = 0;
    for (const tsr_bound_algorithm_t *bound; (bound = tsr_rules_next(group, call, &position));)
        if (offer(bound, group, call, "by rule"))
            return;
    report(group, call, tsr_scoll_descend(group, call, 0), "auto", "by priority");
}

void tsr_override_run(tsr_group_t *group, const tsr_coll_t *call)
{
    /* A pin is for the program's call, not for those that a module makes on its subgroups. */
    if (!pinned || pinned->candidate.op != call->op || inside_pinned_op) {
        run_unpinned(group, call);
        return;
    }
    inside_pinned_op = true;
    if (offer(pinned, group, call, "pinned"))
        pinned_calls++;
    else
        run_unpinned(group, call);
    inside_pinned_op = false;
}
