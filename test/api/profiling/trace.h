/* The hand-written half of a profiler. The generated half wraps every routine in these calls. */
#ifndef TEST_TRACE_H
#define TEST_TRACE_H

#include <pshmemx.h>
#include <stdio.h>
#include <stdlib.h>

static _Thread_local const char *inside;

/* Prints each call if TRACE is set. A call from within another can only be the library's own. */
static void enter(const char *routine)
{
    if (inside) {
        fprintf(stderr, "%s called %s\n", inside, routine);
        abort();
    }
    inside = routine;
    if (getenv("TRACE"))
        printf("call %s\n", routine);
}

static void leave(void)
{
    inside = NULL;
}

#endif
