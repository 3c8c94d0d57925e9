/* Selecting a framework's components, and opening and closing them. */
#include "opal/mca/select.h"

#include "opal/mca/catalog.h"
#include "opal/mca/params.h"
#include "opal/mca/settings.h"
#include "opal/mca/text.h"

#include <stdlib.h>
#include <string.h>
#include <tessera/wait.h>

enum {
    FRAMEWORK_LIMIT = 15,
    VERBOSE_SELECTION = 10
};

/* Open MPI's components, past and present, whose work ours do under other names. */
static const char open_mpi_components[] = "mpi,ucc,fca,hcoll,ikrit,yoda,mxm,ptmalloc";

static tsr_framework_t *loaded[FRAMEWORK_LIMIT + 1];

typedef struct selection {
    char *names; /* separated by commas; NULL selects all */
    bool exclude;
    const char *source;
} selection_t;

tsr_framework_t *const *tsr_mca_frameworks(void)
{
    return loaded;
}

const tsr_framework_t *tsr_mca_framework(const char *name)
{
    size_t i = 0;
    while (loaded[i] && strcasecmp(loaded[i]->name, name) != 0)
        i++;
    return loaded[i];
}

int tsr_verbosity(const char *framework)
{
    const tsr_framework_t *const found = tsr_mca_framework(framework);
    return found ? found->verbose : 0;
}

static void trace(const tsr_framework_t *framework, const char *name, const char *event,
                  const char *detail)
{
    if (framework->verbose >= VERBOSE_SELECTION)
        tsr_note(framework->name, "component %s %s%s", name, event, detail);
}

static bool belongs(const tsr_plugin_t *plugin, const tsr_framework_t *framework)
{
    return !plugin->foreign && strcmp(plugin->framework, framework->name) == 0;
}

static tsr_plugin_t *find(const tsr_framework_t *framework, const char *name)
{
    tsr_plugin_t *plugin = tsr_catalog();
    while (plugin && !(belongs(plugin, framework) && strcasecmp(plugin->name, name) == 0))
        plugin = plugin->next;
    return plugin;
}

/* Whether it has a parameter `enable` that is off by default, and that nobody has set. */
static bool is_dormant(const tsr_framework_t *framework, tsr_plugin_t *plugin)
{
    const tsr_param_t *row = tsr_plugin_load(plugin, framework) ? plugin->component.params : NULL;
    while (row && row->name && strcmp(row->name, "enable") != 0)
        row++;
    if (!row || !row->name || (row->initial && strcmp(row->initial, "0") != 0))
        return false;
    char *const name = tsr_format("%s_%s_enable", framework->name, plugin->name);
    const bool set = tsr_setting_find(name) != NULL;
    free(name);
    return !set;
}

static _Noreturn void reject_unknown(const tsr_framework_t *framework, const char *name,
                                     const char *source)
{
    tsr_hint_t hint = {.word = name};
    char *known = tsr_format("%s", "");
    for (const tsr_plugin_t *plugin = tsr_catalog(); plugin; plugin = plugin->next) {
        if (!belongs(plugin, framework) || plugin->problem ||
            tsr_list_has(known, plugin->name, strlen(plugin->name)))
            continue;
        tsr_append(&known, "%s%s", *known ? "," : "", plugin->name);
        tsr_hint_consider(&hint, plugin->name);
    }
    const char *const unbuilt = strcasecmp(name, "ucx") == 0 && !*tsr_catalog_failures(name)
                                    ? "\nIf Tessera was built without UCX, install that (Debian: "
                                      "libucx-dev) and build again."
                                    : "";
    tsr_fatal(framework->name,
              "unknown component \"%.200s\" from the %s.%s\n"
              "The components are: %s. mca_base_component_path adds others.%s%s",
              name, source, tsr_hint_text(&hint), *known ? known : "none",
              tsr_catalog_failures(name), unbuilt);
}

static selection_t read_selection(const tsr_framework_t *framework)
{
    const tsr_setting_t *const setting = tsr_setting_find(framework->name);
    if (!setting)
        return (selection_t){0};
    selection_t selection = {.exclude = setting->value[0] == '^', .source = setting->source};
    char *const copy = tsr_format("%s", setting->value);
    char *rest = copy;
    for (const char *name; (name = tsr_next_item(&rest, selection.exclude ? "^, \t" : ", \t"));) {
        if (strchr(name, '^'))
            tsr_fatal(framework->name,
                      "\"%.200s\" from the %s both lists and excludes.\n"
                      "Write a,b to use only those, or ^a,b to use all but those.",
                      setting->value, setting->source);
        /* A build without UCX lacks "ucx" too. That is an error only where it is asked of us. */
        const bool open_mpi = strcasecmp(name, "ucx") == 0
                                  ? selection.exclude || setting->kind == TSR_SETTING_OPEN_MPI
                                  : tsr_list_has(open_mpi_components, name, strlen(name));
        tsr_plugin_t *const plugin = find(framework, name);
        /* A list that was written for Open MPI does not ask for its namesake here. */
        if (plugin && open_mpi && !selection.exclude && is_dormant(framework, plugin))
            tsr_warn("ignoring Open MPI's component %s/%s from the %s. Ours needs %s_%s_enable.",
                     framework->name, name, setting->source, framework->name, plugin->name);
        else if (plugin)
            tsr_append(&selection.names, "%s%s", selection.names ? "," : "", name);
        else if (!open_mpi)
            reject_unknown(framework, name, setting->source);
        else if (!selection.exclude)
            tsr_warn("ignoring Open MPI's component %s/%s from the %s.", framework->name, name,
                     setting->source);
    }
    free(copy);
    return selection;
}

