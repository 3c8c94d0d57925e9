/* profile.json, the report that embeds it, and trace.json. docs/profiling.md defines them. */
#include "merge.h"

#include <inttypes.h>
#include <string.h>

static const char *const kind_names[TSR_KINDS] = {"put",  "get",  "atomic", "collective", "barrier",
                                                  "wait", "poll", "setup",  "order",      "other"};

/* The length of the well-formed UTF-8 sequence at `c`, or 0. */
static size_t sequence_length(const unsigned char *c)
{
    if (*c < 0x80)
        return 1;
    if (*c < 0xc2 || *c > 0xf4)
        return 0;
    size_t length = *c < 0xe0 ? 2 : *c < 0xf0 ? 3 : 4;
    for (size_t i = 1; i < length; i++)
        if ((c[i] & 0xc0) != 0x80)
            return 0;
    int low = *c == 0xe0 ? 0xa0 : *c == 0xf0 ? 0x90 : 0x80;  /* no overlong form */
    int high = *c == 0xed ? 0x9f : *c == 0xf4 ? 0x8f : 0xbf; /* no surrogate, nor past U+10FFFF */
    return c[1] >= low && c[1] <= high ? length : 0;
}

/* With HTML's special characters escaped too, the result is safe inside a script element. */
void tsr_put_text(FILE *out, const char *before, const char *text)
{
    fprintf(out, "%s\"", before);
    for (const unsigned char *c = (const unsigned char *)text; *c;) {
        size_t length = sequence_length(c);
        if (length == 0)
            fputs("\\ufffd", out);
        else if (*c < ' ' || strchr("\"\\<>&\x7f", *c))
            fprintf(out, "\\u%04x", *c);
        else
            fwrite(c, 1, length, out);
        c += length ? length : 1;
    }
    fputc('"', out);
}

static void put_seconds(FILE *out, const char *name, uint64_t time)
{
    fprintf(out, ", \"%s\": %.9f", name, (double)time / 1e9);
}

static void put_use(FILE *out, const tsr_use_t *use)
{
    fprintf(out, ", \"calls\": %" PRIu64 ", \"bytes\": %" PRIu64 ", \"evenly_spaced\": %" PRIu64,
            use->calls, use->bytes, use->evenly_spaced);
    put_seconds(out, "seconds", use->time);
    if (use->polling > 0)
        put_seconds(out, "polling", use->polling);
    fputc('}', out);
}

static void put_sizes(FILE *out, const tsr_part_t *part)
{
    const char *comma = "";
    for (int kind = 0; kind < TSR_DATA_KINDS; kind++) {
        for (int bits = 0; bits < TSR_SIZE_CLASSES; bits++) {
            if (part->sizes[kind][bits] == 0)
                continue;
            fprintf(out, "%s\n   {\"kind\": \"%s\", \"from\": %" PRIu64 ", \"calls\": %" PRIu64 "}",
                    comma, kind_names[kind], bits ? UINT64_C(1) << (bits - 1) : 0,
                    part->sizes[kind][bits]);
            comma = ",";
        }
    }
}

static void put_pe(FILE *out, const tsr_merged_pe_t *pe)
{
    const tsr_part_t *part = pe->part;
    fprintf(out, "\n {\"pe\": %u, \"threads\": %u", part->pe, part->threads);
    tsr_put_text(out, ", \"host\": ", part->host);
    tsr_put_text(out, ", \"program\": ", part->program);
    tsr_put_text(out, ", \"ending\": ", part->ending);
    put_seconds(out, "seconds", part->elapsed);
    put_seconds(out, "computing", pe->computing);
    put_seconds(out, "transferring", pe->transferring);
    put_seconds(out, "waiting", pe->waiting);
    fputs(",\n  \"sites\": [", out);
    for (size_t i = 0; i < pe->use_count; i++) {
        fprintf(out, "%s\n   {\"site\": %zu", i ? "," : "", pe->uses[i].site);
        put_use(out, &pe->uses[i]);
    }
    fputs("],\n  \"sizes\": [", out);
    put_sizes(out, part);
    fputs("],\n  \"traffic\": [", out);
    for (uint32_t i = 0; i < part->flows; i++) {
        const tsr_part_flow_t *flow = &tsr_part_flows(part)[i];
        fprintf(out,
                "%s\n   {\"pe\": %u, \"kind\": \"%s\", \"calls\": %" PRIu64 ", \"bytes\": %" PRIu64
                "}",
                i ? "," : "", flow->pe, kind_names[flow->kind], flow->calls, flow->bytes);
    }
    fputs("],\n  \"reductions\": [", out);
    for (uint32_t i = 0; i < tsr_part_range_count(part); i++) {
        const tsr_part_range_t *range = &tsr_part_ranges(part)[i];
        fprintf(out,
                "%s\n   {\"first\": %d, \"stride\": %d, \"count\": %" PRIu64 ", \"calls\": %" PRIu64
                ", \"bytes\": %" PRIu64 "}",
                i ? "," : "", range->first, range->stride, range->count, range->calls,
                range->bytes);
    }
    fputs("]}", out);
}

