/* Reads the text files that users write: parameters, rules. */
#ifndef OPAL_MCA_LINES_H
#define OPAL_MCA_LINES_H

#include <tessera/base.h>

/* Calls `line` with each line that has text left once its comment (from a '#' that starts a word)
 * and outer spaces are gone. The text may be changed and lasts until `line` returns; the first
 * line's number is 1. Any line ending and a UTF-8 byte order mark are accepted.
 *
 * A file that is unreadable, is not text or has a line of over 4,095 bytes is fatal. `what` names
 * the kind of file in those messages: "rules file". */
void tsr_lines_read(const char *path, const char *what,
                    void (*line)(char *text, const char *path, int number, void *arg), void *arg);

/* Cuts the spaces from the end of `text`, and returns it without those at its start. */
char *tsr_trim(char *text);

#endif
