/* What selection shares with the rest of opal/mca. */
#ifndef OPAL_MCA_SELECT_H
#define OPAL_MCA_SELECT_H

#include "opal/mca/mca.h"

/* The frameworks that are loaded now, in the order of loading. Ends with NULL. */
tsr_framework_t *const *tsr_mca_frameworks(void);

/* The loaded framework of that name, or NULL. */
const tsr_framework_t *tsr_mca_framework(const char *name);

/* As tsr_mca_load, but takes every usable component whatever the selection. */
void tsr_mca_load_all(tsr_framework_t *framework);

#endif
