/* Small string tools. */
#include "opal/mca/text.h"

#include "opal/mca/lines.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void tsr_warn(const char *format, ...)
{
    const char *const rank = getenv("PMIX_RANK");
    if (rank && strcmp(rank, "0") != 0)
        return;
    va_list arguments;
    va_start(arguments, format);
    char *const text = tsr_format_list(format, arguments);
    va_end(arguments);
    tsr_note("warning", "%s", text);
    free(text);
}

bool tsr_list_has(const char *list, const char *word, size_t length)
{
    while (*list) {
        const size_t span = strcspn(list, ",");
        if (span == length && strncasecmp(list, word, length) == 0)
            return true;
        list += span + (list[span] == ',');
    }
    return false;
}

char *tsr_next_item(char **rest, const char *separators)
{
    for (char *item; (item = strsep(rest, separators));) {
        item = tsr_trim(item);
        if (*item)
            return item;
    }
    return NULL;
}

enum {
    WORD_LIMIT = sizeof((tsr_hint_t *)0)->best
};

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Edit distance, in which swapping two neighbours is one edit. */
static size_t distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t rows[3][WORD_LIMIT] = {{0}};
    for (size_t i = 0; i <= a_length; i++) {
        size_t *const row = rows[i % 3];
        const size_t *const above = rows[(i + 2) % 3];
        const size_t *const two_above = rows[(i + 1) % 3];
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                row[j] = i + j;
                continue;
            }
            row[j] = tsr_min(tsr_min(above[j], row[j - 1]) + 1,
                             above[j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                row[j] = tsr_min(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

void tsr_hint_consider(tsr_hint_t *hint, const char *candidate)
{
    const size_t word_length = strlen(hint->word);
    const size_t length = strlen(candidate);
    if (word_length >= WORD_LIMIT || length >= WORD_LIMIT)
        return;
    const size_t edits = distance(hint->word, word_length, candidate, length);
    if (edits > tsr_min(1 + length / 5, 5) || (hint->best[0] && edits >= hint->distance))
        return;
    /* A last word that is wholly different names something else, however long the prefix. */
    const char *const last = strrchr(candidate, '_');
    if (last && edits >= strlen(last + 1) &&
        strncmp(hint->word, candidate, (size_t)(last + 1 - candidate)) == 0)
        return;
    memcpy(hint->best, candidate, length + 1);
    hint->distance = edits;
}

char *tsr_hint_text(const tsr_hint_t *hint)
{
    return hint->best[0] ? tsr_format(" Did you mean %s?", hint->best) : tsr_format("%s", "");
}
