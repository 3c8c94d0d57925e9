/* The wrappers' lists of arguments. Running out of memory ends the wrapper. */
#ifndef OSHCC_WORDS_H
#define OSHCC_WORDS_H

#include <stdbool.h>
#include <stddef.h>

struct words {
    const char **word; /* ends with NULL */
    size_t count;
};

void add(struct words *list, const char *word);

/* Adds each word of a text. */
void add_split(struct words *list, const char *text);

char *join(const char *first, const char *second);

/* The list ends with NULL. */
bool is_among(const char *word, const char *const *list);

/* Prints a line that a shell reads back as these words. */
void print_words(const struct words *list);

#endif
