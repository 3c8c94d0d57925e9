/* The system's clocks, in nanoseconds. */
#ifndef OPAL_UTIL_CLOCK_H
#define OPAL_UTIL_CLOCK_H

#include <stdint.h>
#include <time.h>

#define TSR_NS_PER_SECOND UINT64_C(1000000000)

static inline uint64_t tsr_clock_read(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * TSR_NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

static inline struct timespec tsr_timespec(uint64_t time)
{
    return (struct timespec){(time_t)(time / TSR_NS_PER_SECOND), (long)(time % TSR_NS_PER_SECOND)};
}

#endif
