/* Two OpenSHMEM libraries in one process would each serve some of the program's calls. */
#ifndef OSHMEM_CORE_DIAGNOSIS_OTHER_LIBRARY_H
#define OSHMEM_CORE_DIAGNOSIS_OTHER_LIBRARY_H

/* Ends the process if another one is loaded. The library's constructor may call it. */
void tsr_refuse_other_library(void);

#endif
