/* The library's one hook for the checker. */
#ifndef OSHMEM_CORE_DIAGNOSIS_CHECKER_H
#define OSHMEM_CORE_DIAGNOSIS_CHECKER_H

/* For the library's constructor, with main's arguments. Unless the checker is loaded, this starts
 * the program again with it preloaded. */
void tsr_check_preload(char **argv);

#endif
