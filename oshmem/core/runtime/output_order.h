/* The PE's side of oshrun's ordered output, for a program whose writes a signal can interrupt. */
#ifndef OSHMEM_CORE_RUNTIME_OUTPUT_ORDER_H
#define OSHMEM_CORE_RUNTIME_OUTPUT_ORDER_H

/* When the library is loaded. */
void tsr_output_order_watch(void);

/* Each time that it has started. */
void tsr_output_order_start(void);

#endif
