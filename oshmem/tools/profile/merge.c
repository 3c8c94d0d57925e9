#include "merge.h"

#include "output.h"

#include <locale.h>
#include <string.h>

#define TERMINATE(text) ((text)[sizeof(text) - 1] = '\0')
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* A part may come from a file that is cut short or belongs to another version. */
static bool accept(tsr_part_t *part, size_t room)
{
    if (room < sizeof *part || part->magic != TSR_PART_MAGIC || room < tsr_part_size(part) ||
        part->pe >= part->npes)
        return false;
    TERMINATE(part->ending), TERMINATE(part->host), TERMINATE(part->program);
    bool sound = true;
    for (uint32_t i = 0; i < part->sites; i++) {
        tsr_part_site_t *site = &tsr_part_sites(part)[i];
        TERMINATE(site->routine), TERMINATE(site->function);
        TERMINATE(site->file), TERMINATE(site->object);
        sound &= site->kind < TSR_KINDS;
    }
    for (uint32_t i = 0; i < part->flows; i++)
        sound &= tsr_part_flows(part)[i].kind < TSR_DATA_KINDS;
    for (uint32_t i = 0; i < part->events; i++)
        sound &= tsr_part_events(part)[i].site < part->sites;
    return sound;
}

static int by_pe(const void *a, const void *b)
{
    return ORDER(((const tsr_merged_pe_t *)a)->part->pe, ((const tsr_merged_pe_t *)b)->part->pe);
}

static bool find_parts(tsr_profile_t *profile, char *bytes, size_t size)
{
    profile->pes = tsr_calloc(size / sizeof(tsr_part_t), sizeof *profile->pes);
    for (size_t at = 0; at < size;) {
        tsr_part_t *part = (tsr_part_t *)(bytes + at);
        if (!accept(part, size - at) || (at > 0 && part->npes != profile->npes))
            return false;
        profile->npes = part->npes;
        profile->dropped += part->dropped;
        profile->pes[profile->pe_count++].part = part;
        at += tsr_part_size(part);
    }
    qsort(profile->pes, profile->pe_count, sizeof *profile->pes, by_pe);
    return profile->pe_count > 0;
}

struct row {
    tsr_part_site_t *site;
    tsr_merged_pe_t *pe;
};

static int compare_addresses(const tsr_part_site_t *a, const tsr_part_site_t *b)
{
    int order = strcmp(a->object, b->object);
    return order ? order : ORDER(a->offset, b->offset);
}

static int by_address_named_first(const void *first, const void *second)
{
    const tsr_part_site_t *a = ((const struct row *)first)->site;
    const tsr_part_site_t *b = ((const struct row *)second)->site;
    int order = compare_addresses(a, b);
    return order ? order : strcmp(b->function, a->function);
}

/* A PE that was killed before it had named its sites takes the names from another. */
static void share_names(struct row *rows, size_t count)
{
    qsort(rows, count, sizeof *rows, by_address_named_first);
    for (size_t i = 1; i < count; i++) {
        const tsr_part_site_t *named = rows[i - 1].site;
        tsr_part_site_t *site = rows[i].site;
        if (!*site->function && compare_addresses(named, site) == 0) {
            site->line = named->line;
            memcpy(site->file, named->file, sizeof site->file);
            memcpy(site->function, named->function, sizeof site->function);
        }
    }
}

/* A compiler may make several calls of one line. They are one site. */
static int compare_places(const tsr_part_site_t *a, const tsr_part_site_t *b)
{
    int order = strcmp(a->file, b->file);
    order = order ? order : ORDER(a->line, b->line);
    order = order ? order : a->line ? strcmp(a->function, b->function) : compare_addresses(a, b);
    return order ? order : strcmp(a->routine, b->routine);
}

static int by_place_and_pe(const void *first, const void *second)
{
    const struct row *a = first, *b = second;
    int order = compare_places(a->site, b->site);
    return order ? order : ORDER(a->pe, b->pe);
}

static void add(tsr_use_t *use, const tsr_part_site_t *site)
{
    use->calls += site->calls;
    use->bytes += site->bytes;
    use->time += site->time;
    use->evenly_spaced += site->evenly_spaced;
}

