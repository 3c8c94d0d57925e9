/* Messages and files, for the profiler and the tools that share its code. */
#ifndef PROFILE_OUTPUT_H
#define PROFILE_OUTPUT_H

#include "opal/util/format.h"

#include <stdio.h>
#include <stdlib.h>

void tsr_complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The file appears whole or not at all. A failure is reported. */
bool tsr_write_file(const char *folder, const char *name, void (*fill)(FILE *, const void *),
                    const void *data);

/* In merge.c: writes the profile's files and summary from parts that follow each other. */
bool tsr_profile_write(const char *folder, void *parts, size_t size);

#endif