void tsr_write_json(FILE *out, const void *data)
{
    const tsr_profile_t *profile = data;
    tsr_put_text(out, "{\"format\": \"tessera-profile\", \"version\": 1, \"program\": ",
                 profile->pes->part->program);
    fprintf(out,
            ", \"npes\": %u, \"dropped_events\": %" PRIu64 ",\n\"most_awaited\": ", profile->npes,
            profile->dropped);
    bool known =
        profile->pe_count > 1 && (profile->pe_count == profile->npes || profile->awaited_matters);
    if (known) {
        fprintf(out, "{\"pe\": %u", profile->awaited_pe);
        put_seconds(out, "seconds", profile->awaited_time);
    }
    fputs(known ? "},\n\"sites\": [" : "null,\n\"sites\": [", out);
    for (size_t i = 0; i < profile->site_count; i++) {
        const tsr_part_site_t *place = profile->sites[i].place;
        tsr_put_text(out, i ? ",\n {\"routine\": " : "\n {\"routine\": ", place->routine);
        tsr_put_text(out, ", \"kind\": ", kind_names[place->kind]);
        tsr_put_text(out, ", \"function\": ", place->function);
        tsr_put_text(out, ", \"file\": ", place->file);
        tsr_put_text(out, ", \"folder\": ", profile->sites[i].detail->folder);
        tsr_put_text(out, ", \"label\": ", profile->sites[i].label);
        if (profile->sites[i].detail->lacks_debug)
            fputs(", \"lacks_debug\": true", out);
        tsr_put_text(out, ", \"object\": ", place->object);
        fprintf(out, ", \"line\": %u, \"offset\": %" PRIu64, place->line, place->offset);
        put_use(out, &profile->sites[i].total);
    }
    fputs("],\n\"pes\": [", out);
    for (size_t i = 0; i < profile->pe_count; i++) {
        fputs(i ? "," : "", out);
        put_pe(out, &profile->pes[i]);
    }
    fputs("]}\n", out);
}

void tsr_write_page(FILE *out, void (*fill)(FILE *, const char *name, const void *),
                    const void *data)
{
    static const char *const lines[] = {
#include "oshmem/tools/profile/report.inc"
    };
    for (size_t i = 0; i < sizeof lines / sizeof *lines; i++) {
        if (strcmp(lines[i], "PROFILE") == 0 || strcmp(lines[i], "COMPARISON") == 0)
            fill(out, lines[i], data);
        else
            fprintf(out, "%s\n", lines[i]);
    }
}

static void fill_report(FILE *out, const char *name, const void *data)
{
    if (strcmp(name, "PROFILE") == 0)
        tsr_write_json(out, data);
    else
        fputs("null\n", out);
}

void tsr_write_report(FILE *out, const void *data)
{
    tsr_write_page(out, fill_report, data);
}

static void put_event(FILE *out, const tsr_part_t *part, const tsr_part_event_t *event)
{
    const tsr_part_site_t *site = &tsr_part_sites(part)[event->site];
    tsr_put_text(out, ",\n{\"ph\":\"X\",\"name\":", site->routine);
    fprintf(out, ",\"cat\":\"%s\",\"pid\":%u,\"tid\":%u,\"ts\":%.3f,\"dur\":%.3f",
            kind_names[site->kind], part->pe, site->thread, (double)event->start / 1e3,
            (double)event->time / 1e3);
    tsr_put_text(out, ",\"args\":{\"file\":", basename(site->file));
    fprintf(out, ",\"line\":%u,\"bytes\":%" PRIu64, site->line, event->bytes);
    if (event->pe >= 0)
        fprintf(out, ",\"pe\":%d", event->pe);
    fputs("}}", out);
}

static void put_tracks(FILE *out, const tsr_part_t *part)
{
    fprintf(out,
            "\n{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%u,\"args\":{\"name\":\"PE %u\"}}",
            part->pe, part->pe);
    uint32_t tracks = 1;
    for (uint32_t i = 0; i < part->sites; i++)
        if (tsr_part_sites(part)[i].thread >= tracks)
            tracks = tsr_part_sites(part)[i].thread + 1;
    for (uint32_t i = 0; i < tracks; i++)
        fprintf(out,
                ",\n{\"ph\":\"M\",\"name\":\"thread_name\",\"pid\":%u,\"tid\":%u,"
                "\"args\":{\"name\":\"PE %u thread %u\"}}",
                part->pe, i, part->pe, i);
    uint64_t end = 0;
    for (uint32_t i = 0; i < part->events; i++) {
        const tsr_part_event_t *event = &tsr_part_events(part)[i];
        put_event(out, part, event);
        end = event->start + event->time;
    }
    if (part->dropped > 0)
        fprintf(out,
                ",\n{\"ph\":\"i\",\"s\":\"p\",\"name\":\"%" PRIu64 " later events dropped\","
                "\"pid\":%u,\"tid\":0,\"ts\":%.3f}",
                part->dropped, part->pe, (double)end / 1e3);
}

void tsr_write_trace(FILE *out, const void *data)
{
    const tsr_profile_t *profile = data;
    fputs("{\"traceEvents\":[", out);
    for (size_t i = 0; i < profile->pe_count; i++) {
        fputs(i ? "," : "", out);
        put_tracks(out, profile->pes[i].part);
    }
    fprintf(out, "],\n\"displayTimeUnit\":\"ns\",\"otherData\":{\"dropped_events\":%" PRIu64 "}}\n",
            profile->dropped);
}
