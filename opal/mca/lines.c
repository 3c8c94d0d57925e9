/* Text files, line by line. */
#include "opal/mca/lines.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LINE_LIMIT = 4095,
    COUNT_LIMIT = 1000000,
    PATIENCE_MS = 1000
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

/* Every PE reads the file for itself, so a pipe or a device may have nothing for this one. */
typedef struct source {
    const char *path;
    const char *what;
    int fd;
    bool must_give; /* a pipe that has given nothing yet */
} source_t;

static _Noreturn void refuse(const source_t *source, const char *reason)
{
    tsr_fatal(NULL, "the %s %s is %s.\nUse a plain file, which every PE can read.", source->what,
              source->path, reason);
}

static ssize_t read_source(void *argument, char *bytes, size_t room)
{
    source_t *const source = argument;
    const uint64_t end = tsr_now() + PATIENCE_MS * UINT64_C(1000000);
    ssize_t got = -1;
    do {
        if (poll(&(struct pollfd){source->fd, POLLIN, 0}, 1, PATIENCE_MS / 10) > 0) {
            if ((got = read(source->fd, bytes, room)) < 0 && errno != EAGAIN && errno != EINTR)
                return -1;
        } else if (tsr_now() > end) {
            refuse(source, "a pipe or device that neither gives text nor ends");
        }
    } while (got < 0);
    if (got == 0 && source->must_give)
        refuse(source, "a pipe that is empty, or that another process has read");
    source->must_give = false;
    return got;
}

void tsr_lines_read(const char *path, const char *what,
                    void (*line)(char *text, const char *path, int number, void *arg), void *arg)
{
    source_t source = {path, what, open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY), false};
    struct stat kind;
    FILE *const file =
        source.fd < 0 || fstat(source.fd, &kind) != 0
            ? NULL
            : fopencookie(&source, "r", (cookie_io_functions_t){.read = read_source});
    if (!file)
        tsr_fatal(NULL, "cannot read the %s %s: %s.", what, path, strerror(errno));
    if (S_ISCHR(kind.st_mode) && isatty(source.fd))
        refuse(&source, "a terminal");
    source.must_give = S_ISFIFO(kind.st_mode);
    char buffer[LINE_LIMIT + 1] = "";
    for (int number = 1; !feof(file) && next_line(file, path, what, number, buffer); number++) {
        if (number > COUNT_LIMIT)
            tsr_fatal(NULL, "%s: a %s can have at most %d lines.", path, what, COUNT_LIMIT);
        char *const text = clean(buffer);
        if (*text)
            line(text, path, number, arg);
    }
    fclose(file);
    close(source.fd);
}
