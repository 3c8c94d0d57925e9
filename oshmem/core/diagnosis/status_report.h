/* Says what this PE's threads are doing: to oshrun when it asks, or else on standard error. */
#ifndef OSHMEM_CORE_DIAGNOSIS_STATUS_REPORT_H
#define OSHMEM_CORE_DIAGNOSIS_STATUS_REPORT_H

/* From now on, a request for the status does not kill the process. */
void tsr_status_listen(void);

/* Once for the process, before it joins the launcher. */
void tsr_status_start(void);

#endif
