/* Names the executable's global and static variables, from its symbol table. */
#ifndef OPAL_PROCESS_VARIABLE_H
#define OPAL_PROCESS_VARIABLE_H

#include <stdbool.h>
#include <stddef.h>

/* Writes "flags" or "flags+16". Returns false if no symbol covers the address. */
bool tsr_variable_name(const void *address, char *text, size_t room);

#endif
