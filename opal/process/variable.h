/* Names the executable's global and static variables, from its symbol table. */
#ifndef OPAL_PROCESS_VARIABLE_H
#define OPAL_PROCESS_VARIABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Writes "flags" or "flags+16". Returns false if no symbol covers the address. */
bool tsr_variable_name(const void *address, char *text, size_t room);

/* Calls `visit` for the variable that covers an address, or with NULL for every one, until it
 * returns true. The result is whether it did. */
typedef bool tsr_variable_visitor_t(const char *name, uintptr_t start, size_t bytes,
                                    void *argument);
bool tsr_variable_search(const void *address, tsr_variable_visitor_t *visit, void *argument);

#endif
