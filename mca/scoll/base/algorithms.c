/* Lists the opened components' plain entries and named algorithms, and finds them by name. */
#include "mca/scoll/base/chain.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static tsr_bound_algorithm_t *list;
static size_t list_length;

const char *tsr_coll_name(tsr_coll_op_t op)
{
    static const char *const names[TSR_COLL_OPS] = {
        [TSR_COLL_SYNC] = "barrier",      [TSR_COLL_BROADCAST] = "broadcast",
        [TSR_COLL_COLLECT] = "collect",   [TSR_COLL_FCOLLECT] = "fcollect",
        [TSR_COLL_ALLTOALL] = "alltoall", [TSR_COLL_REDUCE] = "reduce",
        [TSR_COLL_SCAN] = "scan",         [TSR_COLL_EXCHANGE] = "exchange",
    };
    return names[op];
}

/* Only counts while there is no list. */
static void add(size_t module, const tsr_algorithm_t *algorithm)
{
    const tsr_mca_entry_t *const entry = &tsr_scoll_framework.entries[module];
    if ((unsigned)algorithm->op >= TSR_COLL_OPS || !algorithm->run)
        tsr_fatal("scoll",
                  "algorithm \"%s\" of %s has no function or an unknown operation.\n"
                  "Correct its row in the component's table of algorithms.",
                  algorithm->name, entry->path);
    if (list)
        list[list_length] = (tsr_bound_algorithm_t){
            {algorithm->op, entry->component.name, algorithm->name}, module, algorithm->run};
    list_length++;
}

static void add_all(void)
{
    list_length = 0;
    for (size_t module = 0; module < tsr_scoll_framework.count; module++) {
        if (!tsr_scoll_framework.entries[module].opened)
            continue;
        for (tsr_coll_op_t op = 0; op < TSR_COLL_OPS; op++)
            if (tsr_scoll_entry(module, op))
                add(module, &(tsr_algorithm_t){op, "auto", tsr_scoll_entry(module, op)});
        for (const tsr_algorithm_t *row = tsr_scoll_table(module)->algorithms; row && row->name;
             row++)
            add(module, row);
    }
}

void tsr_algorithms_open(void)
{
    add_all();
    list = tsr_calloc(list_length, sizeof *list);
    add_all();
}

void tsr_algorithms_close(void)
{
    free(list);
    list = NULL;
    list_length = 0;
}

const tsr_candidate_t *tsr_scoll_candidate(size_t index)
{
    return index < list_length ? &list[index].candidate : NULL;
}

const tsr_bound_algorithm_t *tsr_algorithm_find(tsr_coll_op_t op, const char *module,
                                                const char *algorithm)
{
    for (size_t i = 0; i < list_length; i++) {
        const tsr_candidate_t *const candidate = &list[i].candidate;
        if (candidate->op == op && !strcasecmp(candidate->module, module) &&
            !strcasecmp(candidate->algorithm, algorithm))
            return &list[i];
    }
    return NULL;
}

/* The algorithm for `op` that a component's parameter for the operation `named` asks for. */
static const tsr_bound_algorithm_t *asked_for(const tsr_component_t *component, tsr_coll_op_t op,
                                              tsr_coll_op_t named)
{
    char name[64];
    snprintf(name, sizeof name, "%s_alg", tsr_coll_name(named));
    for (const tsr_param_t *param = component->params; param && param->name; param++) {
        if (param->type != TSR_PARAM_CHOICE || strcmp(param->name, name) != 0)
            continue;
        const char *choice = param->choices;
        for (int position = *(const int *)param->value; position > 0; position--)
            choice += strcspn(choice, ",") + 1;
        snprintf(name, sizeof name, "%.*s", (int)strcspn(choice, ",="), choice);
        return strcmp(name, "auto") != 0 ? tsr_algorithm_find(op, component->name, name) : NULL;
    }
    return NULL;
}

const tsr_bound_algorithm_t *tsr_algorithm_forced(tsr_coll_op_t op)
{
    const tsr_bound_algorithm_t *bound = NULL;
    for (size_t module = 0; !bound && module < tsr_scoll_framework.count; module++) {
        const tsr_component_t *const component = &tsr_scoll_framework.entries[module].component;
        bound = asked_for(component, op, op);
        /* Open MPI has one parameter for both. */
        if (!bound && op == TSR_COLL_FCOLLECT)
            bound = asked_for(component, op, TSR_COLL_COLLECT);
    }
    return bound;
}
