/* Copies the tables into a part. Other threads may go on recording meanwhile. */
#include "opal/process/symbols.h"
#include "output.h"
#include "tables.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

#define SET_TEXT(field, text) snprintf(field, sizeof(field), "%.*s", (int)sizeof(field) - 1, text)

/* False if the file cannot be read. A link to a separate file counts as debug information. */
static bool lacks_debug(int file)
{
    ElfW(Ehdr) header;
    ElfW(Shdr) names, section;
    const ssize_t size = sizeof section;
    if (pread(file, &header, sizeof header, 0) != sizeof header ||
        pread(file, &names, sizeof names, (off_t)header.e_shoff + header.e_shstrndx * size) != size)
        return false;
    for (int i = 0; i < header.e_shnum; i++) {
        char name[sizeof ".gnu_debuglink"] = "";
        if (pread(file, &section, sizeof section, (off_t)header.e_shoff + i * size) != size ||
            pread(file, name, sizeof name - 1, (off_t)(names.sh_offset + section.sh_name)) < 0 ||
            strcmp(name, ".debug_line") == 0 || strcmp(name, ".gnu_debuglink") == 0)
            return false;
    }
    return header.e_shnum > 0;
}

static uint64_t at_least_0(uint64_t wrapped)
{
    return (int64_t)wrapped < 0 ? 0 : wrapped;
}

static void copy_site(tsr_part_t *part, const tsr_site_t *site, bool program_lacks_debug)
{
    tsr_part_site_t *copy = &tsr_part_sites(part)[site->number];
    uint64_t uneven = tsr_read(&site->uneven);
    uint64_t others = tsr_read(&site->other_calls);
    copy->calls = tsr_read(&site->calls);
    if ((int)site->kind < TSR_DATA_KINDS) {
        uint64_t usual = at_least_0(copy->calls - others);
        copy->bytes = usual * site->usual_bytes + tsr_read(&site->other_bytes);
        part->sizes[site->kind][tsr_size_class(site->usual_bytes)] += usual;
        copy->evenly_spaced = at_least_0(copy->calls - uneven);
    }
    copy->time = at_least_0(tsr_site_time(site));
    tsr_part_detail_t *detail = &tsr_part_details(part)[site->number];
    detail->polling = at_least_0(tsr_read(&site->polling));
    copy->kind = site->kind;
    copy->thread = site->thread;
    copy->caller = (uintptr_t)site->caller;
    SET_TEXT(copy->routine, site->routine);
    Dl_info info;
    void *module;
    if (site->caller && dladdr1(site->caller, &info, &module, RTLD_DL_LINKMAP)) {
        SET_TEXT(copy->object, basename(info.dli_fname));
        copy->offset = copy->caller - 1 - ((const struct link_map *)module)->l_addr;
        detail->lacks_debug = !*((const struct link_map *)module)->l_name && program_lacks_debug;
    }
}

/* A PE that is ended while it waits has waited until now. Returns whether the thread was waiting or
 * in a call. */
static bool add_open_call(tsr_part_t *part, const tsr_thread_log_t *log)
{
    const tsr_site_t *site = log->run.sites;
    uint64_t polled = site && strcmp(part->ending, "signal") == 0 ? tsr_polling_so_far(log) : 0;
    if (polled > 0 && site->number < part->sites) {
        uint64_t counted = tsr_time_inside(log) - tsr_read(&log->run.inside);
        tsr_part_sites(part)[site->number].time += at_least_0(polled - counted);
        tsr_part_details(part)[site->number].polling += polled;
        return true;
    }
    /* Pairs with the store in tsr_profile_enter_any. */
    site = atomic_load_explicit(&log->call.open, memory_order_acquire);
    uint64_t opened = tsr_read(&log->opened);
    if (site && opened && site->number < part->sites)
        tsr_part_sites(part)[site->number].time += tsr_clock() - opened;
    return site != NULL;
}

/* Polling, finished or not, already has the time between its calls. */
static double unmarked_time(const tsr_site_t *site)
{
    return site->sampled && tsr_read(&site->polling) == 0 && !tsr_is_in_run(site)
               ? (double)at_least_0(tsr_read(&site->calls) - site->small_calls) *
                     tsr_tables.call_cost
               : 0;
}

/* The sampler takes the way into a call and out of it for computing, which is most of a call of a
 * few nanoseconds. That goes to the calls, as far as the sampler saw time outside them. */
