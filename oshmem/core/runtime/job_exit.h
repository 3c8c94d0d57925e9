/* Ends the job from one PE, with that PE's status and every PE's buffered output. */
#ifndef OSHMEM_CORE_RUNTIME_JOB_EXIT_H
#define OSHMEM_CORE_RUNTIME_JOB_EXIT_H

typedef enum tsr_exit_cause {
    TSR_EXIT_GLOBAL,  /* shmem_global_exit */
    TSR_EXIT_ERROR,   /* tsr_fatal */
    TSR_EXIT_FAILURE, /* the process exits with a status other than 0, and has not finalized */
} tsr_exit_cause_t;

/* Before the transports open; once they are attached; and when every PE has finalized. */
void tsr_job_exit_register(void);
void tsr_job_exit_start(void);
void tsr_job_exit_stop(void);

/* Sees to the other PEs. Any thread may call it at any time, whatever locks it holds. It does not
 * return if another thread is ending this PE. */
void tsr_job_exit_begin(tsr_exit_cause_t cause, int status);

/* After that, when the process has run what it had to run. The job may be killed at once. */
void tsr_job_exit_finish(void);

/* Does not return if another thread is ending this PE. Peers vanish then, which is no news. */
void tsr_job_exit_yield(void);

#endif
