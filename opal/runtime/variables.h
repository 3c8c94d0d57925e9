/* What the launcher has put in the environment. A program may clear that at any time, so this is
 * the environment as it was when the library was loaded. */
#ifndef OPAL_RUNTIME_VARIABLES_H
#define OPAL_RUNTIME_VARIABLES_H

#include <stdbool.h>

/* Like getenv. The first call must come before the program runs. */
const char *tsr_launch_variable(const char *name);

/* The same for a launcher without PMIx. NULL if its place belongs to a process that started this.
 */
const char *tsr_launch_pmi_variable(const char *name);

/* Whether a PE, or a process of oshrun's, has started the launcher that offers PMI. */
bool tsr_launch_pmi_is_nested(void);

/* Around start-up, in which PMIx and the networks read their own variables. If the program has
 * removed the launcher's, all that it has removed are there meanwhile. Tessera's own stay,
 * for its tools. */
void tsr_launch_variables_lend(void);
void tsr_launch_variables_take_back(void);

/* While this PE's place in the job is taken, a program that it starts is a job of one. */
void tsr_launch_variables_claim(bool taken);

#endif
