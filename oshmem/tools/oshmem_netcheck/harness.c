#include "harness.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static const char *check_name, *check_cause;
static char host[128], step_name[256], time_out_message[1024];
static unsigned time_limit;
static atomic_bool failed;

/* The PE may be anywhere in the library, so it just leaves, and the launcher ends the others. */
static void time_out(int signal_number)
{
    (void)signal_number;
    const ssize_t written = write(STDERR_FILENO, time_out_message, strlen(time_out_message));
    (void)written;
    _exit(1);
}

void harness_start(unsigned seconds)
{
    time_limit = seconds;
    require(gethostname(host, sizeof host - 1) == 0, "gethostname");
    require(sigaction(SIGALRM, &(struct sigaction){.sa_handler = time_out}, NULL) == 0,
            "sigaction");
}

void harness_stop(void)
{
    alarm(0);
}

void harness_begin(const char *name, const char *likely_cause)
{
    check_name = name;
    check_cause = likely_cause;
    failed = false;
    step("starting");
}

bool harness_end(void)
{
    step("waiting for the other PEs");
    return failed;
}

void step(const char *format, ...)
{
    alarm(0);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(step_name, sizeof step_name, format, arguments);
    va_end(arguments);
    snprintf(
        time_out_message, sizeof time_out_message,
        "oshmem_netcheck: %s: FAILED on PE %d (%s): %s: not done after %u s. It sends to PE %d "
        "and receives from PE %d.\n    Likely cause: %s; or a --timeout too short.\n",
        check_name, ring.me, host, step_name, time_limit, ring.to, ring.from, check_cause);
    alarm(time_limit);
}

void fault(const char *format, ...)
{
    if (atomic_exchange(&failed, true))
        return;
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "oshmem_netcheck: %s: FAILED on PE %d (%s): %s: %s.\n", check_name, ring.me,
            host, step_name, text);
}

void require(bool worked, const char *call)
{
    if (worked)
        return;
    fprintf(stderr, "oshmem_netcheck: PE %d (%s): %s: %s failed: %s.\n", ring.me, host, step_name,
            call, strerror(errno));
    shmem_global_exit(1);
}

uint64_t new_serial(void)
{
    static uint64_t last;
    return ++last;
}

/* No byte is 0, which is what memory holds when nothing has arrived. */
uint64_t datum(uint64_t serial, int pe, size_t index)
{
    uint64_t value = serial * 0xbf58476d1ce4e5b9 + (uint64_t)pe * 0x94d049bb133111eb + index;
    value *= 0x9e3779b97f4a7c15;
    return (value ^ value >> 29) | 0x0101010101010101;
}

void fill(void *buffer, size_t bytes, uint64_t serial, int pe)
{
    const size_t words = bytes / 8;
    for (size_t i = 0; i < words; i++)
        memcpy((char *)buffer + 8 * i, &(uint64_t){datum(serial, pe, i)}, 8);
    memcpy((char *)buffer + 8 * words, &(uint64_t){datum(serial, pe, words)}, bytes % 8);
}

typedef struct difference {
    size_t offset;
    uint64_t found, expected;
} difference_t;

/* Reads each word once, from the end: late data is likeliest there, and must not be waited for. */
static bool differs(const void *buffer, size_t bytes, uint64_t serial, int pe, difference_t *where)
{
    size_t i = bytes / 8;
    uint64_t found = 0, expected = 0;
    memcpy(&found, (const char *)buffer + 8 * i, bytes % 8);
    memcpy(&expected, &(uint64_t){datum(serial, pe, i)}, bytes % 8);
    while (found == expected && i > 0) {
        i--;
        memcpy(&found, (const char *)buffer + 8 * i, 8);
        expected = datum(serial, pe, i);
    }
    *where = (difference_t){8 * i, found, expected};
    return found != expected;
}

bool holds(const void *buffer, size_t bytes, uint64_t serial, int pe)
{
    return !differs(buffer, bytes, serial, pe, &(difference_t){0});
}

static void wrong_data(const char *what, size_t bytes, int pe, difference_t where)
{
    fault("%s of %zu bytes, with PE %d: offset %zu holds 0x%" PRIx64 ", not 0x%" PRIx64, what,
          bytes, pe, where.offset, where.found, where.expected);
}

void expect_data(const char *what, const void *buffer, size_t bytes, uint64_t serial, int pe)
{
    difference_t where;
    if (differs(buffer, bytes, serial, pe, &where))
        wrong_data(what, bytes, pe, where);
}

void expect_same(const char *what, const void *buffer, const void *expected, size_t bytes, int pe)
{
    if (memcmp(buffer, expected, bytes) == 0)
        return;
    const unsigned char *const found = buffer, *const right = expected;
    size_t i = 0;
    while (i < bytes - 1 && found[i] == right[i])
        i++;
    wrong_data(what, bytes, pe, (difference_t){i, found[i], right[i]});
}

void expect_value(const char *what, uint64_t value, uint64_t expected, int pe)
{
    if (value != expected)
        fault("%s, with PE %d: 0x%" PRIx64 ", not 0x%" PRIx64, what, pe, value, expected);
}

void *require_block(void *block, size_t bytes)
{
    if (!block)
        cli_refuse("%s: the symmetric heap has no room for %zu bytes. Unset or raise "
                   "SHMEM_SYMMETRIC_SIZE, or name other checks.",
                   check_name, bytes);
    return block;
}

void *symmetric(size_t bytes)
{
    return require_block(shmem_malloc(bytes), bytes);
}

void *allocate(size_t bytes)
{
    void *const buffer = malloc(bytes);
    require(buffer != NULL, "malloc");
    return buffer;
}

void *static_area(void)
{
    static _Alignas(64) char area[AREA_BYTES];
    return area;
}

void on_heap_and_statics(void (*check)(void *area, const char *memory))
{
    void *const block = symmetric(AREA_BYTES);
    check(block, "the heap");
    shmem_free(block);
    check(static_area(), "static data");
}

long status_kib(const char *name)
{
    FILE *const file = fopen("/proc/self/status", "r");
    require(file != NULL, "opening /proc/self/status");
    const size_t length = strlen(name);
    long kib = -1;
    for (char line[256]; kib < 0 && fgets(line, sizeof line, file);)
        if (strncmp(line, name, length) == 0 && line[length] == ':')
            kib = strtol(line + length + 1, NULL, 10);
    fclose(file);
    errno = ENOENT;
    require(kib >= 0, "finding a figure in /proc/self/status");
    return kib;
}

double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
