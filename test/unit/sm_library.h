/* A stand-in for the library, on which scoll/sm runs with all its members in one process. */
#ifndef TEST_UNIT_SM_LIBRARY_H
#define TEST_UNIT_SM_LIBRARY_H

#include <tessera/scoll.h>

enum {
    MEMBERS_MOST = 256,
    BUFFER_BYTES = 1 << 20
};

/* One PE's symmetric memory. The buffers count as static data. */
typedef struct memory {
    char work[BUFFER_BYTES];
    uint32_t dest[BUFFER_BYTES / sizeof(uint32_t)];
    uint32_t source[BUFFER_BYTES / sizeof(uint32_t)];
} memory_t;

typedef struct member {
    tsr_job_t job;
    tsr_group_t group;
    void *module;
    size_t work_used;
    const void *offered;
} member_t;

extern memory_t *memories;             /* by PE */
extern member_t members[MEMBERS_MOST]; /* by rank */

/* Zeros that take memory only where they are touched. */
void *fresh_pages(size_t bytes);

/* Gives every parameter its default, and then applies the arguments, each NAME=NUMBER. Besides
 * scoll/sm's there are `unmapped`, for static data, and `scatter`, the PEs from a rank to the next.
 */
void library_configure(int count, char **arguments);

/* Makes members and their memory. Each then calls tsr_component's `enable`. */
void library_start(int size);
void library_stop(void);

/* Runs a call as the chain would. */
bool library_run(const tsr_coll_t *call);

/* The program's: the calling member, and a barrier that is not scoll/sm's. */
member_t *self(void);
void meet(void);

#endif