void tsr_mca_reread_table(const tsr_framework_t *framework, tsr_mca_entry_t *entry)
{
    memcpy(entry->table, entry->component.table,
           tsr_min(entry->component.table_size, framework->table_size));
}

static void add_entry(tsr_framework_t *framework, const tsr_plugin_t *plugin, bool named)
{
    tsr_mca_entry_t entry = {.component = plugin->component,
                             .original = plugin->original,
                             .table = tsr_calloc(1, framework->table_size),
                             .path = plugin->path,
                             .named = named};
    tsr_mca_reread_table(framework, &entry);
    if (entry.component.assess)
        entry.assessment = entry.component.assess(&entry.component.priority);
    char *const initial = tsr_format("%d", entry.component.priority);
    const tsr_param_t rows[] = {
        {.name = "priority",
         .type = TSR_PARAM_INT,
         .value = &entry.priority,
         .initial = initial,
         .help = "Among the components that can serve, the highest wins"},
        {0},
    };
    tsr_record_table(framework->name, plugin->name, rows);
    tsr_record_table(framework->name, plugin->name, entry.component.params);
    free(initial);

    /* Equal priorities keep the search order. */
    size_t i = framework->count++;
    for (; i > 0 && framework->entries[i - 1].priority < entry.priority; i--)
        framework->entries[i] = framework->entries[i - 1];
    framework->entries[i] = entry;
}

static void consider(tsr_framework_t *framework, tsr_plugin_t *plugin, const selection_t *selection)
{
    trace(framework, plugin->name, "found: ", plugin->path);
    for (size_t i = 0; i < framework->count; i++) {
        if (strcasecmp(framework->entries[i].component.name, plugin->name) == 0) {
            trace(framework, plugin->name, "is hidden by ", framework->entries[i].path);
            return;
        }
    }
    const bool listed =
        selection->names && tsr_list_has(selection->names, plugin->name, strlen(plugin->name));
    const bool named = listed && !selection->exclude;
    const bool wanted = !selection->names || listed != selection->exclude;

    /* Even one that is not wanted is loaded: only its descriptor tells if it is a fallback. */
    if (!tsr_plugin_load(plugin, framework)) {
        if (named)
            tsr_fatal(framework->name, "cannot use the component %s from the %s.\n%s: %s.",
                      plugin->name, selection->source, plugin->path, plugin->problem);
        if (!listed)
            tsr_plugin_report(plugin);
        return;
    }
    const bool fallback = plugin->component.flags & TSR_COMPONENT_FALLBACK;
    if (fallback && listed && selection->exclude)
        tsr_fatal(framework->name,
                  "the component %s, excluded by the %s, is needed: the others fall back on it.\n"
                  "Take it out of the list. It serves only what no other component does.",
                  plugin->name, selection->source);
    if (wanted || fallback)
        add_entry(framework, plugin, named);
    else
        trace(framework, plugin->name, listed ? "is excluded by the " : "is not listed by the ",
              selection->source);
}

static void register_framework(tsr_framework_t *framework)
{
    const char *selection;
    const tsr_param_t selection_row = {
        .name = "",
        .type = TSR_PARAM_STRING,
        .value = (void *)&selection,
        .help = "The components to use (a,b) or to leave out (^a,b); empty means all"};
    const tsr_param_t rows[] = {
        {.name = "verbose",
         .type = TSR_PARAM_INT,
         .value = &framework->verbose,
         .help = "At 10 or more, report what is selected and why"},
        {0},
    };
    tsr_record_add(framework->name, "base", framework->name, &selection_row);
    tsr_record_table(framework->name, "base", rows);
    tsr_record_table(framework->name, "base", framework->params);
}

