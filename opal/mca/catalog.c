/* Finding component files, loading them and checking their descriptors. Nothing is ever unloaded:
 * a component may have left handlers or threads behind. */
#include "opal/mca/catalog.h"

#include "opal/mca/params.h"
#include "opal/mca/settings.h"
#include "opal/mca/text.h"
#include "opal/process/static.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static const char symbol[] = "tsr_component";
static const char no_symbol[] = "it is not a Tessera plug-in: it does not export tsr_component";
static const char rebuild[] = "Rebuild it against this installation (pkg-config tessera)";

static const char *component_path;
static const char *tune_files;
static const tsr_param_t params[] = {
    {.name = "component_path",
     .type = TSR_PARAM_STRING,
     .value = (void *)&component_path,
     .help = "Folders, separated by colons, that are searched for components before the "
             "installation's"},
    {.name = "tune_files",
     .type = TSR_PARAM_STRING,
     .value = (void *)&tune_files,
     .help = "Parameter files, separated by commas; --tune sets it"},
    {0},
};

static tsr_plugin_t *plugins;
static char *searched_path;
static char *failed_folders;

tsr_plugin_t *tsr_catalog(void)
{
    return plugins;
}

char *tsr_catalog_failures(const char *name)
{
    char *text = tsr_format("%s", failed_folders ? failed_folders : "");
    for (const tsr_plugin_t *plugin = plugins; plugin; plugin = plugin->next)
        if (plugin->problem &&
            (plugin->foreign ? strcasecmp(plugin->name, name) == 0 : !plugin->original))
            tsr_append(&text, "\n%s was ignored: %s.", plugin->path, plugin->problem);
    return text;
}

static void set_names(tsr_plugin_t *plugin, char *framework, char *name)
{
    free(plugin->framework);
    free(plugin->name);
    plugin->framework = framework;
    plugin->name = name;
}

static bool is_name(const char *text)
{
    return text && *text && !strpbrk(text, " \t\n,^:=/");
}

/* Returns the problem, or NULL. Reads no field before those ahead of it have vouched for it. */
static char *check_descriptor(tsr_plugin_t *plugin, const tsr_component_t *original)
{
    if (original->magic != TSR_COMPONENT_MAGIC)
        return tsr_format("its tsr_component is not a descriptor: the magic number is wrong.\n"
                          "Start it with the framework's macro, such as TSR_SCOLL_COMPONENT");
    if (original->sdk_version != TSR_SDK_VERSION)
        return tsr_format("it was built for SDK (ABI) version %u, and this library has version "
                          "%d.\n%s",
                          original->sdk_version, TSR_SDK_VERSION, rebuild);
    if (original->size < offsetof(tsr_component_t, summary))
        return tsr_format("its descriptor's size, %u bytes, is too small.\n%s", original->size,
                          rebuild);
    tsr_component_t *const component = &plugin->component;
    memcpy(component, original, tsr_min(original->size, sizeof *component));
    if (!is_name(component->framework) || !is_name(component->name) ||
        strcasecmp(component->name, "base") == 0)
        return tsr_format("its descriptor needs a framework and a name, each one word, and the "
                          "name cannot be \"base\"");
    if (plugin->installed && (strcmp(component->framework, plugin->framework) != 0 ||
                              strcmp(component->name, plugin->name) != 0))
        return tsr_format("it holds %s/%s.\nIn this folder it must be named mca_%s_%s.so",
                          component->framework, component->name, component->framework,
                          component->name);
    set_names(plugin, tsr_format("%s", component->framework), tsr_format("%s", component->name));
    if (!component->table)
        return tsr_format("its descriptor has no function table");
    if (!component->summary)
        component->summary = "";
    plugin->original = original;
    return NULL;
}

