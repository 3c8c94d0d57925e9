/* Anonymous files that other processes can map, and the address space for them. */
#ifndef OPAL_PROCESS_MAPPING_H
#define OPAL_PROCESS_MAPPING_H

#include <sys/stat.h>
#include <tessera/base.h>

/* The largest file that this process may make. */
size_t tsr_file_limit(void);

/* A sparse file in no folder, or -1 and errno. Its name begins with the prefix. */
#define TSR_FILE_PREFIX "tessera-"
int tsr_file_create(const char *name, size_t size);

/* Copy between memory and such a file. The kernel does it, so a sanitizer does not object to the
 * red zones between a program's variables. False and errno on failure. */
bool tsr_file_write(int fd, const void *data, size_t bytes, size_t offset);
bool tsr_file_read(int fd, void *data, size_t bytes, size_t offset);

/* Likewise unseen by a sanitizer: copies whole pages to memory that holds zeros, and touches it
 * only where the source does not. */
void tsr_copy_unchecked(char *dest, const char *source, size_t size);

/* fstat, but false unless `fd` is still the file that gave `earlier`: a program may close
 * descriptors that it does not know, and the number may be used again. */
bool tsr_file_restat(int fd, const struct stat *earlier, struct stat *now);

/* Maps part of a file, shared, at a multiple of `alignment`. NULL and errno on failure. */
char *tsr_file_map(int fd, size_t offset, size_t size, size_t alignment);

/* Whether this much address space is free. */
bool tsr_address_space_fits(size_t size);

#endif
