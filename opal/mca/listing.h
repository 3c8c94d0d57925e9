/* Lists components and parameters, for oshmem_info. */
#ifndef OPAL_MCA_LISTING_H
#define OPAL_MCA_LISTING_H

#include "opal/mca/mca.h"

/* Loads every component of the frameworks, a list that ends with NULL. Calls nothing in them. */
void tsr_listing_load(tsr_framework_t *const *frameworks);

void tsr_listing_components(FILE *out, bool parsable);

/* `frameworks` and `components` are names separated by commas, or "all". An unknown one is
 * fatal. */
void tsr_listing_params(FILE *out, bool parsable, const char *frameworks, const char *components);

#endif
