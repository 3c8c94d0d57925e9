/* Parameters: from a table's row and the user's text to a typed value. */
#include "opal/mca/params.h"

#include "opal/mca/mca.h"
#include "opal/mca/settings.h"
#include "opal/mca/text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static tsr_record_t *records;

const tsr_record_t *tsr_records(void)
{
    return records;
}

const tsr_record_t *tsr_record_find(const char *name)
{
    const tsr_record_t *record = records;
    while (record && strcasecmp(record->name, name) != 0)
        record = record->next;
    return record;
}

static void remove_record(tsr_record_t **link)
{
    tsr_record_t *const record = *link;
    *link = record->next;
    free(record->name);
    free(record->framework);
    free(record->component);
    free(record->initial);
    free(record->help);
    free(record->value);
    free(record->source);
    free(record);
}

void tsr_record_forget(const char *framework)
{
    for (tsr_record_t **link = &records; *link;) {
        if (strcmp((*link)->framework, framework) == 0)
            remove_record(link);
        else
            link = &(*link)->next;
    }
}

/* The position of `text` in `choices`, or -1. *name is then that choice's first name, for free().
 * The other names go to `hint`, if there is one. */
static int find_choice(const char *choices, const char *text, char **name, tsr_hint_t *hint)
{
    char *const copy = tsr_format("%s", choices);
    char *rest = copy;
    int found = -1;
    char *aliases;
    for (int position = 0; found < 0 && (aliases = tsr_next_item(&rest, ",")); position++) {
        const char *const first = tsr_next_item(&aliases, "=");
        for (const char *alias = first; found < 0 && alias; alias = tsr_next_item(&aliases, "=")) {
            if (strcasecmp(alias, text) == 0) {
                *name = tsr_format("%s", first);
                found = position;
            }
        }
        if (hint && first)
            tsr_hint_consider(hint, first);
    }
    free(copy);
    return found;
}

