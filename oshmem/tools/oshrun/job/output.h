/* Carries the PEs' output to oshrun's own, in whole lines and in the order of writing. */
#ifndef OSHRUN_OUTPUT_H
#define OSHRUN_OUTPUT_H

#include <stdbool.h>

struct output_policy {
    bool tag, timestamp; /* before each line */
    bool merge;          /* stderr goes where stdout does */
    bool unordered;      /* a PE never waits for its turn */
    const char *folder;  /* has a file for each of the PEs' streams, unless NULL */
    bool only_files;
};

/* `reader` is the PE that has standard input. */
void output_prepare(int pes, int reader, const struct output_policy *chosen);

/* Makes a PE's pipes. The caller closes the two ends that it gets, for stdout and stderr. */
void output_connect(int pe, int ends[2]);

/* Call it once the PEs are connected. */
void output_start(void);

/* Prints a line of oshrun's own between the PEs' lines, without waiting for the reader. */
void output_say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Lets PEs that have little time left finish writing although the reader is slow. */
void output_make_room(void);

/* Whether a write has failed, after which PEs that write get SIGPIPE. */
bool output_is_closed(void);

/* Delivers what has been written so far. Returns false, with a message, if output was lost for
 * another reason than that its reader left. */
bool output_finish(void);

#endif
