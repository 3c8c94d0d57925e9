/* What the PMI-1 client and its relay know of each other. Requests and answers are lines. */
#ifndef OPAL_RUNTIME_PMI1_H
#define OPAL_RUNTIME_PMI1_H

#include <stdbool.h>

/* Without its newline, for free(). NULL at the end. It reads nothing beyond the line. */
char *tsr_pmi1_read(int fd);
bool tsr_pmi1_write(int fd, const char *line);

/* The value of "name=value" in a line, for free(), or NULL. */
char *tsr_pmi1_field(const char *line, const char *name);
bool tsr_pmi1_is(const char *line, const char *command);

/* To the launcher, from any thread. The answer is for free(), and NULL once the link is closed. */
void tsr_pmi1_tell(const char *request);
char *tsr_pmi1_ask(const char *request);

/* The MPI library no longer needs the link. */
void tsr_pmi1_release(void);

/* Puts a socket of the relay's in the place of `fd`. */
void tsr_pmi1_relay(int fd);

#endif
