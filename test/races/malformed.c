/* PE 0 sends PE 1's race detector a request with the fault that the argument names. */
#include "oshmem/tools/check/races/request.h"

int main(int argc, char **argv)
{
    const char *const fault = argc > 1 ? argv[1] : "";
    shmem_init();
    request_t request = {.subject = ACCESS,
                         .extent = tsr_span(tsr_symm_make(TSR_SEGMENT_HEAP, 0), 8)};
    tsr_act_t act = {.time = 1, .target = 1};
    tsr_am_t message = {TSR_CHK_RACE, false, &request, sizeof request, &act, sizeof act};
    if (strcmp(fault, "header") == 0)
        message.header_bytes--;
    if (strcmp(fault, "subject") == 0)
        request.subject = 99;
    if (strcmp(fault, "payload") == 0 || strcmp(fault, "clock") == 0)
        message.payload_bytes = 8;
    if (strcmp(fault, "clock") == 0)
        request.subject = CLOCK_BEGINS;
    if (strcmp(fault, "offset") == 0)
        request.extent.start += tsr_segment(TSR_SEGMENT_HEAP)->size - 4;
    if (strcmp(fault, "count") == 0)
        request.extent.count = SIZE_MAX / 8 + 2;
    if (strcmp(fault, "thread") == 0)
        act.thread = TSR_RACE_THREADS;
    if (strcmp(fault, "sender") == 0)
        act.pe = 1;
    shmem_barrier_all();
    if (shmem_my_pe() == 0)
        tsr_am_send(tsr_default_ctx(), 1, &message);
    shmem_finalize();
}
