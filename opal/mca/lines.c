/* Text files, line by line. */
#include "opal/mca/lines.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum {
    LINE_LIMIT = 4095,
    COUNT_LIMIT = 1000000
};

static const char spaces[] = " \t\r\n\f\v";

char *tsr_trim(char *text)
{
    size_t length = strlen(text);
    while (length && strchr(spaces, text[length - 1]))
        text[--length] = '\0';
    return text + strspn(text, spaces);
}

static char *clean(char *text)
{
    /* Files joined with cat have a byte order mark on later lines too. */
    if (strncmp(text, "\xEF\xBB\xBF", 3) == 0)
        text += 3;
    /* No-break spaces come with text pasted from a web page, and nobody can see them. */
    for (char *c = text; (c = strstr(c, "\xC2\xA0"));)
        c[0] = c[1] = ' ';
    for (char *c = text; *c; c++) {
        if (*c == '#' && (c == text || strchr(spaces, c[-1]))) {
            *c = '\0';
            break;
        }
    }
    return tsr_trim(text);
}

/* Returns false at the end of the file. */
static bool next_line(FILE *file, const char *path, const char *what, int number,
                      char text[static LINE_LIMIT + 1])
{
    size_t length = 0;
    int c;
    while ((c = getc(file)) != EOF && c != '\n' && c != '\r') {
        if (c == '\0' || (c < ' ' && !strchr(spaces, c)))
            tsr_fatal(NULL,
                      "%s:%d: this %s is UTF-16 or binary, not plain text (byte 0x%02x).\n"
                      "Save it as UTF-8 text.",
                      path, number, what, (unsigned)c);
        if (length == LINE_LIMIT)
            tsr_fatal(NULL, "%s:%d: a line of a %s can have at most %d bytes.", path, number, what,
                      LINE_LIMIT);
        text[length++] = (char)c;
    }
    if (c == '\r' && (c = getc(file)) != '\n' && c != EOF)
        ungetc(c, file);
    if (ferror(file))
        tsr_fatal(NULL, "cannot read the %s %s: %s.", what, path, strerror(errno));
    text[length] = '\0';
    return length > 0 || c != EOF;
}

void tsr_lines_read(const char *path, const char *what,
                    void (*line)(char *text, const char *path, int number, void *arg), void *arg)
{
    FILE *const file = fopen(path, "re");
    if (!file)
        tsr_fatal(NULL, "cannot read the %s %s: %s.", what, path, strerror(errno));
    char buffer[LINE_LIMIT + 1] = "";
    for (int number = 1; !feof(file) && next_line(file, path, what, number, buffer); number++) {
        if (number > COUNT_LIMIT)
            tsr_fatal(NULL, "%s: a %s can have at most %d lines.", path, what, COUNT_LIMIT);
        char *const text = clean(buffer);
        if (*text)
            line(text, path, number, arg);
    }
    fclose(file);
}