static void load(tsr_framework_t *framework, bool all)
{
    tsr_mca_close(framework);
    size_t position = 0;
    while (loaded[position])
        position++;
    if (position == FRAMEWORK_LIMIT)
        tsr_fatal(framework->name, "at most %d frameworks can be loaded.", FRAMEWORK_LIMIT);
    if (position == 0) {
        tsr_setting_forget();
        tsr_catalog_update();
    }
    loaded[position] = framework;
    register_framework(framework);

    const selection_t selection = all ? (selection_t){0} : read_selection(framework);
    size_t found = 0;
    for (const tsr_plugin_t *plugin = tsr_catalog(); plugin; plugin = plugin->next)
        found += belongs(plugin, framework);
    framework->entries = tsr_calloc(found, sizeof *framework->entries);
    for (tsr_plugin_t *plugin = tsr_catalog(); plugin; plugin = plugin->next)
        if (belongs(plugin, framework))
            consider(framework, plugin, &selection);
    free(selection.names);

    for (size_t i = 0; framework->verbose >= VERBOSE_SELECTION && i < framework->count; i++) {
        const tsr_mca_entry_t *const entry = &framework->entries[i];
        tsr_note(framework->name, "component %s is a candidate, with priority %d%s%s",
                 entry->component.name, entry->priority, entry->assessment ? "; " : "",
                 entry->assessment ? entry->assessment : "");
    }
}

void tsr_mca_load(tsr_framework_t *framework)
{
    load(framework, false);
}

void tsr_mca_load_all(tsr_framework_t *framework)
{
    load(framework, true);
}

typedef struct opening {
    const tsr_component_t *component;
    const char *reason;
} opening_t;

static void call_open(void *argument)
{
    opening_t *const opening = argument;
    opening->reason = opening->component->open();
}

/* A component may load and start a library that has threads. */
static const char *open_component(const tsr_component_t *component)
{
    opening_t opening = {component, NULL};
    tsr_threads_adopt(call_open, &opening);
    return opening.reason;
}

bool tsr_mca_open(tsr_framework_t *framework, tsr_mca_entry_t *entry)
{
    const tsr_component_t *const component = &entry->component;
    if (entry->opened)
        return true;
    const char *reason = component->query ? component->query() : NULL;
    if (!reason && component->open)
        reason = open_component(component);
    if (reason && entry->named)
        tsr_fatal(framework->name,
                  "the component %s was asked for by name and cannot run: %s.\n"
                  "Take it out of the parameter %s to let the library choose.",
                  component->name, reason, framework->name);
    if (reason) {
        trace(framework, component->name, "cannot run: ", reason);
        entry->obstacle = reason;
        return false;
    }
    entry->opened = true;
    tsr_mca_reread_table(framework, entry);
    trace(framework, component->name, "is selected", "");
    return true;
}

tsr_mca_entry_t *tsr_mca_open_best(tsr_framework_t *framework)
{
    char *reasons = NULL;
    for (size_t i = 0; i < framework->count; i++) {
        tsr_mca_entry_t *const entry = &framework->entries[i];
        if (tsr_mca_open(framework, entry)) {
            free(reasons);
            while (++i < framework->count)
                trace(framework, framework->entries[i].component.name, "is outranked by ",
                      entry->component.name);
            return entry;
        }
        tsr_append(&reasons, "\n%s: %s.", entry->component.name, entry->obstacle);
    }
    const tsr_setting_t *const setting = tsr_setting_find(framework->name);
    if (setting)
        tsr_append(&reasons, "\nThe selection is \"%.200s\", from the %s.", setting->value,
                   setting->source);
    tsr_fatal(framework->name, "no component can run.%s",
              reasons ? reasons : "\nNone was found: check the installation with oshmem_info.");
}

void tsr_mca_close(tsr_framework_t *framework)
{
    for (size_t i = framework->count; i-- > 0;) {
        const tsr_mca_entry_t *const entry = &framework->entries[i];
        if (entry->opened && entry->component.close)
            entry->component.close();
        free(entry->table);
    }
    free(framework->entries);
    framework->entries = NULL;
    framework->count = 0;
    tsr_record_forget(framework->name);

    size_t kept = 0;
    for (size_t i = 0; loaded[i]; i++)
        if (loaded[i] != framework)
            loaded[kept++] = loaded[i];
    loaded[kept] = NULL;
}

char *tsr_mca_signature(void)
{
    char *text = tsr_format("%s", "");
    for (const tsr_record_t *record = tsr_records(); record; record = record->next) {
        /* A selection counts by its outcome, which takes in the priorities and the files found. */
        const tsr_framework_t *const framework = tsr_mca_framework(record->name);
        if (framework) {
            tsr_append(&text, "%s=", framework->name);
            for (size_t i = 0; i < framework->count; i++)
                tsr_append(&text, "%s%s", i ? "," : "", framework->entries[i].component.name);
            tsr_append(&text, "\n");
        } else if (record->job_wide) {
            tsr_append(&text, "%s=%s\n", record->name, record->value);
        }
    }
    return text;
}
