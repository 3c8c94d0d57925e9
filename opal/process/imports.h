/* What the loaded objects take from each other. */
#ifndef OPAL_PROCESS_IMPORTS_H
#define OPAL_PROCESS_IMPORTS_H

#include <stdbool.h>

/* Whether any of them refers to a name that holds `text`, and does not define it. */
bool tsr_is_imported(const char *text);

#endif
