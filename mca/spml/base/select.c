/* Which transport serves which peer. */
#include "mca/spml/base/private.h"

#include <stdlib.h>

tsr_framework_t tsr_spml_framework = {
    .name = "spml",
    .summary = "point-to-point transports",
    .version = TSR_SPML_VERSION,
    .table_size = sizeof(tsr_spml_t),
};

tsr_spml_base_t tsr_spml_base;

enum {
    UNREACHED = UINT8_MAX
};

/* Opens a component if there is a peer left for it, and gives it those. */
static void offer_peers(tsr_mca_entry_t *entry)
{
    tsr_spml_base_t *const base = &tsr_spml_base;
    const tsr_spml_t *const table = entry->table;
    int taken = 0;
    for (int pe = 0; pe < base->job->npes; pe++) {
        if (base->owner[pe] != UNREACHED || !table->reach(pe))
            continue;
        if (taken++ == 0 && !tsr_mca_open(&tsr_spml_framework, entry))
            return;
        base->owner[pe] = (uint8_t)base->count;
    }
    if (tsr_spml_framework.verbose >= 10)
        tsr_note("spml", "%s serves %d of %d PEs.", entry->component.name, taken, base->job->npes);
    if (taken) {
        base->entries[base->count] = entry;
        base->tables[base->count++] = table;
    }
}

static _Noreturn void unreachable(int pe)
{
    for (size_t i = 0; i < tsr_spml_framework.count; i++) {
        const tsr_mca_entry_t *const entry = &tsr_spml_framework.entries[i];
        if (entry->obstacle)
            tsr_fatal("spml", "only %s reaches PE %d, and it cannot run: %s.",
                      entry->component.name, pe, entry->obstacle);
    }
    tsr_fatal("spml",
              "PE %d shares no memory with this one, and no selected transport reaches it.\n"
              "Between nodes Tessera needs ucx or ofi: do not exclude both with --mca spml. If\n"
              "oshmem_info lists neither, install UCX (Debian: libucx-dev) or libfabric, and\n"
              "build Tessera again.",
              pe);
}

void tsr_spml_open(const tsr_job_t *job, const tsr_segment_t *segments)
{
    tsr_spml_base_t *const base = &tsr_spml_base;
    *base = (tsr_spml_base_t){.job = job, .segments = segments};
    base->owner = memset(tsr_malloc((size_t)job->npes), UNREACHED, (size_t)job->npes);
    tsr_tickets_open(TSR_TICKETS);
    tsr_spml_register_completion();
    tsr_spml_register_transfers();

    for (size_t i = 0; i < tsr_spml_framework.count && base->count < TSR_SPML_MAX; i++)
        offer_peers(&tsr_spml_framework.entries[i]);
    for (int pe = 0; pe < job->npes; pe++)
        if (base->owner[pe] == UNREACHED)
            unreachable(pe);

    for (int i = 0; i < base->count; i++)
        if (base->tables[i]->publish)
            base->tables[i]->publish();
}

void tsr_spml_attach(void)
{
    for (int i = 0; i < tsr_spml_base.count; i++) {
        if (tsr_spml_base.tables[i]->attach)
            tsr_spml_base.tables[i]->attach();
        tsr_mca_reread_table(&tsr_spml_framework, tsr_spml_base.entries[i]);
        tsr_spml_base.tables[i] = tsr_spml_base.entries[i]->table;
    }
}

void tsr_spml_close(void)
{
    tsr_mca_close(&tsr_spml_framework);
    free(tsr_spml_base.owner);
    tsr_spml_base = (tsr_spml_base_t){0};
    tsr_am_unregister_all();
    tsr_tickets_close();
}

void tsr_spml_set_device_atomics(bool device)
{
    tsr_spml_base.device_atomics = device;
}

int tsr_spml_find(const char *name)
{
    for (int i = 0; i < tsr_spml_base.count; i++)
        if (strcmp(tsr_spml_base.entries[i]->component.name, name) == 0)
            return i;
    return -1;
}

int tsr_spml_find_shortcut(tsr_spml_t *table)
{
    int found = -1;
    for (int i = 0; i < tsr_spml_base.count; i++) {
        if (tsr_spml_base.tables[i]->peer && found >= 0)
            return -1;
        if (tsr_spml_base.tables[i]->peer)
            found = i;
    }
    if (found >= 0)
        *table = *tsr_spml_base.tables[found];
    return found;
}

const tsr_spml_t *tsr_spml_of(int pe)
{
    return tsr_spml_base.tables[tsr_spml_base.owner[pe]];
}

bool tsr_spml_progress(bool resting)
{
    bool any = false;
    for (int i = 0; i < tsr_spml_base.count; i++)
        if (!resting || !tsr_spml_base.tables[i]->rest)
            any |= tsr_spml_base.tables[i]->progress();
    return any;
}

void tsr_spml_rest(void)
{
    for (int i = 0; i < tsr_spml_base.count; i++)
        if (tsr_spml_base.tables[i]->rest)
            tsr_spml_base.tables[i]->rest();
}

void tsr_spml_release_memory(tsr_symm_t start, size_t bytes)
{
    for (int i = 0; i < tsr_spml_base.count; i++)
        if (tsr_spml_base.tables[i]->release)
            tsr_spml_base.tables[i]->release(start, bytes);
}

void tsr_spml_serve(void)
{
    for (int i = 0; i < tsr_spml_base.count; i++)
        if (tsr_spml_base.tables[i]->serve)
            tsr_spml_base.tables[i]->serve();
}
