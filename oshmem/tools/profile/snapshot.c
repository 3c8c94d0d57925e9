/* Copies the tables into a part. Other threads may go on recording meanwhile. */
#include "opal/process/symbols.h"
#include "output.h"
#include "tables.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

#define SET_TEXT(field, text) snprintf(field, sizeof(field), "%.*s", (int)sizeof(field) - 1, text)

static void copy_site(tsr_part_site_t *copy, const tsr_site_t *site)
{
    uint64_t uneven = tsr_read(&site->uneven);
    uint64_t timed = tsr_read(&site->timed);
    copy->calls = tsr_read(&site->calls);
    copy->bytes = tsr_read(&site->bytes);
    if ((int)site->kind < TSR_DATA_KINDS && copy->calls > uneven)
        copy->evenly_spaced = copy->calls - uneven;
    copy->time = tsr_read(&site->time);
    uint64_t samples = tsr_read(&site->samples);
    if (samples > 0 && copy->calls > timed)
        copy->time += (uint64_t)((double)(copy->calls - timed) *
                                 (double)tsr_read(&site->sample_time) / (double)samples);
    copy->kind = site->kind;
    copy->thread = site->thread;
    copy->caller = (uintptr_t)site->caller;
    SET_TEXT(copy->routine, site->routine);
    Dl_info info;
    void *module;
    if (site->caller && dladdr1(site->caller, &info, &module, RTLD_DL_LINKMAP)) {
        SET_TEXT(copy->object, basename(info.dli_fname));
        copy->offset = copy->caller - 1 - ((const struct link_map *)module)->l_addr;
    }
}

/* A PE that is ended while it waits has waited until now. Returns whether the thread is in a call.
 */
static bool add_open_call(tsr_part_t *part, const tsr_thread_log_t *log)
{
    /* Pairs with the store in tsr_profile_enter. */
    const tsr_site_t *site = atomic_load_explicit(&log->open, memory_order_acquire);
    uint64_t opened = tsr_read(&log->opened);
    if (site && site->number < part->sites)
        tsr_part_sites(part)[site->number].time += tsr_clock() - opened;
    return site != NULL;
}

static void add_thread(tsr_part_t *part, const tsr_thread_log_t *log, uint64_t now)
{
    uint64_t last = add_open_call(part, log) ? now : tsr_read(&log->last);
    uint64_t first = tsr_read(&log->first);
    if (log->number > 0 && last > first)
        part->thread_time += last - first;
    uint64_t waited = 0;
    for (const tsr_part_site_t *site = tsr_part_sites(part);
         site < tsr_part_sites(part) + part->sites; site++)
        if (site->thread == log->number && tsr_kind_waits(site->kind))
            waited += site->time;
    if (waited > part->longest_wait)
        part->longest_wait = waited;
    for (int kind = 0; kind < TSR_DATA_KINDS; kind++)
        for (int bits = 0; bits < TSR_SIZE_CLASSES; bits++)
            part->sizes[kind][bits] += tsr_read(&log->sizes[kind][bits]);
}

static void add_flows(tsr_part_t *part, const tsr_thread_log_t *logs)
{
    for (uint32_t pe = 0; pe < part->npes; pe++) {
        for (uint32_t kind = 0; kind < TSR_DATA_KINDS; kind++) {
            tsr_part_flow_t flow = {.pe = pe, .kind = kind};
            for (const tsr_thread_log_t *log = logs; log; log = log->older) {
                flow.calls += tsr_read(&log->flows[pe][kind].calls);
                flow.bytes += tsr_read(&log->flows[pe][kind].bytes);
            }
            if (flow.calls > 0)
                tsr_part_flows(part)[part->flows++] = flow;
        }
    }
}

static void add_events(tsr_part_t *part, size_t count)
{
    /* The load pairs with the store in record.c's trace. */
    for (const tsr_trace_slot_t *slot = tsr_tables.trace; count > 0; count--, slot++)
        if (atomic_load_explicit(&slot->full, memory_order_acquire) &&
            slot->event.site < part->sites)
            tsr_part_events(part)[part->events++] = slot->event;
}

tsr_part_t *tsr_profile_snapshot(const char *ending)
{
    uint64_t recorded = tsr_tables.trace_count;
    size_t events = recorded < tsr_tables.trace_limit ? recorded : tsr_tables.trace_limit;
    const tsr_site_t *sites = tsr_tables.sites;
    const tsr_thread_log_t *logs = tsr_tables.logs;
    const tsr_part_t most = {.sites = sites ? sites->number + 1 : 0,
                             .flows = (uint32_t)tsr_tables.npes * TSR_DATA_KINDS,
                             .events = (uint32_t)events};
    tsr_part_t *part = tsr_calloc(1, tsr_part_size(&most));
    part->magic = TSR_PART_MAGIC;
    part->pe = (uint32_t)tsr_tables.pe;
    part->npes = (uint32_t)tsr_tables.npes;
    part->threads = logs->number + 1;
    part->sites = most.sites;
    part->tracing = tsr_tables.trace != NULL;
    part->dropped = recorded - events;
    SET_TEXT(part->ending, ending);
    SET_TEXT(part->program, program_invocation_short_name);
    gethostname(part->host, sizeof part->host - 1);

    for (const tsr_site_t *site = sites; site; site = site->older)
        copy_site(&tsr_part_sites(part)[site->number], site);
    uint64_t paused = tsr_read(&tsr_tables.paused_for);
    uint64_t now = (tsr_tables.on ? tsr_clock() : tsr_read(&tsr_tables.paused_at)) - paused;
    part->thread_time = part->elapsed = now - tsr_tables.origin;
    for (const tsr_thread_log_t *log = logs; log; log = log->older)
        add_thread(part, log, now);
    add_flows(part, logs);
    add_events(part, events);
    return part;
}

/* Takes apart the forms that opal/process/symbols.h lists. */
static void set_place(tsr_part_site_t *site, char *text)
{
    char *at = strstr(text, " at ");
    char *colon = strrchr(text, ':');
    char *bracket = strstr(text, " (");
    char *end = NULL;
    unsigned long line = at && colon > at ? strtoul(colon + 1, &end, 10) : 0;
    if (line > 0 && !*end) {
        *at = *colon = '\0';
        site->line = (uint32_t)line;
        SET_TEXT(site->file, at + strlen(" at "));
        SET_TEXT(site->function, text);
    } else if (bracket && text[strlen(text) - 1] == ')') {
        *bracket = '\0';
        SET_TEXT(site->function, text);
    }
}

void tsr_profile_name_sites(tsr_part_t *part)
{
    tsr_part_site_t *sites = tsr_part_sites(part);
    void **callers = (void **)tsr_calloc(part->sites, sizeof(void *));
    tsr_symbol_t *names = tsr_calloc(part->sites, sizeof *names);
    for (uint32_t i = 0; i < part->sites; i++)
        callers[i] = (void *)(uintptr_t)sites[i].caller;
    tsr_symbols_name(callers, part->sites, names);
    for (uint32_t i = 0; i < part->sites; i++)
        set_place(&sites[i], names[i].text);
    free(names);
    free((void *)callers);
}
