/* The profile's folder. Its subfolder `parts` marks it as taken while a job runs, and holds the
 * PEs' parts until they are merged. Failures are reported here. */
#ifndef PROFILE_FOLDER_H
#define PROFILE_FOLDER_H

#include "part.h"

#include <stdbool.h>

/* From malloc. */
char *tsr_folder_absolute(const char *name);

/* Makes folder/inner and its parents, silently. Returns the errno of the last step, or of the first
 * that failed for a reason other than EEXIST. */
int tsr_folder_make(const char *folder, const char *inner);

/* Makes the folder if need be, and takes it unless it has a profile or cannot be written. */
bool tsr_folder_claim(const char *folder);

bool tsr_folder_save(const char *folder, const tsr_part_t *part);

/* Removes a PE's part if there is one, and `parts` if that leaves it empty. */
void tsr_folder_discard(const char *folder, uint32_t pe);

/* Makes the profile from the parts, and removes them. */
bool tsr_folder_merge(const char *folder);

#endif
