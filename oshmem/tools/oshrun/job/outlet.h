/* Writes to one of oshrun's output files from a thread of its own, through a bounded queue. */
#ifndef OSHRUN_OUTLET_H
#define OSHRUN_OUTLET_H

#include <event2/buffer.h>

struct outlet;

struct outlet *outlet_open(int fd);

/* Empties `text` into the queue, and waits while that is full. For one thread only. */
void outlet_send(struct outlet *outlet, struct evbuffer *text);

/* From now on the queue takes so many more bytes. */
void outlet_widen(struct outlet *outlet, size_t bytes);

/* Of the write that failed, or 0. What is sent after that is dropped. */
int outlet_error(const struct outlet *outlet);

/* Waits until everything is written. */
void outlet_finish(struct outlet *outlet);

#endif
