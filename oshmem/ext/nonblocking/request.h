/* Puts and gets with a handle, and waiting for any handle. For the generated routines. */
#ifndef OSHMEM_EXT_NONBLOCKING_REQUEST_H
#define OSHMEM_EXT_NONBLOCKING_REQUEST_H

#include <stddef.h>

/* `request` may be NULL. */
void tsr_api_put_nb(const char *routine, void *dest, const void *source, size_t count, size_t width,
                    int pe, void **request);
void tsr_api_get_nb(const char *routine, void *dest, const void *source, size_t count, size_t width,
                    int pe, void **request);

void tsr_api_wait_req(const char *routine, void *handle);
void tsr_api_test_req(const char *routine, void *handle, int *done);

#endif
