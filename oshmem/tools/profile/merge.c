#include "merge.h"

#include "output.h"

#include <locale.h>
#include <string.h>

#define TERMINATE(text) ((text)[sizeof(text) - 1] = '\0')
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* A part may come from a file that is cut short or belongs to a later version. */
static bool accept(tsr_part_t *part, size_t room)
{
    if (room < sizeof *part || part->pe >= part->npes)
        return false;
    bool detailed = part->magic == TSR_PART_MAGIC;
    if ((detailed ? room < tsr_part_size_with(part, 0) : part->magic != TSR_PART_MAGIC_1) ||
        room < tsr_part_size(part))
        return false;
    TERMINATE(part->ending), TERMINATE(part->host), TERMINATE(part->program);
    bool sound = true;
    for (uint32_t i = 0; i < part->sites; i++) {
        tsr_part_site_t *site = &tsr_part_sites(part)[i];
        TERMINATE(site->routine), TERMINATE(site->function);
        TERMINATE(site->file), TERMINATE(site->object);
        if (detailed)
            TERMINATE(tsr_part_details(part)[i].folder);
        sound &= site->kind < TSR_KINDS && site->thread < part->threads;
    }
    for (uint32_t i = 0; i < part->flows; i++)
        sound &= tsr_part_flows(part)[i].kind < TSR_DATA_KINDS;
    for (uint32_t i = 0; i < part->events; i++)
        sound &= tsr_part_events(part)[i].site < part->sites;
    for (uint32_t i = 0; i < tsr_part_range_count(part); i++)
        sound &= tsr_part_ranges(part)[i].count <= part->npes;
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
    tsr_part_detail_t *detail;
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
            memcpy(rows[i].detail->folder, rows[i - 1].detail->folder, sizeof rows->detail->folder);
        }
    }
}

/* A compiler may make several calls of one line. They are one site. */
static int compare_places(const struct row *first, const struct row *second)
{
    const tsr_part_site_t *a = first->site, *b = second->site;
    int order = strcmp(a->file, b->file);
    order = order || !a->line ? order : strcmp(first->detail->folder, second->detail->folder);
    order = order ? order : ORDER(a->line, b->line);
    order = order ? order : a->line ? strcmp(a->function, b->function) : compare_addresses(a, b);
    return order ? order : strcmp(a->routine, b->routine);
}

static int by_place_and_pe(const void *first, const void *second)
{
    const struct row *a = first, *b = second;
    int order = compare_places(a, b);
    return order ? order : ORDER(a->pe, b->pe);
}

static void add(tsr_use_t *use, const struct row *row)
{
    const tsr_part_site_t *site = row->site;
    use->polling += row->detail->polling < site->time ? row->detail->polling : site->time;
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
    profile->details = tsr_calloc(count, sizeof *profile->details);
    count = 0;
    for (tsr_merged_pe_t *pe = profile->pes; pe < profile->pes + profile->pe_count; pe++) {
        pe->uses = tsr_calloc(pe->part->sites, sizeof *pe->uses);
        for (uint32_t i = 0; i < pe->part->sites; i++, count++) {
            /* A shared name's folder goes into the part with it, which may be merged again. */
            tsr_part_detail_t *detail = pe->part->magic == TSR_PART_MAGIC_1
                                            ? &profile->details[count]
                                            : &tsr_part_details(pe->part)[i];
            rows[count] = (struct row){&tsr_part_sites(pe->part)[i], detail, pe};
        }
    }
    share_names(rows, count);
    qsort(rows, count, sizeof *rows, by_place_and_pe);
    for (size_t i = 0; i < count;) {
        if (i == 0 || compare_places(&rows[i - 1], &rows[i]) != 0)
            profile->sites[profile->site_count++] =
                (tsr_merged_site_t){.place = rows[i].site, .detail = rows[i].detail};
        tsr_merged_site_t *site = &profile->sites[profile->site_count - 1];
        const struct row *first = &rows[i];
        tsr_use_t *use = &first->pe->uses[first->pe->use_count++];
        use->site = profile->site_count - 1;
        for (; i < count && by_place_and_pe(first, &rows[i]) == 0; i++) {
            add(use, &rows[i]);
            add(&site->total, &rows[i]);
        }
        if (site->pes++ == 0 || use->time < site->least_time)
            site->least_time = use->time;
    }
    free(rows);
}