static void merge_sites(tsr_profile_t *profile)
{
    size_t count = 0;
    for (size_t i = 0; i < profile->pe_count; i++)
        count += profile->pes[i].part->sites;
    struct row *rows = tsr_calloc(count, sizeof *rows);
    profile->sites = tsr_calloc(count, sizeof *profile->sites);
    count = 0;
    for (tsr_merged_pe_t *pe = profile->pes; pe < profile->pes + profile->pe_count; pe++) {
        pe->uses = tsr_calloc(pe->part->sites, sizeof *pe->uses);
        for (uint32_t i = 0; i < pe->part->sites; i++)
            rows[count++] = (struct row){&tsr_part_sites(pe->part)[i], pe};
    }
    share_names(rows, count);
    qsort(rows, count, sizeof *rows, by_place_and_pe);
    for (size_t i = 0; i < count;) {
        if (i == 0 || compare_places(rows[i - 1].site, rows[i].site) != 0)
            profile->sites[profile->site_count++].place = rows[i].site;
        tsr_merged_site_t *site = &profile->sites[profile->site_count - 1];
        const struct row *first = &rows[i];
        tsr_use_t *use = &first->pe->uses[first->pe->use_count++];
        use->site = profile->site_count - 1;
        for (; i < count && by_place_and_pe(first, &rows[i]) == 0; i++) {
            add(use, rows[i].site);
            add(&site->total, rows[i].site);
        }
        if (site->pes++ == 0 || use->time < site->least_time)
            site->least_time = use->time;
    }
    free(rows);
}

/* A collective both waits and moves data. The PE that spent least in it is taken not to have
 * waited. */
static void split_time(const tsr_profile_t *profile, tsr_merged_pe_t *pe)
{
    for (const tsr_use_t *use = pe->uses; use < pe->uses + pe->use_count; use++) {
        const tsr_merged_site_t *site = &profile->sites[use->site];
        uint64_t moving = tsr_kind_waits(site->place->kind) ? 0 : use->time;
        if (site->place->kind == TSR_KIND_COLLECTIVE && site->pes > 1)
            moving = site->least_time;
        pe->transferring += moving;
        pe->waiting += use->time - moving;
    }
    uint64_t inside = pe->transferring + pe->waiting;
    pe->computing = pe->part->thread_time > inside ? pe->part->thread_time - inside : 0;
}

/* Whatever the others wait in, they wait for the PE that is busy longest. This needs no common
 * clock, and no knowledge of which calls match. */
static void find_awaited(tsr_profile_t *profile)
{
    uint64_t most = 0, sum = 0;
    for (size_t i = 0; i < profile->pe_count; i++) {
        const tsr_part_t *part = profile->pes[i].part;
        uint64_t busy = part->elapsed > part->longest_wait ? part->elapsed - part->longest_wait : 0;
        sum += busy;
        if (busy >= most) {
            most = busy;
            profile->awaited_pe = part->pe;
        }
    }
    if (profile->pe_count > 1)
        profile->awaited_time = most - (sum - most) / (profile->pe_count - 1);
}

static bool write_all(const char *folder, const tsr_profile_t *profile)
{
    /* The program's locale may have a decimal comma. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    locale_t former = uselocale(plain);
    bool written = tsr_write_file(folder, "profile.json", tsr_write_json, profile) &&
                   tsr_write_file(folder, "report.html", tsr_write_report, profile) &&
                   (!profile->pes->part->tracing ||
                    tsr_write_file(folder, "trace.json", tsr_write_trace, profile));
    if (written)
        tsr_write_summary(stderr, profile, folder);
    uselocale(former);
    freelocale(plain);
    return written;
}

bool tsr_profile_write(const char *folder, void *parts, size_t size)
{
    tsr_profile_t profile = {0};
    bool good = find_parts(&profile, parts, size);
    if (good) {
        merge_sites(&profile);
        for (size_t i = 0; i < profile.pe_count; i++)
            split_time(&profile, &profile.pes[i]);
        find_awaited(&profile);
        good = write_all(folder, &profile);
    } else {
        tsr_complain("the parts in %s are damaged, or are not from one job and this version of "
                     "Tessera. Run the job again.",
                     folder);
    }
    for (size_t i = 0; i < profile.pe_count; i++)
        free(profile.pes[i].uses);
    free(profile.pes);
    free(profile.sites);
    return good;
}
