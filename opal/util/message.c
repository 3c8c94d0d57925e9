/* Messages to the user, and allocation that cannot fail. */
#include "opal/util/message.h"

#include "opal/util/binding.h"
#include "opal/util/clock.h"
#include "opal/util/dying.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MEMORY_REMEDY "Raise `ulimit -v` or `ulimit -d`, or run fewer PEs on this node."

_Thread_local const tsr_binding_t *tsr_binding;

static int own_pe = -1;
static void (*before_error)(void);
static void (*end_job)(void);

void tsr_message_setup(int pe, void (*before)(void), void (*after)(void))
{
    own_pe = pe;
    before_error = before;
    end_job = after;
}

/* One write, so that the lines of threads and of PEs stay whole. No allocation: it may have run
 * out. */
static void TSR_PRINTF(2, 0) print(const char *where, const char *format, va_list arguments)
{
    static const char indent[] = "         ";
    char text[3072];
    char line[4096];
    vsnprintf(text, sizeof text, format, arguments);

    const char *const rank = getenv(getenv("PMIX_RANK") ? "PMIX_RANK" : "PMI_RANK");
    const long pe = own_pe < 0 && rank ? strtol(rank, NULL, 10) : own_pe;
    size_t length = (size_t)(pe < 0 ? snprintf(line, sizeof line, "tessera: ")
                                    : snprintf(line, sizeof line, "tessera: PE %ld: ", pe));
    if (where)
        length += (size_t)snprintf(line + length, sizeof line - length,
                                   "%.200s: ", tsr_program_routine(where));
    for (const char *c = text; *c && length + sizeof indent + 1 < sizeof line; c++) {
        line[length++] = *c;
        if (*c == '\n') {
            memcpy(line + length, indent, sizeof indent - 1);
            length += sizeof indent - 1;
        }
    }
    line[length++] = '\n';
    while (write(STDERR_FILENO, line, length) < 0 && errno == EINTR)
        continue;
}

/* The GNU C library exports its list of streams, though no header declares it. */
void lock_streams(void) __asm__("_IO_list_lock");
void unlock_streams(void) __asm__("_IO_list_unlock");
FILE *newest_stream(void) __asm__("_IO_iter_begin");
FILE *older_stream(FILE *stream) __asm__("_IO_iter_next");

static void flush_if_free(FILE *stream)
{
    if (__fpending(stream) > 0 && ftrylockfile(stream) == 0) {
        fflush(stream);
        funlockfile(stream);
    }
}

void tsr_flush_streams(void)
{
    flush_if_free(stdout);
    lock_streams();
    for (FILE *stream = newest_stream(); stream; stream = older_stream(stream))
        flush_if_free(stream);
    for (FILE *stream = newest_stream(); stream; stream = older_stream(stream))
        if (__fpending(stream) > 0)
            fflush(stream);
    unlock_streams();
}

void tsr_note(const char *where, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print(where, format, arguments);
    va_end(arguments);
}

void tsr_fatal(const char *where, const char *format, ...)
{
    va_list arguments;
    if (before_error)
        before_error();
    fflush(stdout);
    va_start(arguments, format);
    print(where, format, arguments);
    va_end(arguments);
    if (tsr_tool_dying)
        tsr_tool_dying(false);
    if (end_job)
        end_job();
    tsr_flush_streams();
    _exit(1);
}

void *tsr_calloc(size_t count, size_t size)
{
    void *const memory = count && size ? calloc(count, size) : calloc(1, 1);
    if (!memory)
        tsr_fatal(NULL, "out of memory for %zu items of %zu bytes.\n" MEMORY_REMEDY, count, size);
    return memory;
}

void *tsr_malloc(size_t bytes)
{
    void *const memory = malloc(tsr_max(bytes, 1));
    if (!memory)
        tsr_fatal(NULL, "out of memory for %zu bytes.\n" MEMORY_REMEDY, bytes);
    return memory;
}

uint64_t tsr_now(void)
{
    return tsr_clock_read(CLOCK_MONOTONIC);
}
