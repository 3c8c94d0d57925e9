/* Where the rules go: a file, or standard output for "-". Both return NULL, or what went wrong. */
#ifndef OSHMEM_TUNE_OUTPUT_H
#define OSHMEM_TUNE_OUTPUT_H

/* Whether output_save can be expected to work. Leaves nothing behind. */
const char *output_check(const char *path);

/* The file appears whole or not at all. One that is there stays, as PATH.1 or the next number. */
const char *output_save(const char *path, const char *text);

#endif
