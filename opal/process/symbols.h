/* Names code addresses of this process. It needs only the C library, so tools may compile it in. */
#ifndef OPAL_PROCESS_SYMBOLS_H
#define OPAL_PROCESS_SYMBOLS_H

#include <stddef.h>

typedef struct tsr_symbol {
    /* "solve at solver.c:88"; without debug information, "solve (a.out+0x11a8)" or
     * "a.out+0x11a8". */
    char text[256];
} tsr_symbol_t;

/* `returns` are return addresses, as from backtrace or __builtin_return_address: the call before
 * each is named. This runs addr2line for each module, so give many at once. It takes the loader's
 * lock, and so is not for signal handlers. */
void tsr_symbols_name(void *const *returns, size_t count, tsr_symbol_t *names);

/* The same, with the folder of each source file: its end if it is too long, or "" if unknown. */
void tsr_symbols_locate(void *const *returns, size_t count, tsr_symbol_t *names,
                        tsr_symbol_t *folders);

#endif
