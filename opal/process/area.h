/* Areas: the memory that the program takes for its own, but that lies in a file for the node's
 * other PEs. They are its globals and the symmetric heap. Fork, madvise, mlockall and core dumps
 * treat a shared file differently from private memory, and the modules beside this one make up for
 * that. */
#ifndef OPAL_PROCESS_AREA_H
#define OPAL_PROCESS_AREA_H

#include "opal/process/maps.h"

#include <stdatomic.h>
#include <sys/stat.h>

typedef struct tsr_area {
    char *_Atomic base;
    atomic_size_t size; /* 0 in a free slot. Its store publishes the other members */
    atomic_size_t used; /* the rest is only reserved */
    bool is_heap;
    int fd;
    size_t offset;
    struct stat identity;
    const char *initial; /* the first `loaded` bytes, as the program's file has them */
    size_t loaded;
} tsr_area_t;

enum {
    TSR_AREAS_MAX = 32
};

/* Slots change only under tsr_pages_hold. */
extern tsr_area_t tsr_areas[TSR_AREAS_MAX];

/* Takes all but `identity` from the model. Sizes are in whole pages. */
tsr_area_t *tsr_area_add(const tsr_area_t *model);
void tsr_area_remove(tsr_area_t *area);

/* The area that holds an address, or NULL. */
tsr_area_t *tsr_area_at(const void *address);

/* The area's file, or -1 if the program has closed it. */
int tsr_area_file(const tsr_area_t *area);

/* Visits the parts of a range that the program has not unmapped or mapped anew. */
void tsr_area_each_part(char *base, size_t size, tsr_mapping_visit_t *visit, void *argument);

/* Moves *start past the holes of [*start, end), and returns how many bytes from there may hold
 * data: 0 at the end. Call it under tsr_pages_hold. */
size_t tsr_area_next_data(const tsr_area_t *area, char **start, const char *end);

/* memcpy within an area. It leaves untouched what neither side has touched. */
void tsr_area_copy(const tsr_area_t *area, char *dest, char *source, size_t size);

/* For a process that is about to dump core, which would fill every hole. */
void tsr_areas_omit_holes(void);

#endif
