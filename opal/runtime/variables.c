#include "opal/runtime/variables.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <tessera/base.h>
#include <unistd.h>

typedef struct variable {
    const char *name; /* NULL after the last */
    const char *value;
    bool lent;
} variable_t;

static variable_t *variables;

/* Holds the job's name while this PE's place is taken. */
#define CLAIM "TESSERA_PE_OF"

/* Holds the inode of the socket PMI_FD, or 0, while the place that PMI's variables describe is
 * taken. Nothing else tells them from those of a launcher that this PE starts. oshrun sets it too,
 * as its PMI is for MPI libraries only. */
#define PMI_CLAIM "TESSERA_PMI_TAKEN"

static bool pmi_taken;

static unsigned long long pmi_inode(const char *descriptor)
{
    struct stat file;
    const bool exists = descriptor && fstat((int)strtol(descriptor, NULL, 10), &file) == 0;
    return exists && S_ISSOCK(file.st_mode) ? file.st_ino : 0;
}

static void settle_place(void)
{
    static const char *const of_a_place[] = {"PMIX_NAMESPACE", "PMIX_RANK", "SLURM_STEP_NUM_TASKS"};
    const char *const job = getenv("PMIX_NAMESPACE");
    const char *const taken = getenv(CLAIM);
    if (job && taken && strcmp(job, taken) == 0)
        for (size_t i = 0; i < sizeof of_a_place / sizeof *of_a_place; i++)
            unsetenv(of_a_place[i]);

    const char *const claim = getenv(PMI_CLAIM);
    const unsigned long long inode = pmi_inode(getenv("PMI_FD"));
    pmi_taken = claim && *claim && (inode == 0 || inode == strtoull(claim, NULL, 10));
}

/* The texts are copied, since a program that changes its title in `ps` overwrites them. */
static void remember(void)
{
    settle_place();
    size_t count = 0;
    size_t bytes = 0;
    for (; environ && environ[count]; count++)
        bytes += strlen(environ[count]) + 1;
    variables = tsr_calloc(1, (count + 1) * sizeof *variables + bytes);
    char *text = (char *)(variables + count + 1);
    for (size_t i = 0, kept = 0; i < count; i++) {
        char *const name = text;
        text = stpcpy(text, environ[i]) + 1;
        char *const equals = strchr(name, '=');
        if (equals) {
            *equals = '\0';
            variables[kept++] = (variable_t){name, equals + 1, false};
        }
    }
}

const char *tsr_launch_variable(const char *name)
{
    if (!variables)
        remember();
    const variable_t *variable = variables;
    while (variable->name && strcmp(variable->name, name) != 0)
        variable++;
    return variable->value;
}

const char *tsr_launch_pmi_variable(const char *name)
{
    const char *const value = tsr_launch_variable(name);
    return pmi_taken ? NULL : value;
}

bool tsr_launch_pmi_is_nested(void)
{
    return tsr_launch_pmi_variable(PMI_CLAIM) != NULL;
}

static bool is_removed(const char *name)
{
    return tsr_launch_variable(name) && !getenv(name);
}

void tsr_launch_variables_lend(void)
{
    if (!is_removed("PMIX_NAMESPACE") && !is_removed("PMI_RANK") && !is_removed("PALS_RANKID"))
        return;
    for (variable_t *variable = variables; variable->name; variable++)
        variable->lent = !getenv(variable->name) && setenv(variable->name, variable->value, 0) == 0;
}

void tsr_launch_variables_take_back(void)
{
    for (variable_t *variable = variables; variable->name; variable++) {
        if (variable->lent && strncmp(variable->name, "TESSERA_", strlen("TESSERA_")) != 0)
            unsetenv(variable->name);
        variable->lent = false;
    }
}

void tsr_launch_variables_claim(bool taken)
{
    const char *const job = tsr_launch_variable("PMIX_NAMESPACE");
    if (job && getenv("PMIX_NAMESPACE"))
        setenv(CLAIM, taken ? job : "", 1);
    if (pmi_taken || !(getenv("PMI_RANK") || getenv("PALS_RANKID") || getenv("ALPS_APP_PE") ||
                       getenv("FLUX_TASK_RANK")))
        return;
    char inode[24];
    snprintf(inode, sizeof inode, "%llu", pmi_inode(getenv("PMI_FD")));
    if (taken)
        setenv(PMI_CLAIM, inode, 1);
    else
        unsetenv(PMI_CLAIM);
}