static void open_plugin(tsr_plugin_t *plugin)
{
    /* RTLD_NOW, so that a missing symbol is a message now and not a crash in a collective. */
    void *const handle = dlopen(plugin->path, RTLD_NOW | RTLD_LOCAL);
    if (!handle) {
        plugin->problem = tsr_format("it cannot be loaded: %s", dlerror());
        return;
    }
    const tsr_component_t *const original = dlsym(handle, symbol);
    plugin->problem = original ? check_descriptor(plugin, original) : tsr_format("%s", no_symbol);
}

/* dlopen dies of SIGBUS on a file that ends before its segments do. */
static bool is_truncated(const char *image, size_t size)
{
    ElfW(Ehdr) header;
    ElfW(Phdr) segment;
    memcpy(&header, image, sizeof header);
    if (header.e_phentsize != sizeof segment)
        return false; /* for another machine: dlopen says so */
    if (header.e_phoff > size || header.e_phnum > (size - header.e_phoff) / sizeof segment)
        return true;
    for (size_t i = 0; i < header.e_phnum; i++) {
        memcpy(&segment, image + header.e_phoff + i * sizeof segment, sizeof segment);
        if (segment.p_offset > size || segment.p_filesz > size - segment.p_offset)
            return true;
    }
    return false;
}

/* Open MPI's mca_x_y.so defines mca_x_y_component, and its helpers have its names. */
static bool is_open_mpi(const char *file, const char *image, size_t size)
{
    char *const name = tsr_format("%.*s_component", (int)strlen(file) - 3, file);
    const bool found = strncmp(file, "mca_", 4) == 0 && memmem(image, size, name, strlen(name) + 1);
    free(name);
    return found || strncmp(file, "libompi", 7) == 0 || strncmp(file, "libmca_", 7) == 0;
}

/* Looks into a file before it is loaded, so that no unrelated library runs its constructors in the
 * user's program. Returns the problem, or NULL. */
static char *inspect(tsr_plugin_t *plugin, const char *file)
{
    struct stat status;
    const int fd = open(plugin->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return tsr_format("it cannot be read: %s", strerror(errno));
    const size_t size = fstat(fd, &status) == 0 ? (size_t)status.st_size : 0;
    char *const image =
        size < sizeof(ElfW(Ehdr)) ? MAP_FAILED : mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);

    const char *problem = NULL;
    if (image == MAP_FAILED || memcmp(image, ELFMAG, SELFMAG) != 0) {
        problem = "it is not a plug-in: the file is not a shared object";
    } else if (is_truncated(image, size)) {
        problem = "the file is truncated.\nBuild or copy it again";
    } else if (!memmem(image, size, symbol, sizeof symbol)) {
        problem = no_symbol;
        plugin->foreign = is_open_mpi(file, image, size);
    }
    if (image != MAP_FAILED)
        munmap(image, size);
    return problem ? tsr_format("%s", problem) : NULL;
}

static int is_shared_object(const struct dirent *entry)
{
    const size_t length = strlen(entry->d_name);
    return entry->d_name[0] != '.' && length > 3 && strcmp(entry->d_name + length - 3, ".so") == 0;
}