static void add_unmarked_time(tsr_part_t *part, const tsr_thread_log_t *log)
{
    double wanted = 0, outside = (double)at_least_0(tsr_read(&log->shared_out) - log->watched_from -
                                                    tsr_read(&log->sampled_time));
    for (const tsr_site_t *site = log->sites; site; site = site->same_log)
        wanted += unmarked_time(site);
    double scale = wanted > outside ? outside / wanted : 1;
    for (const tsr_site_t *site = log->sites; site; site = site->same_log)
        if (site->number < part->sites)
            tsr_part_sites(part)[site->number].time += (uint64_t)(scale * unmarked_time(site));
}

static void add_thread(tsr_part_t *part, const tsr_thread_log_t *log, uint64_t now)
{
    uint64_t life = add_open_call(part, log) ? at_least_0(now - tsr_read(&log->first))
                                             : tsr_sampler_life(log, now);
    if (log->number > 0)
        part->thread_time += tsr_read(&log->earlier_lives) + life;
    if (log->sampled)
        add_unmarked_time(part, log);
    uint64_t waited = 0;
    for (const tsr_site_t *site = log->sites; site; site = site->same_log)
        if (site->number < part->sites)
            waited += tsr_kind_waits(site->kind) ? tsr_part_sites(part)[site->number].time
                                                 : tsr_part_details(part)[site->number].polling;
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
    for (const tsr_trace_slot_t *slot = tsr_tables.trace; slot && count > 0; count--, slot++)
        if (atomic_load_explicit(&slot->full, memory_order_acquire) &&
            slot->event.site < part->sites)
            tsr_part_events(part)[part->events++] = slot->event;
}

static void add_ranges(tsr_part_t *part, const tsr_range_t *range)
{
    for (; range; range = range->older)
        tsr_part_ranges(part)[tsr_part_trailer(part)->ranges++] =
            (tsr_part_range_t){range->first, range->stride, (uint64_t)range->count,
                               tsr_read(&range->calls), tsr_read(&range->bytes)};
}

tsr_part_t *tsr_profile_snapshot(const char *ending)
{
    uint64_t recorded = tsr_tables.trace_count;
    size_t events = recorded < tsr_tables.trace_limit ? recorded : tsr_tables.trace_limit;
    const tsr_site_t *sites = tsr_tables.sites;
    const tsr_thread_log_t *logs = tsr_tables.logs;
    const tsr_range_t *ranges = tsr_tables.ranges;
    const tsr_part_t most = {.sites = sites ? sites->number + 1 : 0,
                             .flows = (uint32_t)tsr_tables.npes * TSR_DATA_KINDS,
                             .events = (uint32_t)events};
    tsr_part_t *part = tsr_calloc(1, tsr_part_size_with(&most, ranges ? ranges->number + 1 : 0));
    part->magic = TSR_PART_MAGIC;
    part->pe = (uint32_t)tsr_tables.pe;
    part->npes = (uint32_t)tsr_tables.npes;
    part->threads = tsr_tables.threads;
    part->sites = most.sites;
    part->tracing = tsr_tables.trace != NULL;
    part->dropped = recorded - events;
    SET_TEXT(part->ending, ending);
    SET_TEXT(part->program, program_invocation_short_name);
    gethostname(part->host, sizeof part->host - 1);

    int program = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    bool undebugged = program >= 0 && lacks_debug(program);
    if (program >= 0)
        close(program);

    /* The details lie after these two. */
    add_flows(part, logs);
    add_events(part, events);
    add_ranges(part, ranges);
    for (const tsr_site_t *site = sites; site; site = site->older)
        copy_site(part, site, undebugged);
    uint64_t now = tsr_profile_time();
    part->thread_time = part->elapsed = now - tsr_tables.origin;
    for (const tsr_thread_log_t *log = logs; log; log = log->older)
        add_thread(part, log, now);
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
    tsr_symbol_t *folders = tsr_calloc(part->sites, sizeof *folders);
    tsr_symbols_locate(callers, part->sites, names, folders);
    for (uint32_t i = 0; i < part->sites; i++) {
        set_place(&sites[i], names[i].text);
        /* One header may be reached by several ways. */
        char *real = *folders[i].text == '/' ? realpath(folders[i].text, NULL) : NULL;
        bool fits = real && strlen(real) < sizeof folders[i].text;
        SET_TEXT(tsr_part_details(part)[i].folder, fits ? real : folders[i].text);
        free(real);
    }
    free(folders);
    free(names);
    free((void *)callers);
}
