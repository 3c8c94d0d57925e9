/* The loader knows each address's module and offset, and addr2line the rest. Nothing here calls
 * malloc or stdio's streams, so it also works in a copy of a process whose heap is damaged. */
#include "opal/process/symbols.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    BATCH = 256,
    OPTIONS = 3,
    LINE_BYTES = 2048
};

/* Addresses in one module. */
typedef struct batch {
    char path[PATH_MAX];
    size_t count;
    tsr_symbol_t *names[BATCH];
    tsr_symbol_t *folders[BATCH]; /* NULL if not wanted */
    char offsets[BATCH][2 * sizeof(uintptr_t) + 3];
} batch_t;

static const struct link_map *module_of(const void *return_address, Dl_info *info)
{
    void *module = NULL;
    return dladdr1((const char *)return_address - 1, info, &module, RTLD_DL_LINKMAP) ? module
                                                                                     : NULL;
}

static void name_by_offset(const batch_t *batch, size_t i, const char *function)
{
    tsr_symbol_t *const name = batch->names[i];
    const char *const module = basename(batch->path);
    if (function)
        snprintf(name->text, sizeof name->text, "%.150s (%.80s+%s)", function, module,
                 batch->offsets[i]);
    else
        snprintf(name->text, sizeof name->text, "%.200s+%s", module, batch->offsets[i]);
}

static void set_folder(tsr_symbol_t *folder, const char *path, const char *file)
{
    const size_t length = file > path ? (size_t)(file - 1 - path) : 0;
    const size_t cut = length < sizeof folder->text ? 0 : length - (sizeof folder->text - 1);
    memcpy(folder->text, path + cut, length - cut);
    folder->text[length - cut] = '\0';
}

/* Takes "FUNCTION at FILE:LINE (discriminator N)", with "??" for what is unknown. */
static void name_by_line(const batch_t *batch, size_t i, char *function)
{
    char *const at = strstr(function, " at ");
    if (!at)
        return;
    *at = '\0';
    char *const suffix = strstr(at + 4, " (discriminator");
    if (suffix)
        *suffix = '\0';
    const char *const place = basename(at + 4);
    if (batch->folders[i])
        set_folder(batch->folders[i], at + 4, place);
    if (place[0] != '?' && !strstr(place, ":?"))
        snprintf(batch->names[i]->text, sizeof batch->names[i]->text, "%.150s at %.100s", function,
                 place);
    else if (function[0] != '?')
        name_by_offset(batch, i, function);
}

static bool read_line(int from, char line[LINE_BYTES])
{
    for (size_t length = 0;;) {
        const ssize_t got = read(from, &line[length], 1);
        if (got < 0 && errno == EINTR)
            continue;
        if (got != 1)
            return false;
        if (line[length] == '\n') {
            line[length] = '\0';
            return true;
        }
        length += length < LINE_BYTES - 1;
    }
}

/* The environment is empty: nothing is preloaded, and no debug information is fetched. vfork runs
 * no fork handlers, which would copy the static data. */
static pid_t start_addr2line(batch_t *batch, int output)
{
    char *arguments[OPTIONS + BATCH + 1] = {"addr2line", "-apfiCe", batch->path};
    for (size_t i = 0; i < batch->count; i++)
        arguments[OPTIONS + i] = batch->offsets[i];
    char *const environment[] = {NULL};
    /* NOLINTBEGIN(clang-analyzer-*fork): only system calls come before the exec. */
    const pid_t child = vfork();
    if (child == 0) {
        dup2(output, STDOUT_FILENO);
        dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
        execvpe(arguments[0], arguments, environment);
        _exit(127);
    }
    /* NOLINTEND(clang-analyzer-*fork) */
    return child;
}

/* Each address gives "0xOFFSET: PLACE", and " (inlined by) PLACE" for each function around that.
 * The innermost place names it, unless that is in our own header. */
static void read_names(const batch_t *batch, int from)
{
    static const char outer[] = " (inlined by) ";
    char line[LINE_BYTES];
    bool in_header = false;
    for (size_t seen = 0; read_line(from, line);) {
        char *place = NULL;
        if (strncmp(line, "0x", 2) == 0 && strchr(line, ' ') && seen++ < batch->count)
            place = strchr(line, ' ') + 1;
        else if (in_header && strncmp(line, outer, strlen(outer)) == 0)
            place = line + strlen(outer);
        in_header = place && strstr(place, "tessera/api/");
        if (place)
            name_by_line(batch, seen - 1, place);
    }
}

static void add_lines(batch_t *batch)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return;
    const pid_t child = start_addr2line(batch, ends[1]);
    close(ends[1]);
    read_names(batch, ends[0]);
    close(ends[0]);
    while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
}

/* Names the first address, and others in its module that have no name yet. */
static void name_module(void *const *returns, size_t count, tsr_symbol_t *names,
                        tsr_symbol_t *folders)
{
    Dl_info info;
    const struct link_map *const module = module_of(returns[0], &info);
    if (!module) {
        snprintf(names->text, sizeof names->text, "%p", returns[0]);
        return;
    }
    batch_t batch = {0};
    if (module->l_name[0] || readlink("/proc/self/exe", batch.path, sizeof batch.path - 1) < 0)
        snprintf(batch.path, sizeof batch.path, "%s", info.dli_fname);

    for (size_t i = 0; i < count && batch.count < BATCH; i++) {
        if (names[i].text[0] || module_of(returns[i], &info) != module)
            continue;
        batch.names[batch.count] = &names[i];
        batch.folders[batch.count] = folders ? &folders[i] : NULL;
        snprintf(batch.offsets[batch.count], sizeof batch.offsets[0], "%#lx",
                 (unsigned long)((uintptr_t)returns[i] - 1 - module->l_addr));
        name_by_offset(&batch, batch.count++, info.dli_sname);
    }
    add_lines(&batch);
}

void tsr_symbols_locate(void *const *returns, size_t count, tsr_symbol_t *names,
                        tsr_symbol_t *folders)
{
    for (size_t i = 0; i < count; i++) {
        names[i].text[0] = '\0';
        if (folders)
            folders[i].text[0] = '\0';
    }
    for (size_t i = 0; i < count; i++)
        if (!names[i].text[0])
            name_module(returns + i, count - i, names + i, folders ? folders + i : NULL);
}

void tsr_symbols_name(void *const *returns, size_t count, tsr_symbol_t *names)
{
    tsr_symbols_locate(returns, count, names, NULL);
}