/* Not alphasort: PEs must agree whatever their locales. */
static int by_name(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

static tsr_plugin_t *new_plugin(const char *folder, const char *file, bool installed)
{
    tsr_plugin_t *const plugin = tsr_calloc(1, sizeof *plugin);
    plugin->path = tsr_format("%s/%s", folder, file);
    plugin->installed = installed;
    const char *const split = strncmp(file, "mca_", 4) == 0 ? strchr(file + 4, '_') : NULL;
    const char *const name = split ? split + 1 : file;
    plugin->framework =
        split ? tsr_format("%.*s", (int)(split - file) - 4, file + 4) : tsr_format("%s", "");
    plugin->name = tsr_format("%.*s", (int)strlen(name) - 3, name);
    if (!installed && !(plugin->problem = inspect(plugin, file)))
        open_plugin(plugin);
    return plugin;
}

static tsr_plugin_t **add_built_in(tsr_plugin_t **end)
{
    for (const tsr_component_t *const *each = tsr_built_in_components; *each; each++) {
        char *const file = tsr_format("mca_%s_%s.so", (*each)->framework, (*each)->name);
        *end = new_plugin("(built in)", file, true);
        (*end)->problem = check_descriptor(*end, *each);
        end = &(*end)->next;
        free(file);
    }
    return end;
}

static bool is_built_in(const char *file)
{
    for (const tsr_plugin_t *plugin = plugins; plugin && tsr_is_static(); plugin = plugin->next)
        if (plugin->installed && strcmp(basename(plugin->path), file) == 0)
            return true;
    return false;
}

/* Adds the folder's files at `end` and returns the new end. */
static tsr_plugin_t **search(tsr_plugin_t **end, const char *folder, bool installed)
{
    struct dirent **files;
    const int count = scandir(folder, &files, is_shared_object, by_name);
    if (count < 0) {
        const char *const reason = strerror(errno);
        tsr_append(&failed_folders, "\n%s could not be searched: %s.", folder, reason);
        tsr_warn("cannot search %s for components: %s.\n%s", folder, reason,
                 installed ? "The library needs the tessera folder that was installed beside it."
                           : "mca_base_component_path lists folders, separated by colons.");
        return end;
    }
    for (int i = 0; i < count; i++) {
        if (!is_built_in(files[i]->d_name)) {
            *end = new_plugin(folder, files[i]->d_name, installed);
            end = &(*end)->next;
        }
        free(files[i]);
    }
    free((void *)files);
    return end;
}

/* Plug-ins ask for libtessera.so, and in a statically linked program must not get a second library.
 * An empty one of that name satisfies the loader, which then finds our names in the program. */
static void load_stand_in(void)
{
    char *const path = tsr_format("%s/tessera/static/stand-in.so", tsr_library_folder());
    dlopen(path, RTLD_NOW | RTLD_LOCAL);
    free(path);
}

void tsr_catalog_update(void)
{
    tsr_record_table("mca", "base", params);
    if (searched_path && strcmp(searched_path, component_path) == 0)
        return;
    while (plugins) {
        tsr_plugin_t *const plugin = plugins;
        plugins = plugin->next;
        set_names(plugin, NULL, NULL);
        free(plugin->path);
        free(plugin->problem);
        free(plugin);
    }
    free(failed_folders);
    failed_folders = NULL;
    free(searched_path);
    searched_path = tsr_format("%s", component_path);

    if (tsr_is_static())
        load_stand_in();
    tsr_plugin_t **end = &plugins;
    char *const folders = tsr_format("%s", component_path);
    char *rest = folders;
    const char *const home = getenv("HOME");
    for (const char *item; (item = tsr_next_item(&rest, ":"));) {
        /* No shell has seen a path that comes from a file. */
        const bool in_home = home && strncmp(item, "~/", 2) == 0;
        char *const folder = tsr_format("%s%s", in_home ? home : "", item + in_home);
        end = search(end, folder, false);
        free(folder);
    }
    free(folders);
    char *const own = tsr_format("%s/tessera", tsr_library_folder());
    if (tsr_is_static())
        end = add_built_in(end);
    if (!tsr_is_static() || access(own, F_OK) == 0)
        search(end, own, true);
    free(own);
}

bool tsr_plugin_load(tsr_plugin_t *plugin, const tsr_framework_t *framework)
{
    if (!plugin->original && !plugin->problem)
        open_plugin(plugin);
    if (!plugin->problem && plugin->component.framework_version != framework->version)
        plugin->problem = tsr_format(
            "it was built for version %u of the %s interface (ABI), and this library has version "
            "%u.\n%s",
            plugin->component.framework_version, framework->name, framework->version, rebuild);
    return !plugin->problem;
}

void tsr_plugin_report(tsr_plugin_t *plugin)
{
    if (plugin->problem && !plugin->foreign && !plugin->reported) {
        tsr_warn("ignoring %s: %s.", plugin->path, plugin->problem);
        plugin->reported = true;
    }
}
