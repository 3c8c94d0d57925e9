#include "opal/runtime/variables.h"

#include <stdlib.h>
#include <string.h>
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

static void settle_place(void)
{
    static const char *const of_a_place[] = {"PMIX_NAMESPACE", "PMIX_RANK", "PMI_SIZE",
                                             "SLURM_STEP_NUM_TASKS"};
    const char *const job = getenv("PMIX_NAMESPACE");
    const char *const taken = getenv(CLAIM);
    if (job && taken && strcmp(job, taken) == 0)
        for (size_t i = 0; i < sizeof of_a_place / sizeof *of_a_place; i++)
            unsetenv(of_a_place[i]);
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

void tsr_launch_variables_lend(void)
{
    if (!tsr_launch_variable("PMIX_NAMESPACE") || getenv("PMIX_NAMESPACE"))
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
}