static bool parse_integer(const char *text, long long *value)
{
    char *end;
    *value = strtoll(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    return end != text && !*end;
}

/* Open MPI's names for levels of verbosity. */
static bool parse_level(const char *text, long long *value)
{
    static const int levels[] = {0, 0, 10, 20, 40, 60, 80, 100};
    char *name = NULL;
    const int position =
        find_choice("none,error,component,warn,info,trace,debug,max", text, &name, NULL);
    free(name);
    if (position >= 0)
        *value = levels[position];
    return position >= 0;
}

/* Stores the value and returns its one spelling, or returns NULL. */
static char *parse(const tsr_record_t *record, const tsr_param_t *row, const char *text,
                   tsr_hint_t *hint)
{
    long long number = 0;
    char *spelling = NULL;
    switch (row->type) {
    case TSR_PARAM_BOOL:
        if (tsr_list_has("true,t,yes,y,on,enabled", text, strlen(text)))
            number = 1;
        else if (!tsr_list_has("false,f,no,n,off,disabled", text, strlen(text)) &&
                 !parse_integer(text, &number))
            return NULL;
        *(bool *)row->value = number != 0;
        return tsr_format("%s", number ? "true" : "false");
    case TSR_PARAM_INT:
        if (!parse_integer(text, &number) &&
            !(strcmp(row->name, "verbose") == 0 && parse_level(text, &number)))
            return NULL;
        if (number < record->min || number > record->max)
            return NULL;
        *(int *)row->value = (int)number;
        return tsr_format("%lld", number);
    case TSR_PARAM_SIZE:
        return tsr_parse_size(text, row->value) ? tsr_format("%zu", *(size_t *)row->value) : NULL;
    case TSR_PARAM_STRING:
        spelling = tsr_format("%s", text);
        *(const char **)row->value = spelling;
        return spelling;
    case TSR_PARAM_CHOICE:
        *(int *)row->value = find_choice(record->choices, text, &spelling, hint);
        return spelling;
    }
    return NULL;
}

char *tsr_record_range(const tsr_record_t *record)
{
    switch (record->type) {
    case TSR_PARAM_BOOL:
        return tsr_format("true or false");
    case TSR_PARAM_INT:
        if (record->min == INT_MIN && record->max == INT_MAX)
            return tsr_format("an integer");
        return tsr_format("an integer from %d to %d", record->min, record->max);
    case TSR_PARAM_SIZE:
        return tsr_format("a size such as 4096, 64k or 1.5g");
    case TSR_PARAM_CHOICE: {
        char *const copy = tsr_format("%s", record->choices);
        char *rest = copy;
        char *text = tsr_format("one of");
        const char *separator = " ";
        for (const char *choice; (choice = tsr_next_item(&rest, ",")); separator = ", ")
            tsr_append(&text, "%s%s", separator, choice);
        free(copy);
        return text;
    }
    case TSR_PARAM_STRING:
        break;
    }
    return tsr_format("text");
}

char *tsr_param_names(const char *prefix, const tsr_param_t *row)
{
    char *names = NULL;
    const char *name = row->name;
    do {
        const int length = (int)strcspn(name, "=");
        tsr_append(&names, "%s%s%s%.*s", names ? "," : "", prefix, length ? "_" : "", length, name);
        name += length;
    } while (*name++);
    return names;
}

static void add_record(const char *framework, const char *component, const char *name,
                       const tsr_param_t *row, const tsr_setting_t *setting, const char *help)
{
    const bool bounded = row->min || row->max;
    const char *const zero = row->type == TSR_PARAM_STRING ? "" : "0";
    tsr_record_t *const record = tsr_malloc(sizeof *record);
    *record = (tsr_record_t){
        .name = tsr_format("%s", name),
        .framework = tsr_format("%s", framework),
        .component = tsr_format("%s", component),
        .initial = tsr_format("%s", row->initial ? row->initial : zero),
        .help = tsr_format("%s", help),
        .choices = row->choices ? row->choices : "",
        .type = row->type,
        .min = bounded ? row->min : INT_MIN,
        .max = bounded ? row->max : INT_MAX,
        .job_wide = row->job_wide,
    };
    if (!row->value)
        tsr_fatal(NULL, "the parameter %s has no variable.\nSet .value in its row.", record->name);

    /* An empty setting brings the default back, except where empty text is a value. */
    if (setting && !*setting->value && row->type != TSR_PARAM_STRING)
        setting = NULL;
    const char *const text = setting ? setting->value : record->initial;
    tsr_hint_t hint = {.word = text};
    record->source = tsr_format("%s", setting ? setting->source : "default");
    record->value = parse(record, row, text, &hint);
    if (!record->value)
        tsr_fatal(NULL, "%s: bad value \"%.200s\" from the %s.\nIt takes %s.%s", record->name, text,
                  record->source, tsr_record_range(record), tsr_hint_text(&hint));

    tsr_record_t **link = &records;
    while (*link && strcmp((*link)->name, record->name) < 0)
        link = &(*link)->next;
    if (*link && strcmp((*link)->name, record->name) == 0)
        remove_record(link);
    record->next = *link;
    *link = record;
}

/* Each name gets a record, and all get the value of the strongest setting among them. */
void tsr_record_add(const char *framework, const char *component, const char *prefix,
                    const tsr_param_t *row)
{
    char *const names = tsr_param_names(prefix, row);
    const tsr_setting_t *const setting = tsr_setting_find(names);
    char *rest = names;
    const char *const first = strsep(&rest, ",");
    add_record(framework, component, first, row, setting, row->help ? row->help : "");
    char *const help = tsr_format("Another name for %s", first);
    while (rest)
        add_record(framework, component, strsep(&rest, ","), row, setting, help);
    free(help);
    free(names);
}

void tsr_record_table(const char *framework, const char *component, const tsr_param_t *rows)
{
    char *const prefix = tsr_format("%s_%s", framework, component);
    for (; rows && rows->name; rows++)
        tsr_record_add(framework, component, prefix, rows);
    free(prefix);
}

void tsr_mca_register(const char *prefix, const tsr_param_t *params)
{
    tsr_setting_forget();
    for (; params->name; params++)
        tsr_record_add(prefix, "base", prefix, params);
}
