/* The input as a parameter file, and as the value of a parameter of each type. A value that is
 * accepted is in range, and its one spelling reads back as itself. */
#include "opal/mca/params.h"
#include "fuzz.h"
#include "opal/mca/mca.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

static bool flag;
static int verbose;
static size_t room;
static const char *label;
static int shape;

static const tsr_param_t params[] = {
    {.name = "flag", .type = TSR_PARAM_BOOL, .value = &flag},
    {.name = "verbose", .type = TSR_PARAM_INT, .value = &verbose, .min = -2, .max = 99},
    {.name = "room", .type = TSR_PARAM_SIZE, .value = &room},
    {.name = "label", .type = TSR_PARAM_STRING, .value = (void *)&label},
    {.name = "shape", .type = TSR_PARAM_CHOICE, .value = &shape, .choices = "linear=0,tree=1=2"},
    {0},
};

static void read_params(const char *prefix)
{
    tsr_mca_register(prefix, params);
    assert(verbose >= -2 && verbose <= 99 && (shape == 0 || shape == 1));
}

static bool accepts(const char *name, const char *value)
{
    char variable[64];
    snprintf(variable, sizeof variable, "TESSERA_MCA_%s", name);
    clearenv();
    setenv(variable, value, 1);
    return fuzz_accepts(read_params, "demo");
}

void fuzz_target(const char *path, const char *text)
{
    accepts("mca_base_tune_files", path);
    for (const tsr_param_t *row = params; row->name; row++) {
        char name[32];
        snprintf(name, sizeof name, "demo_%s", row->name);
        if (!accepts(name, text))
            continue;
        char *const spelling = strdup(tsr_record_find(name)->value);
        const bool again = accepts(name, spelling);
        assert(again && strcmp(tsr_record_find(name)->value, spelling) == 0);
        free(spelling);
    }
}
