#include "oshmem/tools/oshcc/words.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void add(struct words *list, const char *word)
{
    const char **grown =
        (const char **)reallocarray((void *)list->word, list->count + 2, sizeof *grown);
    if (!grown || !word)
        err(1, "cannot build the command");
    grown[list->count++] = word;
    grown[list->count] = NULL;
    list->word = grown;
}

char *join(const char *first, const char *second)
{
    char *joined;
    if (asprintf(&joined, "%s%s", first, second) < 0)
        err(1, "cannot build the command");
    return joined;
}

bool is_among(const char *word, const char *const *list)
{
    while (*list && strcmp(*list, word) != 0)
        list++;
    return *list != NULL;
}

void add_split(struct words *list, const char *text)
{
    static const char spaces[] = " \t\r\n";
    while (*(text += strspn(text, spaces))) {
        const size_t length = strcspn(text, spaces);
        add(list, strndup(text, length));
        text += length;
    }
}

static void print_quoted(const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%";
    if (*word && word[strspn(word, plain)] == '\0') {
        printf("%s", word);
        return;
    }
    putchar('\'');
    for (; *word; word++)
        if (*word == '\'')
            printf("'\\''");
        else
            putchar(*word);
    putchar('\'');
}

void print_words(const struct words *list)
{
    for (size_t i = 0; i < list->count; i++) {
        if (i > 0)
            putchar(' ');
        print_quoted(list->word[i]);
    }
    putchar('\n');
}