/* The end of `folder`, from the name in which it first differs from `other`, going backwards. */
static const char *distinct_end(const char *folder, const char *other)
{
    const char *at = folder + strlen(folder), *theirs = other + strlen(other);
    while (at > folder && theirs > other && at[-1] == theirs[-1])
        at--, theirs--;
    if (at > folder && at[-1] == '/' && (theirs == other || theirs[-1] == '/'))
        at--;
    while (at > folder && at[-1] != '/')
        at--;
    return at;
}

/* The sites are in order of file and folder. */
static void label_sites(tsr_profile_t *profile)
{
    tsr_merged_site_t *const end = profile->sites + profile->site_count;
    for (tsr_merged_site_t *first = profile->sites, *site = first; site < end; site++) {
        const char *file = site->place->file, *folder = site->detail->folder, *shown = NULL;
        if (strcmp(first->place->file, file) != 0)
            first = site;
        if (site > first && strcmp(site[-1].detail->folder, folder) == 0) {
            site->label = tsr_format("%s", site[-1].label);
            continue;
        }
        for (const tsr_merged_site_t *other = first;
             *file && other < end && strcmp(other->place->file, file) == 0; other++) {
            const char *needed = distinct_end(folder, other->detail->folder);
            if (strcmp(folder, other->detail->folder) != 0 && (!shown || needed < shown))
                shown = needed;
        }
        site->label = shown && *shown ? tsr_format("%s/%s", shown, file) : tsr_format("%s", file);
    }
}

/* A collective both waits and moves data. The PE that spent least in it is taken not to have
 * waited. */
static void split_time(const tsr_profile_t *profile, tsr_merged_pe_t *pe)
{
    for (const tsr_use_t *use = pe->uses; use < pe->uses + pe->use_count; use++) {
        const tsr_merged_site_t *site = &profile->sites[use->site];
        uint64_t moving = tsr_kind_waits(site->place->kind) ? 0 : use->time - use->polling;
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
    uint64_t most = 0, sum = 0, elapsed = 0;
    for (size_t i = 0; i < profile->pe_count; i++) {
        const tsr_part_t *part = profile->pes[i].part;
        uint64_t busy = part->elapsed > part->longest_wait ? part->elapsed - part->longest_wait : 0;
        sum += busy;
        elapsed = part->elapsed > elapsed ? part->elapsed : elapsed;
        if (busy >= most) {
            most = busy;
            profile->awaited_pe = part->pe;
        }
    }
    if (profile->pe_count > 1)
        profile->awaited_time = most - (sum - most) / (profile->pe_count - 1);
    /* A PE that waited long itself may have waited for one whose part is missing. report.html has
     * the same rule. */
    profile->awaited_matters = profile->awaited_time >= 1000000 &&
                               profile->awaited_time >= elapsed / 20 &&
                               (profile->pe_count == profile->npes || most >= elapsed / 4 * 3);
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
        label_sites(&profile);
        for (size_t i = 0; i < profile.pe_count; i++)
            split_time(&profile, &profile.pes[i]);
        find_awaited(&profile);
        good = write_all(folder, &profile);
    } else {
        tsr_complain("the parts in %s are damaged, or are not from one job, or are from a later "
                     "Tessera. Run the job again.",
                     folder);
    }
    for (size_t i = 0; i < profile.pe_count; i++)
        free(profile.pes[i].uses);
    for (size_t i = 0; i < profile.site_count; i++)
        free(profile.sites[i].label);
    free(profile.details);
    free(profile.pes);
    free(profile.sites);
    return good;
}
