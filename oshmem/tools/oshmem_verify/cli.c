/* Options that oshmem_verify and oshmem_tune have in common. */
#include "cli.h"

#include "opal/mca/mca.h"

#include <errno.h>
#include <shmem.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static _Noreturn void leave(int status)
{
    fflush(stdout);
    shmem_finalize();
    exit(status);
}

void cli_refuse(const char *format, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (shmem_my_pe() == 0)
        fprintf(stderr, "%s: %s\n", program_invocation_short_name, text);
    leave(2);
}

int cli_next(int argc, char **argv, const char *letters, const struct option *options,
             const char *usage)
{
    const int option = getopt_long(argc, argv, letters, options, NULL);
    if (option == ':')
        cli_refuse("%s needs a value. See --help.", argv[optind - 1]);
    if (option == '?' && optopt && strncmp(argv[optind - 1], "--", 2) != 0)
        cli_refuse("unknown option -%c. See --help.", optopt);
    if (option == '?')
        cli_refuse("unknown option %s. See --help; oshrun's options go before the program's name.",
                   argv[optind - 1]);
    if (option != 'h')
        return option;
    if (shmem_my_pe() == 0)
        fputs(usage, stdout);
    leave(0);
}

size_t cli_number(const char *option, const char *text, size_t low, size_t high)
{
    const size_t value = strtoull(text, NULL, 10);
    if (!*text || text[strspn(text, "0123456789")] || value < low || value > high)
        cli_refuse("%s takes a whole number from %zu to %zu, not \"%s\".", option, low, high, text);
    return value;
}

size_t cli_max_bytes(const char *text)
{
    size_t bytes;
    if (!tsr_parse_size(text, &bytes) || bytes < 1024 || bytes > (size_t)1 << 30)
        cli_refuse("--max-bytes takes a size from 1k to 1g, not \"%s\".", text);
    return bytes;
}

unsigned cli_operations(char *text)
{
    unsigned ops = 0;
    for (const char *word; (word = strsep(&text, ","));) {
        tsr_coll_op_t op = 0;
        while (op < TSR_COLL_OPS && strcasecmp(word, tsr_coll_name(op)) != 0)
            op++;
        if (op == TSR_COLL_OPS)
            cli_refuse("\"%s\" is not an operation. Use barrier, broadcast, collect, fcollect, "
                       "alltoall, reduce, scan or exchange.",
                       word);
        ops |= 1U << op;
    }
    return ops;
}

char *cli_buffer(size_t bytes)
{
    char *const buffer = shmem_malloc(bytes);
    if (!buffer)
        cli_refuse("the symmetric heap has no room for %zu bytes. Lower --max-bytes or raise "
                   "SHMEM_SYMMETRIC_SIZE.",
                   bytes);
    return buffer;
}
