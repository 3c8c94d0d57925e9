#include "oshmem/tools/oshrun/util/util.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void die(int status, const char *format, ...)
{
    char text[4096];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    (void)fprintf(stderr, "oshrun: %s\n", text);
    _exit(status);
}

void *must(void *allocated)
{
    if (!allocated)
        die(1, "out of memory. Start fewer PEs, or raise ulimit -v.");
    return allocated;
}

void words_add(struct words *list, const char *format, ...)
{
    char *word;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&word, format, arguments);
    va_end(arguments);
    list->word = (char **)must(reallocarray((void *)list->word, list->count + 2, sizeof word));
    list->word[list->count++] = must(length < 0 ? NULL : word);
    list->word[list->count] = NULL;
}

void words_append(struct words *list, char *const *words)
{
    for (; words && *words; words++)
        words_add(list, "%s", *words);
}

void words_split(struct words *list, const char *text, const char *separators)
{
    while (*(text += strspn(text, separators))) {
        size_t length = strcspn(text, separators);
        words_add(list, "%.*s", (int)length, text);
        text += length;
    }
}

char *words_join(const struct words *list, char separator)
{
    size_t size = 1;
    for (size_t i = 0; i < list->count; i++)
        size += strlen(list->word[i]) + 1;
    char *text = must(calloc(size, 1));
    char *end = text;
    for (size_t i = 0; i < list->count; i++) {
        if (i > 0)
            *end++ = separator;
        end = stpcpy(end, list->word[i]);
    }
    return text;
}

void words_free(struct words *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->word[i]);
    free((void *)list->word);
    *list = (struct words){0};
}

void words_set(struct words *list, const char *setting)
{
    size_t through_equals = strcspn(setting, "=") + 1;
    for (size_t i = 0; i < list->count; i++) {
        if (strncmp(list->word[i], setting, through_equals) == 0) {
            free(list->word[i]);
            list->word[i] = must(strdup(setting));
            return;
        }
    }
    words_add(list, "%s", setting);
}

bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool starts_with_any(const char *text, const char *const *prefixes)
{
    while (*prefixes && !starts_with(text, *prefixes))
        prefixes++;
    return *prefixes != NULL;
}

int parse_count(const char *what, const char *text)
{
    char *end;
    long count = strtol(text, &end, 10);
    if (end[strspn(end, " \t\r\n")] != '\0' || count < 1 || count > MAX_PES)
        die(STATUS_USAGE, "%s needs a whole number from 1 to %d, not '%s'.", what, MAX_PES, text);
    return (int)count;
}

char *read_text(const char *what, const char *name)
{
    enum {
        LIMIT = 1 << 20
    };
    char *text = must(calloc(LIMIT + 2, 1));
    FILE *file = fopen(name, "re");
    size_t length = file ? fread(text, 1, LIMIT + 1, file) : 0;
    if (!file || ferror(file))
        die(STATUS_USAGE, "cannot read the %s %s: %s.", what, name, strerror(errno));
    (void)fclose(file);
    if (length > LIMIT)
        die(STATUS_USAGE, "the %s %s is larger than the limit, 1 MiB.", what, name);
    if (strlen(text) != length)
        die(STATUS_USAGE, "the %s %s is not plain text. If it is UTF-16, save it as UTF-8.", what,
            name);
    return text;
}

char *after_mark(char *text)
{
    static const char mark[] = "\xef\xbb\xbf";
    return starts_with(text, mark) ? text + strlen(mark) : text;
}

bool is_executable(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode) && access(path, X_OK) == 0;
}

unsigned long long random_bits(void)
{
    unsigned long long bits;
    if (getentropy(&bits, sizeof bits) != 0)
        die(1, "cannot get random bytes: %s.", strerror(errno));
    return bits;
}
