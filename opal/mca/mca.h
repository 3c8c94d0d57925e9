/* The component loader, selection and parameters. For the framework bases, the core and the tools.
 * Not thread-safe: the library calls it while it starts and stops. Bad input is fatal. */
#ifndef OPAL_MCA_MCA_H
#define OPAL_MCA_MCA_H

#include <tessera/component.h>

#include <stdio.h>

/* A loaded component. Descriptor and table are copies, padded with zeros to this SDK's sizes. */
typedef struct tsr_mca_entry {
    tsr_component_t component;
    const tsr_component_t *original; /* the component's own descriptor */
    void *table;
    const char *path;
    int priority;
    const char *assessment; /* why its default priority is what it is, or NULL */
    bool named;             /* the user asked for it by name */
    bool opened;
    const char *obstacle; /* why it could not be opened */
} tsr_mca_entry_t;

typedef struct tsr_framework {
    const char *name;
    const char *summary;
    uint32_t version;
    size_t table_size;
    const tsr_param_t *params; /* named <framework>_base_<row> */

    /* Set by tsr_mca_load. */
    int verbose;
    size_t count;
    tsr_mca_entry_t *entries; /* those selected, highest priority first */
} tsr_framework_t;

/* Gives each row, named <prefix>_<row>, its value. Registering a table again reads it again. */
void tsr_mca_register(const char *prefix, const tsr_param_t *params);

/* Loads the selected components and sets their parameters. Calls nothing in them. */
void tsr_mca_load(tsr_framework_t *framework);

/* Queries and opens one. If it cannot run, that is fatal when it was named, and otherwise false. */
bool tsr_mca_open(tsr_framework_t *framework, tsr_mca_entry_t *entry);

/* Opens the first that can run. If none can, that is fatal, with each one's reason. */
tsr_mca_entry_t *tsr_mca_open_best(tsr_framework_t *framework);

/* Copies the component's table again, for one that fills it in late. */
void tsr_mca_reread_table(const tsr_framework_t *framework, tsr_mca_entry_t *entry);

/* Closes the opened ones and forgets the selection. Shared objects stay loaded. */
void tsr_mca_close(tsr_framework_t *framework);

/* After all frameworks are loaded: warns of settings that look like ours but match nothing. */
void tsr_mca_check_names(void);

/* "name=value\n" lines of the loaded frameworks' selections and of the job-wide parameters, in a
 * fixed order, for PEs to compare. For free(). */
char *tsr_mca_signature(void);

/* Every registered parameter with its value, source and help. */
void tsr_mca_print(FILE *out);

/* Reads a size as the OpenSHMEM specification writes them: 20m, 3.1M, .5m, 20kk. */
bool tsr_parse_size(const char *text, size_t *bytes);

#endif
