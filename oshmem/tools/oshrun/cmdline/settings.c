#include "oshmem/tools/oshrun/cmdline/settings.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

/* Whether a parameter belongs to Tessera and not to Open MPI or its launcher. */
static bool is_ours(const char *name)
{
    static const char *const ours[] = {"spml",   "scoll",    "atomic", "memheap",
                                       "oshmem", "mca_base", NULL};
    return starts_with_any(name, ours);
}

void settings_export(struct options *options)
{
    static struct words variables; /* the environment points into it */
    struct words names = {0};
    for (size_t i = 0; i < options->parameters.count; i++) {
        const char *setting = options->parameters.word[i];
        words_add(&names, "%.*s", (int)strcspn(setting, "="), setting);
        words_add(&variables, "TESSERA_MCA_%s", setting);
        if (!is_ours(setting))
            words_add(&variables, "OMPI_MCA_%s", setting);
    }

    char *list = words_join(&names, ',');
    unsetenv("TESSERA_MCA_FROM_COMMAND_LINE");
    if (names.count > 0)
        words_add(&variables, "TESSERA_MCA_FROM_COMMAND_LINE=%s", list);
    free(list);
    words_free(&names);

    list = words_join(&options->tune_files, ',');
    if (options->tune_files.count > 0)
        words_add(&variables, "TESSERA_MCA_mca_base_tune_files=%s", list);
    free(list);

    for (size_t i = 0; i < variables.count; i++) {
        putenv(variables.word[i]);
        for (size_t j = 0; starts_with(variables.word[i], "TESSERA_") && j < options->program_count;
             j++)
            words_add(&options->programs[j].exports, "%s", variables.word[i]);
    }
}

void settings_fit_one_host(void)
{
    static const char *const transports[] = {"TESSERA_MCA_spml=", "TESSERA_MCA_spml_sm_",
                                             "OMPI_MCA_spml=", "OMPI_MCA_spml_sm_", NULL};
    const char *atomic = getenv("TESSERA_MCA_atomic");
    if (!atomic)
        atomic = getenv("OMPI_MCA_atomic");
    if (!atomic || strcasecmp(atomic, "ucx") != 0)
        return;
    for (char **variable = environ; *variable; variable++)
        if (starts_with_any(*variable, transports))
            return;
    setenv("TESSERA_MCA_spml", "ucx", 0);
}
