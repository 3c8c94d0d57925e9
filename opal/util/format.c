#include "opal/util/format.h"

#include <stdio.h>
#include <stdlib.h>

char *tsr_format_list(const char *format, va_list arguments)
{
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        tsr_fatal(NULL, "out of memory for a string.");
    return text;
}

char *tsr_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *const text = tsr_format_list(format, arguments);
    va_end(arguments);
    return text;
}

void tsr_append(char **text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *const tail = tsr_format_list(format, arguments);
    va_end(arguments);
    char *const whole = tsr_format("%s%s", *text ? *text : "", tail);
    free(*text);
    free(tail);
    *text = whole;
}
