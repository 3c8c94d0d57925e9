/* What changed between two profiles, by routine and by line. Times and calls are means over the PEs
 * that left a part, so that jobs of different sizes can be compared. */
#include "merge.h"
#include "output.h"
#include "saved.h"

#include <inttypes.h>
#include <string.h>

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

enum {
    BEFORE,
    AFTER,
    TOP_CHANGES = 5
};

typedef struct change {
    const tsr_saved_site_t *site[2]; /* NULL on the side that lacks it */
    double seconds[2], calls[2];
} change_t;

typedef struct changes {
    change_t *rows;
    size_t count;
    bool by_line;
} changes_t;

typedef struct comparison {
    const tsr_saved_t *profile[2];
    changes_t routines, lines;
} comparison_t;

static const tsr_saved_site_t *site_of(const change_t *change)
{
    return change->site[AFTER] ? change->site[AFTER] : change->site[BEFORE];
}

static double growth(const change_t *change)
{
    return change->seconds[AFTER] - change->seconds[BEFORE];
}

/* Folders do not count: the two programs may have been built in different ones. */
static int compare_functions(const tsr_saved_site_t *a, const tsr_saved_site_t *b)
{
    int order = strcmp(a->routine, b->routine);
    order = order ? order : strcmp(a->file, b->file);
    return order ? order : strcmp(a->function, b->function);
}

static int by_place(const void *first, const void *second)
{
    const tsr_saved_site_t *a = first, *b = second;
    int order = compare_functions(a, b);
    order = order ? order : strcmp(a->label, b->label);
    return order                ? order
           : a->line || b->line ? ORDER(a->line, b->line)
                                : ORDER(a->offset, b->offset);
}

static int by_falling_growth(const void *first, const void *second)
{
    int order = ORDER(growth(second), growth(first));
    return order ? order : by_place(site_of(first), site_of(second));
}

static void add_site(change_t *change, const comparison_t *both, int side,
                     const tsr_saved_site_t *site)
{
    change->site[side] = site;
    change->seconds[side] += site->seconds / (double)both->profile[side]->pe_count;
    change->calls[side] += site->calls / (double)both->profile[side]->pe_count;
}

/* An edit moves lines. So if a function calls a routine in as many places as before, they are
 * paired in order. Otherwise only equal lines are. */
static void pair_function(comparison_t *both, const tsr_saved_site_t *next[2],
                          const tsr_saved_site_t *const end[2], change_t *routine)
{
    bool in_order = end[BEFORE] - next[BEFORE] == end[AFTER] - next[AFTER];
    while (next[BEFORE] < end[BEFORE] || next[AFTER] < end[AFTER]) {
        int order = next[BEFORE] == end[BEFORE] ? 1
                    : next[AFTER] == end[AFTER] ? -1
                    : in_order                  ? 0
                                                : by_place(next[BEFORE], next[AFTER]);
        change_t *line = &both->lines.rows[both->lines.count++];
        for (int side = order > 0; side <= (order >= 0); side++) {
            add_site(line, both, side, next[side]);
            add_site(routine, both, side, next[side]++);
        }
    }
}

static void pair_sites(comparison_t *both)
{
    const tsr_saved_site_t *next[2], *last[2], *end[2];
    for (int side = BEFORE; side <= AFTER; side++) {
        const tsr_saved_t *saved = both->profile[side];
        if (saved->sites)
            qsort(saved->sites, saved->site_count, sizeof *saved->sites, by_place);
        next[side] = saved->sites;
        last[side] = saved->sites ? saved->sites + saved->site_count : NULL;
    }
    change_t *routine = NULL;
    while (next[BEFORE] != last[BEFORE] || next[AFTER] != last[AFTER]) {
        const tsr_saved_site_t *first =
            next[next[BEFORE] == last[BEFORE] ||
                 (next[AFTER] != last[AFTER] && compare_functions(next[AFTER], next[BEFORE]) < 0)];
        for (int side = BEFORE; side <= AFTER; side++)
            for (end[side] = next[side];
                 end[side] != last[side] && compare_functions(end[side], first) == 0;)
                end[side]++;
        if (!routine || strcmp(site_of(routine)->routine, first->routine) != 0)
            routine = &both->routines.rows[both->routines.count++];
        pair_function(both, next, end, routine);
    }
    qsort(both->routines.rows, both->routines.count, sizeof(change_t), by_falling_growth);
    qsort(both->lines.rows, both->lines.count, sizeof(change_t), by_falling_growth);
}

/* From malloc. */
static char *place_of(const change_t *change)
{
    const tsr_saved_site_t *site = site_of(change), *old = change->site[BEFORE];
    char *place = site->line      ? tsr_format("%s:%.0f", site->label, site->line)
                  : *site->object ? tsr_format("%s+%#" PRIx64, site->object, (uint64_t)site->offset)
                                  : tsr_format("the program's end");
    if (!old || !change->site[AFTER])
        tsr_append(&place, old ? " (gone)" : " (new)");
    else if (old->line != site->line)
        tsr_append(&place, " (was %.0f)", old->line);
    return place;
}

