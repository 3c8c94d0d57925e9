/* What the user has set, in the environment and in files, as text. For opal/mca. */
#ifndef OPAL_MCA_SETTINGS_H
#define OPAL_MCA_SETTINGS_H

#include <tessera/base.h>

typedef enum tsr_setting_kind {
    TSR_SETTING_OWN,
    TSR_SETTING_OPEN_MPI, /* from OMPI_MCA_*, so perhaps not meant for us */
    TSR_SETTING_EXPORT,   /* -x in a file: a variable, not a parameter */
} tsr_setting_kind_t;

typedef struct tsr_setting {
    struct tsr_setting *next;
    tsr_setting_kind_t kind;
    char *name;
    char *value;
    char *source; /* "command line", "environment (TESSERA_MCA_x)", "file (PATH:LINE)" */
} tsr_setting_t;

/* All of them, the strongest first. They last until tsr_setting_forget. */
const tsr_setting_t *tsr_setting_list(void);

/* The strongest with one of these names, which commas separate; or NULL. */
const tsr_setting_t *tsr_setting_find(const char *names);

/* The next look-up reads the environment and the files again. */
void tsr_setting_forget(void);

/* The folder that holds the loaded library. An installed tree is found from here, so it can move.
 */
const char *tsr_library_folder(void);

#endif
