/* The sources of parameters. Each is read onto the front of one list, the weakest first. */
#include "opal/mca/settings.h"

#include "opal/mca/lines.h"
#include "opal/mca/text.h"
#include "opal/process/static.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The way from the library's folder to the installation's file. */
#ifndef TSR_SYSCONFDIR
#define TSR_SYSCONFDIR "../etc"
#endif

enum {
    FILE_SETTING_LIMIT = 10000
};

static const char name_letters[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";

static tsr_setting_t *settings;
static bool have_read;

/* Where a statically linked program would have found the shared library, or else a folder that
 * does not exist. */
static char *find_installation(void)
{
    Dl_serinfo size;
    char *found = NULL;
    dlinfo(_r_debug.r_map, RTLD_DI_SERINFOSIZE, &size);
    Dl_serinfo *const path = tsr_malloc(size.dls_size);
    path->dls_size = size.dls_size;
    path->dls_cnt = size.dls_cnt;
    dlinfo(_r_debug.r_map, RTLD_DI_SERINFO, path);
    for (unsigned i = 0; i < path->dls_cnt && !found; i++) {
        char *const library = tsr_format("%s/libtessera.so", path->dls_serpath[i].dls_name);
        if (access(library, F_OK) == 0)
            found = realpath(path->dls_serpath[i].dls_name, NULL);
        free(library);
    }
    free(path);
    return found ? found : tsr_format("/nonexistent");
}

const char *tsr_library_folder(void)
{
    static char *folder;
    if (!folder && tsr_is_static())
        folder = find_installation();
    if (!folder) {
        Dl_info library;
        if (!dladdr(name_letters, &library) || !(folder = realpath(library.dli_fname, NULL)))
            tsr_fatal(NULL, "cannot find the library's own file: %s.", strerror(errno));
        *strrchr(folder, '/') = '\0';
    }
    return folder;
}

/* Takes over `name` and `source`. */
static void add(tsr_setting_t **list, tsr_setting_kind_t kind, char *name, const char *value,
                char *source)
{
    tsr_setting_t *const setting = tsr_malloc(sizeof *setting);
    char *const copy = tsr_format("%s", value);
    *setting = (tsr_setting_t){*list, kind, name, tsr_format("%s", tsr_trim(copy)), source};
    free(copy);
    *list = setting;
}

static const tsr_setting_t *find(const tsr_setting_t *list, const char *names)
{
    while (list && (list->kind == TSR_SETTING_EXPORT ||
                    !tsr_list_has(names, list->name, strlen(list->name))))
        list = list->next;
    return list;
}

static void read_environment(tsr_setting_t **list, const char *prefix, tsr_setting_kind_t kind)
{
    const size_t prefix_length = strlen(prefix);
    for (char **entry = environ; entry && *entry; entry++) {
        if (strncmp(*entry, prefix, prefix_length) != 0)
            continue;
        const char *const name = *entry + prefix_length;
        const size_t length = strcspn(name, "=");
        if (name[length] && !tsr_list_has("FROM_COMMAND_LINE", name, length))
            add(list, kind, tsr_format("%.*s", (int)length, name), name + length + 1,
                tsr_format("environment (%s%.*s)", prefix, (int)length, name));
    }
}

/* The tools pass --mca in variables, and list which ones those are. */
static void read_command_line(tsr_setting_t **list)
{
    const char *const listed = getenv("TESSERA_MCA_FROM_COMMAND_LINE");
    char *const names = tsr_format("%s", listed ? listed : "");
    char *rest = names;
    for (const char *name; (name = tsr_next_item(&rest, ","));) {
        char *const variable = tsr_format("TESSERA_MCA_%s", name);
        const char *const value = getenv(variable);
        if (value)
            add(list, TSR_SETTING_OWN, tsr_format("%s", name), value, tsr_format("command line"));
        free(variable);
    }
    free(names);
}

typedef struct place {
    const char *path;
    int number;
} place_t;

static void add_from_file(tsr_setting_kind_t kind, const char *name, const char *value,
                          place_t place, int *count)
{
    if (!*name || name[strspn(name, name_letters)])
        tsr_fatal(NULL, "%s:%d: \"%s\" is not a name.\nWrite each line as: name = value",
                  place.path, place.number, name);
    if (++*count > FILE_SETTING_LIMIT)
        tsr_fatal(NULL, "%s: a parameter file can have at most %d settings.", place.path,
                  FILE_SETTING_LIMIT);
    add(&settings, kind, tsr_format("%s", name), value,
        tsr_format("file (%s:%d)", place.path, place.number));
}

/* Cuts the next word from *rest and takes out its quotes, as a shell does. NULL at the end. */
static char *next_word(char **rest, place_t place)
{
    char *in = *rest + strspn(*rest, " \t");
    if (!*in)
        return NULL;
    char *const word = in;
    char *out = in;
    char quote = '\0';
    for (; *in && (quote || !strchr(" \t", *in)); in++) {
        if (*in == quote)
            quote = '\0';
        else if (!quote && strchr("\"'", *in))
            quote = *in;
        else
            *out++ = *in;
    }
    if (quote)
        tsr_fatal(NULL, "%s:%d: the quote %c is not closed.", place.path, place.number, quote);
    *rest = in + (*in != '\0');
    *out = '\0';
    return word;
}

static void read_export(char *name, place_t place, int *count)
{
    char *const equals = strchr(name, '=');
    if (!equals)
        return; /* PEs inherit the launcher's environment anyway. */
    *equals = '\0';
    if (strncmp(name, "LD_", 3) == 0)
        tsr_fatal(NULL,
                  "%s:%d: %s takes effect before a program starts, and so before this file is "
                  "read.\nPass -x %s=%s to oshrun instead.",
                  place.path, place.number, name, name, equals + 1);
    add_from_file(TSR_SETTING_EXPORT, name, equals + 1, place, count);
}

/* A line of Open MPI's tune files: any number of "--mca name value" and "-x name=value". */
static void read_options(char *rest, place_t place, int *count)
{
    for (const char *option; (option = next_word(&rest, place));) {
        const bool is_mca = tsr_list_has("--mca,-mca,--gmca,-gmca", option, strlen(option));
        if (!is_mca && !tsr_list_has("-x,--x", option, strlen(option)))
            tsr_fatal(NULL,
                      "%s:%d: \"%s\" is not an option that a parameter file can hold.\n"
                      "Write \"name = value\", \"--mca name value\" or \"-x NAME=value\".",
                      place.path, place.number, option);
        char *const name = next_word(&rest, place);
        const char *const value = is_mca ? next_word(&rest, place) : "";
        if (!name || !value)
            tsr_fatal(NULL, "%s:%d: %s needs a name and a value.", place.path, place.number,
                      option);
        if (is_mca)
            add_from_file(TSR_SETTING_OWN, name, value, place, count);
        else
            read_export(name, place, count);
    }
}

static void read_line(char *text, const char *path, int number, void *count)
{
    const place_t place = {path, number};
    if (text[0] == '-') {
        read_options(text, place, count);
        return;
    }
    char *const equals = strchr(text, '=');
    if (!equals)
        tsr_fatal(NULL, "%s:%d: \"%.200s\" has no \"=\".\nWrite each line as: name = value", path,
                  number, text);
    *equals = '\0';
    char *value = tsr_trim(equals + 1);
    const size_t length = strlen(value);
    if (length > 1 && strchr("\"'", value[0]) && value[length - 1] == value[0]) {
        value[length - 1] = '\0';
        value++;
    }
    add_from_file(TSR_SETTING_OWN, tsr_trim(text), value, place, count);
}

static void read_file(const char *path)
{
    int count = 0;
    tsr_lines_read(path, "parameter file", read_line, &count);
}

static void read_if_present(const char *folder, const char *name)
{
    char *const path = tsr_format("%s/%s", folder, name);
    if (access(path, F_OK) == 0)
        read_file(path);
    free(path);
}

static void read_all(void)
{
    char *const relative = tsr_format("%s/" TSR_SYSCONFDIR, tsr_library_folder());
    char *const site = realpath(relative, NULL);
    if (site)
        read_if_present(site, "tessera-mca-params.conf");
    free(site);
    free(relative);
    const char *const home = getenv("HOME");
    if (home)
        read_if_present(home, ".tessera/mca-params.conf");

    /* The environment beats the tune files, but has to be read first since it names them. */
    tsr_setting_t *strong = NULL;
    read_environment(&strong, "OMPI_MCA_", TSR_SETTING_OPEN_MPI);
    read_environment(&strong, "TESSERA_MCA_", TSR_SETTING_OWN);
    read_command_line(&strong);

    const tsr_setting_t *tune = find(strong, "mca_base_tune_files");
    if (tune || (tune = find(settings, "mca_base_tune_files"))) {
        char *const paths = tsr_format("%s", tune->value);
        char *rest = paths;
        for (const char *path; (path = tsr_next_item(&rest, ","));)
            read_file(path);
        free(paths);
    }

    /* A variable that is set stays. So only the first reading, before the program has threads,
     * changes the environment. */
    for (const tsr_setting_t *setting = settings; setting; setting = setting->next)
        if (setting->kind == TSR_SETTING_EXPORT)
            setenv(setting->name, setting->value, 0);

    tsr_setting_t **end = &strong;
    while (*end)
        end = &(*end)->next;
    *end = settings;
    settings = strong;
}

const tsr_setting_t *tsr_setting_list(void)
{
    if (!have_read) {
        const int saved = errno; /* A program may expect 0 when main starts. */
        read_all();
        errno = saved;
        have_read = true;
    }
    return settings;
}

const tsr_setting_t *tsr_setting_find(const char *names)
{
    return find(tsr_setting_list(), names);
}

void tsr_setting_forget(void)
{
    while (settings) {
        tsr_setting_t *const setting = settings;
        settings = setting->next;
        free(setting->name);
        free(setting->value);
        free(setting->source);
        free(setting);
    }
    have_read = false;
}
