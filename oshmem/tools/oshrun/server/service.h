/* The life of the process that holds the PMIx server. Only server.c starts it. */
#ifndef OSHRUN_SERVICE_H
#define OSHRUN_SERVICE_H

/* Writes each PE's variables to `control`, each ending with a zero byte and each PE's with one
 * more. Then serves, with notices to `notice_fd`, until the other end of `control` shuts down. */
_Noreturn void service_run(int pes, const char *scratch, int control, int notice_fd);

#endif
