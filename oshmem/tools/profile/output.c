#include "output.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

void tsr_complain(const char *format, ...)
{
    char text[8192];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "tessera: profile: %s\n", text);
}

bool tsr_write_file(const char *folder, const char *name, void (*fill)(FILE *, const void *),
                    const void *data)
{
    char *path = tsr_format("%s/%s", folder, name);
    char *draft = tsr_format("%s.new", path);
    FILE *out = fopen(draft, "we");
    bool written = out != NULL;
    if (out) {
        fill(out, data);
        written = !ferror(out);
        written = fclose(out) == 0 && written && rename(draft, path) == 0;
    }
    if (!written) {
        tsr_complain("cannot write %s: %s.", path, strerror(errno));
        unlink(draft);
    }
    free(draft);
    free(path);
    return written;
}
