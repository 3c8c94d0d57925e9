/* Turns a program into a running PE: its file, environment, descriptors, limits and binding. */
#ifndef OSHRUN_SPAWN_H
#define OSHRUN_SPAWN_H

#include "oshmem/tools/oshrun/cmdline/options.h"

#include <sys/types.h>

/* Finds the programs, and ends oshrun if they cannot run or the limits are too low for them. */
void spawn_prepare(const struct options *options);

/* Returns -1, with errno, if there can be no more processes. */
pid_t spawn_pe(int pe);

/* Becomes the program, on all the processors of binding_topology. */
_Noreturn void spawn_in_place(const struct program *program);

/* For a PE that has exited: says so if it never got to run its program. */
bool spawn_explain_failure(int pe);

/* The program's name as the user gave it. */
const char *spawn_name(int pe);

#endif
