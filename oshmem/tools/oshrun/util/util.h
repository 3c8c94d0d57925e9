/* Small helpers for all of oshrun. None returns an error: oshrun ends with a message. */
#ifndef OSHRUN_UTIL_H
#define OSHRUN_UTIL_H

#include <stdbool.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

enum {
    MAX_PES = 65535, /* PMIx numbers a node's processes in 16 bits */
    STATUS_USAGE = 2,
    STATUS_TIMEOUT = 110, /* as with mpirun, which keeps the time after a hand-over */
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127,
    STATUS_SIGNAL = 128,
};

/* A list that owns its strings. Unless empty, it ends with NULL. */
struct words {
    char **word;
    size_t count;
};

/* Leaves without exit handlers, which could wait for other threads. */
_Noreturn void die(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Returns an allocation's result unless it is NULL. */
void *must(void *allocated) __attribute__((returns_nonnull));

void words_add(struct words *list, const char *format, ...) __attribute__((format(printf, 2, 3)));
void words_append(struct words *list, char *const *words);
void words_split(struct words *list, const char *text, const char *separators);
char *words_join(const struct words *list, char separator);
void words_free(struct words *list);

/* Adds NAME=VALUE to a list of such settings, or replaces NAME's earlier value. */
void words_set(struct words *list, const char *setting);

bool starts_with(const char *text, const char *prefix);
bool starts_with_any(const char *text, const char *const *prefixes);

/* A whole number from 1 to MAX_PES. `what` names it in the error. */
int parse_count(const char *what, const char *text);

/* A whole text file, for free(). `what` names its kind in errors. */
char *read_text(const char *what, const char *name);

/* The text without its byte-order mark, if it has one. */
char *after_mark(char *text);

bool is_executable(const char *path);

unsigned long long random_bits(void);

#endif
