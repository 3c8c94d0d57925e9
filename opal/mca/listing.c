/* Components and parameters as text. The parsable form follows that of Open MPI's tools. */
#include "opal/mca/listing.h"

#include "opal/mca/params.h"
#include "opal/mca/select.h"
#include "opal/mca/text.h"

#include <stdlib.h>
#include <string.h>

void tsr_listing_load(tsr_framework_t *const *frameworks)
{
    for (; *frameworks; frameworks++)
        tsr_mca_load_all(*frameworks);
    tsr_mca_check_names();
}

/* One line, whatever the value holds. */
static void print_field(FILE *out, const char *prefix, const char *key, const char *value)
{
    fprintf(out, "%s:%s:", prefix, key);
    for (; *value; value++)
        fputc(*value == '\n' ? ' ' : *value, out);
    fputc('\n', out);
}

static void print_component(FILE *out, bool parsable, const char *framework,
                            const tsr_mca_entry_t *entry)
{
    const tsr_component_t *const component = &entry->component;
    if (!parsable) {
        fprintf(out, "  MCA %s: %s (priority %d)%s%s%s%s\n", framework, component->name,
                entry->priority, *component->summary ? ": " : "", component->summary,
                entry->assessment ? "; " : "", entry->assessment ? entry->assessment : "");
        return;
    }
    char *const prefix = tsr_format("mca:%s:%s", framework, component->name);
    fprintf(out, "%s:version:api:%u\n", prefix, component->framework_version);
    fprintf(out, "%s:priority:%d\n", prefix, entry->priority);
    print_field(out, prefix, "summary", component->summary);
    if (entry->assessment)
        print_field(out, prefix, "assessment", entry->assessment);
    print_field(out, prefix, "path", entry->path);
    free(prefix);
}

void tsr_listing_components(FILE *out, bool parsable)
{
    for (tsr_framework_t *const *each = tsr_mca_frameworks(); *each; each++) {
        const tsr_framework_t *const framework = *each;
        if (!parsable)
            fprintf(out, "\n%s: %s\n", framework->name, framework->summary);
        for (size_t i = 0; i < framework->count; i++)
            print_component(out, parsable, framework->name, &framework->entries[i]);
    }
}

static void print_record(FILE *out, bool parsable, const tsr_record_t *record)
{
    static const char *const types[] = {[TSR_PARAM_BOOL] = "bool",
                                        [TSR_PARAM_INT] = "int",
                                        [TSR_PARAM_SIZE] = "size",
                                        [TSR_PARAM_STRING] = "string",
                                        [TSR_PARAM_CHOICE] = "choice"};
    char *const range = tsr_record_range(record);
    if (parsable) {
        char *const prefix =
            tsr_format("mca:%s:%s:param:%s", record->framework, record->component, record->name);
        print_field(out, prefix, "value", record->value);
        print_field(out, prefix, "source", record->source);
        print_field(out, prefix, "default", record->initial);
        print_field(out, prefix, "type", types[record->type]);
        print_field(out, prefix, "takes", range);
        print_field(out, prefix, "job_wide", record->job_wide ? "true" : "false");
        print_field(out, prefix, "help", record->help);
        free(prefix);
    } else {
        fprintf(out, "  %s = %s (source: %s)\n      %s\n", record->name,
                *record->value ? record->value : "\"\"", record->source, record->help);
        if (record->type != TSR_PARAM_STRING)
            fprintf(out, "      Takes %s; the default is %s.\n", range, record->initial);
        if (record->job_wide)
            fputs("      Must be the same on every PE.\n", out);
    }
    free(range);
}

static bool matches(const char *list, const char *name)
{
    return tsr_list_has(list, "all", 3) || tsr_list_has(list, name, strlen(name));
}

/* Checks a list of frameworks, or, given `frameworks`, a list of their components. */
static void check_list(const char *list, const char *frameworks)
{
    char *known = tsr_format("all");
    for (const tsr_record_t *record = tsr_records(); record; record = record->next) {
        const char *const name = frameworks ? record->component : record->framework;
        if ((!frameworks || matches(frameworks, record->framework)) &&
            !tsr_list_has(known, name, strlen(name)))
            tsr_append(&known, ",%s", name);
    }
    char *const copy = tsr_format("%s", list);
    char *rest = copy;
    for (const char *name; (name = strsep(&rest, ","));) {
        if (tsr_list_has(known, name, strlen(name)))
            continue;
        tsr_hint_t hint = {.word = name};
        char *others = tsr_format("%s", known);
        for (const char *other; (other = tsr_next_item(&others, ","));)
            tsr_hint_consider(&hint, other);
        tsr_fatal("--param", "unknown %s \"%.200s\".%s\nThe choices are: %s.",
                  frameworks ? "component" : "framework", name, tsr_hint_text(&hint), known);
    }
    free(copy);
    free(known);
}

void tsr_listing_params(FILE *out, bool parsable, const char *frameworks, const char *components)
{
    check_list(frameworks, NULL);
    check_list(components, frameworks);
    for (const tsr_record_t *record = tsr_records(); record; record = record->next)
        if (matches(frameworks, record->framework) && matches(components, record->component))
            print_record(out, parsable, record);
}

void tsr_mca_print(FILE *out)
{
    tsr_listing_params(out, false, "all", "all");
}
