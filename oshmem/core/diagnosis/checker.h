/* What the library does for the checker and the hostile network. It is no part of the SDK. */
#ifndef OSHMEM_CORE_DIAGNOSIS_CHECKER_H
#define OSHMEM_CORE_DIAGNOSIS_CHECKER_H

#include <tessera/base.h>

/* For the library's constructor, with main's arguments. Unless the tools that are asked for are
 * loaded, this starts the program again with them preloaded. */
void tsr_check_preload(char **argv);

typedef struct tsr_check_options {
    bool races;
    const char *suppress;
    int seed;
} tsr_check_options_t;

TSR_EXPORT tsr_check_options_t tsr_check_options(void);
/* From now on messages are handled while the program computes. */
TSR_EXPORT void tsr_check_serve(void);
/* The PE whose active message the calling thread is handling, or -1. In oshmem/ext/am. */
TSR_EXPORT int tsr_check_sender(void);

#endif
