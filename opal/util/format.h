/* printf into new memory. Running out is fatal. It needs only tsr_fatal, so tools may compile it
 * in. */
#ifndef OPAL_UTIL_FORMAT_H
#define OPAL_UTIL_FORMAT_H

#include <stdarg.h>
#include <tessera/base.h>

/* For free(). */
char *tsr_format(const char *format, ...) TSR_PRINTF(1, 2) __attribute__((returns_nonnull));
char *tsr_format_list(const char *format, va_list arguments) TSR_PRINTF(1, 0);

/* Adds to *text, which is NULL or from malloc. */
void tsr_append(char **text, const char *format, ...) TSR_PRINTF(2, 3);

#endif
