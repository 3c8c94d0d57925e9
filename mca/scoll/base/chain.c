/* Opens the scoll components, builds each group's chain, and runs calls through it. */
#include "mca/scoll/base/chain.h"

#include "mca/scoll/base/buffer_cache.h"

#include <stdlib.h>

static const char *rules_file;

static const tsr_param_t params[] = {
    {.name = "rules_file",
     .type = TSR_PARAM_STRING,
     .value = (void *)&rules_file,
     .initial = "",
     .help = "File of rules that choose collective algorithms, as oshmem_tune writes it"},
    {0},
};

tsr_framework_t tsr_scoll_framework = {
    .name = "scoll",
    .summary = "Collectives",
    .version = TSR_SCOLL_VERSION,
    .table_size = sizeof(tsr_scoll_t),
    .params = params,
};

/* The module that takes every call. */
static size_t fallback;

tsr_coll_fn_t *tsr_scoll_entry(size_t module, tsr_coll_op_t op)
{
    const tsr_scoll_t *const table = tsr_scoll_table(module);
    tsr_coll_fn_t *const entries[TSR_COLL_OPS] = {
        [TSR_COLL_SYNC] = table->sync,         [TSR_COLL_BROADCAST] = table->broadcast,
        [TSR_COLL_COLLECT] = table->collect,   [TSR_COLL_FCOLLECT] = table->fcollect,
        [TSR_COLL_ALLTOALL] = table->alltoall, [TSR_COLL_REDUCE] = table->reduce,
        [TSR_COLL_SCAN] = table->scan,         [TSR_COLL_EXCHANGE] = table->exchange,
    };
    return entries[op];
}

static bool takes_everything(size_t module)
{
    for (tsr_coll_op_t op = 0; op < TSR_COLL_OPS; op++)
        if (!tsr_scoll_entry(module, op))
            return false;
    return tsr_scoll_framework.entries[module].component.flags & TSR_COMPONENT_FALLBACK;
}

void tsr_scoll_open(void)
{
    tsr_framework_t *const framework = &tsr_scoll_framework;
    fallback = framework->count;
    for (size_t i = 0; i < framework->count; i++)
        if (tsr_mca_open(framework, &framework->entries[i]) && takes_everything(i))
            fallback = i;
    if (fallback == framework->count)
        tsr_fatal("scoll", "the fallback component, which has every collective, was not found.\n"
                           "Check the installation with oshmem_info.");
    tsr_algorithms_open();
    tsr_rules_open(rules_file ? rules_file : "");
    tsr_override_open();
}

void tsr_scoll_close(void)
{
    tsr_buffer_cache_return(&(tsr_held_t){0}, false);
    tsr_override_close();
    tsr_rules_close();
    tsr_algorithms_close();
    tsr_mca_close(&tsr_scoll_framework);
}

static void enable(tsr_group_t *group, size_t index)
{
    tsr_scoll_chain_t *const chain = group->chain;
    tsr_module_t *const module = &chain->modules[index];
    const tsr_scoll_t *const table = tsr_scoll_table(index);
    if (!tsr_scoll_framework.entries[index].opened)
        return;
    module->enabled = !table->enable || table->enable(group, &module->state);
    for (tsr_coll_op_t op = 0; module->enabled && op < TSR_COLL_OPS; op++) {
        tsr_coll_fn_t *const run = tsr_scoll_entry(index, op);
        if (run && (!chain->first[op].run || index < chain->first[op].module)) {
            chain->first[op].run = run;
            chain->first[op].state = module->state;
            chain->first[op].module = index;
        }
    }
}

/* The fallback goes first whatever its priority: the others set themselves up through it. */
void tsr_scoll_attach(tsr_group_t *group)
{
    const size_t count = tsr_scoll_framework.count;
    group->chain = tsr_calloc(1, sizeof(tsr_scoll_chain_t) + count * sizeof(tsr_module_t));
    enable(group, fallback);
    for (size_t i = count; i-- > 0;)
        if (i != fallback)
            enable(group, i);
    group->chain->complete = true;
}

static void disable(tsr_group_t *group, size_t index)
{
    tsr_module_t *const module = &group->chain->modules[index];
    if (module->enabled && tsr_scoll_table(index)->disable)
        tsr_scoll_table(index)->disable(group, module->state);
    module->enabled = false;
}

void tsr_scoll_detach(tsr_group_t *group, bool synchronise)
{
    /* A member may still read another module's flags after its peers have left that module's
     * barrier. The fallback's messages leave nothing behind. */
    const tsr_coll_t sync = {.op = TSR_COLL_SYNC, .routine = "scoll", .local_buffers = true};
    if (synchronise)
        tsr_scoll_descend(group, &sync, fallback);
    for (size_t i = 0; i < tsr_scoll_framework.count; i++)
        if (i != fallback)
            disable(group, i);
    disable(group, fallback);
    free(group->chain);
    group->chain = NULL;
}

size_t tsr_scoll_descend(tsr_group_t *group, const tsr_coll_t *call, size_t from)
{
    for (size_t i = from; i < tsr_scoll_framework.count; i++) {
        const tsr_module_t *const module = &group->chain->modules[i];
        tsr_coll_fn_t *const run = module->enabled ? tsr_scoll_entry(i, call->op) : NULL;
        if (run && run(group, module->state, call))
            return i;
    }
    tsr_fatal(call->routine,
              "every scoll component declined this %s.\n"
              "A component with TSR_COMPONENT_FALLBACK must take every call.",
              tsr_coll_name(call->op));
}

void tsr_scoll_run(tsr_group_t *group, const tsr_coll_t *call)
{
    tsr_scoll_dispatch(group, call);
}

void tsr_agree(tsr_group_t *group, uint64_t *words, size_t count, tsr_operator_t reduction)
{
    tsr_scoll_run(group, &(tsr_coll_t){.op = TSR_COLL_REDUCE,
                                       .routine = "tessera",
                                       .dest = words,
                                       .source = words,
                                       .count = count,
                                       .width = sizeof *words,
                                       .local_buffers = true,
                                       .type = TSR_UINT64,
                                       .reduction = reduction,
                                       .combine = tsr_combiner(TSR_UINT64, reduction)});
}
