/* The registered parameters. For opal/mca. */
#ifndef OPAL_MCA_PARAMS_H
#define OPAL_MCA_PARAMS_H

#include <tessera/component.h>

typedef struct tsr_record {
    struct tsr_record *next;
    char *name;
    char *framework; /* or "oshmem", or "mca" */
    char *component; /* or "base" */
    char *initial;
    char *value; /* in one spelling, however the user wrote it */
    char *source;
    char *help;
    const char *choices;
    tsr_param_type_t type;
    int min, max;
    bool job_wide;
} tsr_record_t;

/* In the order of their names. */
const tsr_record_t *tsr_records(void);

const tsr_record_t *tsr_record_find(const char *name);

/* A row's full name and aliases, joined by commas: <prefix>_<name>, or <prefix> for an empty name.
 * For free(). */
char *tsr_param_names(const char *prefix, const tsr_param_t *row);

/* Sets the row's variable, and records it under each of its names. */
void tsr_record_add(const char *framework, const char *component, const char *prefix,
                    const tsr_param_t *row);

/* Adds each row as <framework>_<component>_<row>. `rows` may be NULL. */
void tsr_record_table(const char *framework, const char *component, const tsr_param_t *rows);

void tsr_record_forget(const char *framework);

/* What a parameter takes, in words: "an integer from 1 to 8". For free(). */
char *tsr_record_range(const tsr_record_t *record);

#endif