/* `sign` is 1 for what got slower, and -1 for what got faster. */
static void print_changes(const changes_t *changes, int sign, double least)
{
    size_t shown = 0;
    for (; shown < changes->count && shown < TOP_CHANGES; shown++) {
        const change_t *change = &changes->rows[sign > 0 ? shown : changes->count - 1 - shown];
        if (sign * growth(change) <= least)
            break;
        if (shown == 0)
            printf("  %10s %10s %10s  %s, by %s\n", "before", "after", "change",
                   sign > 0 ? "slower" : "faster", changes->by_line ? "line" : "routine");
        printf("  %10.6f %10.6f %+10.6f  ", change->seconds[BEFORE], change->seconds[AFTER],
               growth(change));
        char *place = place_of(change);
        tsr_put_name(stdout, site_of(change)->routine);
        if (changes->by_line) {
            putchar(' ');
            tsr_put_name(stdout, place);
        }
        putchar('\n');
        free(place);
    }
    if (shown == 0 && sign > 0)
        printf("  No %s got slower by 1%% of the time.\n", changes->by_line ? "line" : "routine");
}

static void print_share(const comparison_t *both, const char *name, double before, double after)
{
    before /= (double)both->profile[BEFORE]->pe_count;
    after /= (double)both->profile[AFTER]->pe_count;
    printf("  %10.6f %10.6f %+10.6f  %s\n", before, after, after - before, name);
}

static void print_summary(const comparison_t *both)
{
    const tsr_saved_t *before = both->profile[BEFORE], *after = both->profile[AFTER];
    for (int side = BEFORE; side <= AFTER; side++) {
        const tsr_saved_t *saved = both->profile[side];
        fputs(side == BEFORE ? "Before: " : "After:  ", stdout);
        tsr_put_name(stdout, saved->program);
        printf(", %.0f PE%s, %.3f s", saved->npes, saved->npes == 1 ? "" : "s", saved->elapsed);
        if ((double)saved->pe_count < saved->npes)
            printf("; only %zu left their part", saved->pe_count);
        putchar('\n');
    }
    printf("  %10s %10s %10s  seconds of the mean PE\n", "before", "after", "change");
    print_share(both, "computing", before->computing, after->computing);
    print_share(both, "transferring", before->transferring, after->transferring);
    print_share(both, "waiting", before->waiting, after->waiting);
    double least = (before->elapsed > after->elapsed ? before->elapsed : after->elapsed) / 100;
    for (int sign = 1; sign >= -1; sign -= 2) {
        print_changes(&both->routines, sign, least);
        print_changes(&both->lines, sign, least);
    }
}

static void put_changes(FILE *out, const char *name, const changes_t *changes)
{
    fprintf(out, ",\n\"%s\": [", name);
    for (size_t i = 0; i < changes->count; i++) {
        const change_t *change = &changes->rows[i];
        char *place = place_of(change);
        tsr_put_text(out, i ? ",\n {\"routine\": " : "\n {\"routine\": ", site_of(change)->routine);
        tsr_put_text(out, ", \"place\": ", changes->by_line ? place : "");
        fprintf(out, ", \"seconds\": [%.9f, %.9f], \"calls\": [%.3f, %.3f]}",
                change->seconds[BEFORE], change->seconds[AFTER], change->calls[BEFORE],
                change->calls[AFTER]);
        free(place);
    }
    fputc(']', out);
}

static void fill_page(FILE *out, const char *name, const void *data)
{
    const comparison_t *both = data;
    const tsr_saved_t *before = both->profile[BEFORE];
    if (strcmp(name, "PROFILE") == 0) {
        /* In JSON only a string can hold a '<', which must not end the script element. */
        for (const char *c = both->profile[AFTER]->json; *c; c++)
            if (*c == '<')
                fputs("\\u003c", out);
            else
                fputc(*c, out);
    } else if (before) {
        double pes = (double)before->pe_count;
        tsr_put_text(out, "{\"folder\": ", before->folder);
        fprintf(out,
                ", \"npes\": %.0f, \"parts\": %zu, \"elapsed\": %.9f, \"computing\": %.9f, "
                "\"transferring\": %.9f, \"waiting\": %.9f",
                before->npes, before->pe_count, before->elapsed, before->computing / pes,
                before->transferring / pes, before->waiting / pes);
        put_changes(out, "routines", &both->routines);
        put_changes(out, "lines", &both->lines);
        fputs("}\n", out);
    } else {
        fputs("null\n", out);
    }
}

static void write_page(FILE *out, const void *data)
{
    tsr_write_page(out, fill_page, data);
}

bool tsr_saved_report(const tsr_saved_t *before, const tsr_saved_t *after)
{
    comparison_t both = {.profile = {before, after}, .lines.by_line = true};
    if (before) {
        both.routines.rows = tsr_calloc(before->site_count + after->site_count, sizeof(change_t));
        both.lines.rows = tsr_calloc(before->site_count + after->site_count, sizeof(change_t));
        pair_sites(&both);
        print_summary(&both);
    }
    const char *name = before ? "comparison.html" : "report.html";
    bool written = tsr_write_file(after->folder, name, write_page, &both);
    if (written) {
        fputs("Report: ", stdout);
        tsr_put_name(stdout, after->folder);
        printf("/%s\n", name);
    }
    free(both.routines.rows);
    free(both.lines.rows);
    return written;
}
