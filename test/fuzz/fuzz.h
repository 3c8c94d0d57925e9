/* What the fuzz targets share. The parsers are compiled with fopen, fclose and _exit renamed to
 * functions of fuzz.c, so that refusing an input ends the attempt and not the process. */
#ifndef TEST_FUZZ_FUZZ_H
#define TEST_FUZZ_FUZZ_H

#include <stdbool.h>
#include <stdio.h>

/* Each target defines this. The input is the file `path`; `text` is its start, up to any 0 byte. */
void fuzz_target(const char *path, const char *text);

/* Returns false if the parser refused the input. */
bool fuzz_accepts(void (*parse)(const char *), const char *argument);

FILE *fuzz_fopen(const char *path, const char *mode);
int fuzz_fclose(FILE *file);
_Noreturn void fuzz_exit(int status);

#endif
