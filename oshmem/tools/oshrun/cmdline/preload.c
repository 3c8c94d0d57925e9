#include "oshmem/tools/oshrun/cmdline/preload.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Adds to a list with colons, after what the PEs would otherwise get. */
static void extend(struct words *exports, const char *name, const char *item)
{
    const char *list = getenv(name);
    for (size_t i = 0; i < exports->count; i++)
        if (starts_with(exports->word[i], name) && exports->word[i][strlen(name)] == '=')
            list = exports->word[i] + strlen(name) + 1;
    words_add(exports, "%s=%s%s%s", name, list ? list : "", list && *list ? ":" : "", item);
}

void preload(struct words *exports, const char *file)
{
    char *self = must(realpath("/proc/self/exe", NULL));
    struct words path = {0};
    words_add(&path, "%s/" WRAPPER_LIBDIR "/%s", dirname(self), file);
    if (access(path.word[0], R_OK) != 0)
        die(1, "cannot read %s: %s.", path.word[0], strerror(errno));
    /* A space separates the names in LD_PRELOAD, but not those in LD_LIBRARY_PATH. */
    bool spaced = strchr(path.word[0], ' ');
    extend(exports, "LD_PRELOAD", spaced ? file : path.word[0]);
    if (spaced)
        extend(exports, "LD_LIBRARY_PATH", dirname(path.word[0]));
    /* AddressSanitizer would refuse to start behind a preloaded library. */
    extend(exports, "ASAN_OPTIONS", "verify_asan_link_order=0");
    words_free(&path);
    free(self);
}

static bool is_python(const char *command)
{
    const char *const slash = strrchr(command, '/');
    const char *const dot = strrchr(command, '.');
    return starts_with(slash ? slash + 1 : command, "python") || (dot && strcmp(dot, ".py") == 0);
}

void preload_for_python(struct options *options)
{
    for (size_t i = 0; (options->check || options->hostile) && i < options->program_count; i++) {
        struct program *program = &options->programs[i];
        if (!is_python(program->argv.word[0]))
            continue;
        if (options->check)
            preload(&program->exports, "libtessera_check.so");
        if (options->hostile)
            preload(&program->exports, "libtessera_hostile.so");
        preload(&program->exports, "libtessera_dlopen.so");
    }
}
