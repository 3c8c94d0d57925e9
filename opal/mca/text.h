/* Small string tools for opal/mca. Names and words compare without regard to case. */
#ifndef OPAL_MCA_TEXT_H
#define OPAL_MCA_TEXT_H

#include "opal/util/format.h"

/* Whether the first `length` bytes of `word` are one of the comma-separated words of `list`. */
bool tsr_list_has(const char *list, const char *word, size_t length);

/* Cuts the next non-empty item from *rest and trims it. NULL at the end. */
char *tsr_next_item(char **rest, const char *separators);

/* The candidate nearest to `word` so far, if any is near enough to be what a slip meant. */
typedef struct tsr_hint {
    const char *word;
    char best[128];
    size_t distance;
} tsr_hint_t;

void tsr_hint_consider(tsr_hint_t *hint, const char *candidate);

/* " Did you mean X?" or "", for free(). */
char *tsr_hint_text(const tsr_hint_t *hint);

/* Every PE has the same to say about its settings, so only the first one speaks. */
void tsr_warn(const char *format, ...) TSR_PRINTF(1, 2);

#endif
