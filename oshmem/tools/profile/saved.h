/* A profile.json that has been read back, and what oshmem_profile makes of it. */
#ifndef PROFILE_SAVED_H
#define PROFILE_SAVED_H

#include <stdbool.h>
#include <stddef.h>

/* Numbers are doubles, as they are on the page. Texts are never NULL. */
typedef struct tsr_saved_site {
    const char *routine, *function, *file, *label, *object;
    double line, offset, calls, seconds;
} tsr_saved_site_t;

typedef struct tsr_saved {
    char *folder, *json, *strings;
    const char *program;
    double npes, elapsed, computing, transferring, waiting;
    tsr_saved_site_t *sites;
    size_t site_count, pe_count;
} tsr_saved_t;

/* `name` is a profile's folder or its JSON file. A failure is reported. Free it in either case. */
bool tsr_saved_read(tsr_saved_t *saved, const char *name);
void tsr_saved_free(tsr_saved_t *saved);

/* In compare.c. Without `before`, it writes report.html again. With it, it prints what changed and
 * writes comparison.html. Either goes into the folder of `after`. */
bool tsr_saved_report(const tsr_saved_t *before, const tsr_saved_t *after);

#endif
