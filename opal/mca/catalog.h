/* The component files that can be found, in search order. For opal/mca. */
#ifndef OPAL_MCA_CATALOG_H
#define OPAL_MCA_CATALOG_H

#include "opal/mca/mca.h"

typedef struct tsr_plugin {
    struct tsr_plugin *next;
    char *path;
    /* From the descriptor if it could be read, otherwise from the file's name. */
    char *framework; /* "" if unknown */
    char *name;

    const tsr_component_t *original; /* NULL until it is loaded */
    tsr_component_t component;       /* padded with zeros */
    char *problem;                   /* why it cannot be used */
    bool installed;                  /* found beside the library */
    bool foreign;                    /* one of Open MPI's */
    bool reported;
} tsr_plugin_t;

/* Registers the mca_base_* parameters and searches, unless the path is the same as last time.
 * Installed components have the names of their files, so they are not loaded yet. */
void tsr_catalog_update(void);

tsr_plugin_t *tsr_catalog(void);

/* A line for each folder that could not be searched and each file too broken to give its name:
 * any of them may hold the missing component `name`. For free(). */
char *tsr_catalog_failures(const char *name);

/* Loads one of the framework's. On false, `problem` says why not. */
bool tsr_plugin_load(tsr_plugin_t *plugin, const tsr_framework_t *framework);

/* Warns of its problem, once. */
void tsr_plugin_report(tsr_plugin_t *plugin);

#endif
