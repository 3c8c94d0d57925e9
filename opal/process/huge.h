/* Gives huge pages to the parts of a shared file that the program fills. It changes no value, and
 * does nothing where the kernel refuses. One thread at a time may call. */
#ifndef OPAL_PROCESS_HUGE_H
#define OPAL_PROCESS_HUGE_H

#include <tessera/base.h>

typedef struct tsr_huge_area tsr_huge_area_t;

/* Pages ahead of a sweep save faults. Replacing filled ones takes a copy and gains only on the TLB,
 * so AUTO does that only where the kernel gives a plain process huge pages too. */
enum {
    TSR_HUGE_AUTO,
    TSR_HUGE_NONE,
    TSR_HUGE_ALL
};

/* A shared mapping of `fd` from `offset`, which agrees with `base` within a huge page. NULL if it
 * is too small to gain; the functions below accept that. */
tsr_huge_area_t *tsr_huge_add(char *base, size_t size, int fd, size_t offset, int policy);

/* The program may be about to touch anything below `end`. */
void tsr_huge_expect(tsr_huge_area_t *area, const char *end);

/* These bytes have gone back to the system. */
void tsr_huge_emptied(tsr_huge_area_t *area, const char *start, size_t size);

/* Forgets every area. Call before one is unmapped. */
void tsr_huge_stop(void);

#endif
