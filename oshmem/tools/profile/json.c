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
static void put_text(FILE *out, const char *before, const char *text)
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
    put_text(out, ", \"host\": ", part->host);
    put_text(out, ", \"program\": ", part->program);
    put_text(out, ", \"ending\": ", part->ending);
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
    fputs("]}", out);
}

void tsr_write_json(FILE *out, const void *data)
{
    const tsr_profile_t *profile = data;
    put_text(out, "{\"format\": \"tessera-profile\", \"version\": 1, \"program\": ",
             profile->pes->part->program);
    fprintf(out,
            ", \"npes\": %u, \"dropped_events\": %" PRIu64 ",\n\"most_awaited\": ", profile->npes,
            profile->dropped);
    if (profile->pe_count > 1) {
        fprintf(out, "{\"pe\": %u", profile->awaited_pe);
        put_seconds(out, "seconds", profile->awaited_time);
    }
    fputs(profile->pe_count > 1 ? "},\n\"sites\": [" : "null,\n\"sites\": [", out);
    for (size_t i = 0; i < profile->site_count; i++) {
        const tsr_part_site_t *place = profile->sites[i].place;
        put_text(out, i ? ",\n {\"routine\": " : "\n {\"routine\": ", place->routine);
        put_text(out, ", \"kind\": ", kind_names[place->kind]);
        put_text(out, ", \"function\": ", place->function);
        put_text(out, ", \"file\": ", place->file);
        put_text(out, ", \"object\": ", place->object);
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

void tsr_write_report(FILE *out, const void *data)
{
    static const char *const lines[] = {
#include "oshmem/tools/profile/report.inc"
    };
    for (size_t i = 0; i < sizeof lines / sizeof *lines; i++) {
        if (strcmp(lines[i], "PROFILE") == 0)
            tsr_write_json(out, data);
        else
            fprintf(out, "%s\n", lines[i]);
    }
}

static void put_event(FILE *out, const tsr_part_t *part, const tsr_part_event_t *event)
{
    const tsr_part_site_t *site = &tsr_part_sites(part)[event->site];
    put_text(out, ",\n{\"ph\":\"X\",\"name\":", site->routine);
    fprintf(out, ",\"cat\":\"%s\",\"pid\":%u,\"tid\":%u,\"ts\":%.3f,\"dur\":%.3f",
            kind_names[site->kind], part->pe, site->thread, (double)event->start / 1e3,
            (double)event->time / 1e3);
    put_text(out, ",\"args\":{\"file\":", basename(site->file));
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
    for (uint32_t i = 0; i < part->threads; i++)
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
