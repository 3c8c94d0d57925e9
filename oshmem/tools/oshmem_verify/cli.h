/* Command lines of programs that every PE runs. oshmem_tune shares this. All PEs read the same
 * words and so stop together; PE 0 does the talking. Call these after shmem_init. */
#ifndef OSHMEM_VERIFY_CLI_H
#define OSHMEM_VERIFY_CLI_H

#include <tessera/scoll.h>

#include <getopt.h>

#define CLI_ALL_OPS ((1U << TSR_COLL_OPS) - 1)

/* Ends every PE with status 2. */
_Noreturn void cli_refuse(const char *format, ...) TSR_PRINTF(1, 2);

/* getopt_long that deals with 'h' and with mistakes itself. `letters` starts with a colon. */
int cli_next(int argc, char **argv, const char *letters, const struct option *options,
             const char *usage);

size_t cli_number(const char *option, const char *text, size_t low, size_t high);
size_t cli_max_bytes(const char *text);

/* A list of operations with commas, as a bit for each. */
unsigned cli_operations(char *text);

/* Symmetric memory for a buffer whose size follows from --max-bytes. */
char *cli_buffer(size_t bytes);

#endif
