#include "merge.h"
#include "output.h"

#include <inttypes.h>
#include <string.h>

enum {
    TOP_SITES = 5,
    MOST_NAMED = 8
};

void tsr_put_name(FILE *out, const char *name)
{
    for (; *name; name++)
        fputc((unsigned char)*name < ' ' || *name == 0x7f ? '?' : *name, out);
}

static int by_falling_time(const void *first, const void *second)
{
    const tsr_merged_site_t *a = first, *b = second;
    return (a->total.time < b->total.time) - (a->total.time > b->total.time);
}

static void put_sites(FILE *out, const tsr_profile_t *profile)
{
    tsr_merged_site_t *sites = tsr_calloc(profile->site_count, sizeof *sites);
    memcpy(sites, profile->sites, profile->site_count * sizeof *sites);
    qsort(sites, profile->site_count, sizeof *sites, by_falling_time);
    fprintf(out, "  %10s %11s %13s  top call sites, over all PEs\n", "seconds", "calls", "bytes");
    for (size_t i = 0; i < profile->site_count && i < TOP_SITES; i++) {
        const tsr_part_site_t *place = sites[i].place;
        fprintf(out, "  %10.6f %11" PRIu64 " %13" PRIu64 "  %s ", (double)sites[i].total.time / 1e9,
                sites[i].total.calls, sites[i].total.bytes, place->routine);
        tsr_put_name(out, place->line ? sites[i].label : place->object);
        if (place->line)
            fprintf(out, ":%u", place->line);
        else if (place->offset)
            fprintf(out, "+%#" PRIx64 "%s", place->offset,
                    sites[i].detail->lacks_debug ? " (compile with -g for lines)" : "");
        if (sites[i].total.polling > sites[i].total.time / 2)
            fputs(" (polling)", out);
        fputc('\n', out);
    }
    free(sites);
}

static void put_missing(FILE *out, const tsr_profile_t *profile)
{
    fprintf(out, "  Only %zu of the %u PEs left their part. Nothing is known of PE",
            profile->pe_count, profile->npes);
    uint32_t next = 0, gaps = 0;
    for (size_t i = 0; i <= profile->pe_count; i++) {
        uint32_t present = i < profile->pe_count ? profile->pes[i].part->pe : profile->npes;
        if (present > next && gaps++ < MOST_NAMED) {
            fprintf(out, "%s %u", gaps > 1 ? "," : "", next);
            if (present > next + 1)
                fprintf(out, "-%u", present - 1);
        }
        next = present + 1;
    }
    fputs(gaps > MOST_NAMED ? " and others.\n" : ".\n", out);
}

static void put_deaths(FILE *out, const tsr_profile_t *profile)
{
    for (size_t i = 0, named = 0; i < profile->pe_count && named < MOST_NAMED; i++) {
        const tsr_part_t *part = profile->pes[i].part;
        bool crashed = strcmp(part->ending, "crash") == 0;
        if (crashed || strcmp(part->ending, "error") == 0) {
            fprintf(out, "  PE %u %s after %.3f s. Its numbers go up to then.\n", part->pe,
                    crashed ? "crashed" : "ended with an error", (double)part->elapsed / 1e9);
            named++;
        }
    }
}

void tsr_write_summary(FILE *out, const tsr_profile_t *profile, const char *folder)
{
    double computing = 0, transferring = 0, waiting = 0;
    uint64_t elapsed = 0;
    for (const tsr_merged_pe_t *pe = profile->pes; pe < profile->pes + profile->pe_count; pe++) {
        computing += (double)pe->computing;
        transferring += (double)pe->transferring;
        waiting += (double)pe->waiting;
        elapsed = pe->part->elapsed > elapsed ? pe->part->elapsed : elapsed;
    }
    double percent = 100 / (computing + transferring + waiting + 1);
    fputs("tessera: profile of ", out);
    tsr_put_name(out, profile->pes->part->program);
    fprintf(out, ": %u PE%s, %.3f s\n", profile->npes, profile->npes == 1 ? "" : "s",
            (double)elapsed / 1e9);
    fprintf(out,
            "  computing %.1f%%, in the library %.1f%% (transferring %.1f%%, waiting %.1f%%)\n",
            computing * percent, (transferring + waiting) * percent, transferring * percent,
            waiting * percent);
    put_sites(out, profile);
    if (profile->awaited_matters)
        fprintf(out,
                "  The others wait most for PE %u, which is busy %.6f s longer than their mean.\n",
                profile->awaited_pe, (double)profile->awaited_time / 1e9);
    if (profile->pe_count < profile->npes)
        put_missing(out, profile);
    put_deaths(out, profile);
    if (profile->dropped > 0)
        fprintf(out,
                "  The trace dropped %" PRIu64 " events. Raise TESSERA_PROFILE_EVENTS, or "
                "narrow it with shmem_pcontrol.\n",
                profile->dropped);
    fputs("  Report: ", out);
    tsr_put_name(out, folder);
    fputs("/report.html\n", out);
}
