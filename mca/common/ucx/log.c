/* Holds back what UCX logs about connections. It calls every peer that leaves an error, and every
 * stranger that knocks. Whether either matters is for the engine to say, and then the last such
 * line is part of its message. UCX_LOG_LEVEL, if set, lets everything through. */
#include "private.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucs/debug/log_def.h>

static atomic_bool running;
static atomic_bool filtering;
static atomic_bool holding_all;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char held[256];

/* UCX pins its own buffers as it comes to need them. If it cannot, no call fails: it logs this, and
 * tries again for ever. */
static void check_pinning(const char *format)
{
    if (!tsr_driver.registers_local || !strstr(format, "Failed to allocate memory pool"))
        return;
    const char *const advice = tsr_net_memlock_advice(0);
    if (*advice)
        tsr_fatal(tsr_driver.where, "UCX cannot pin memory for its buffers.%s", advice);
}

static ucs_log_func_rc_t TSR_PRINTF(6, 0)
    on_log(const char *file, unsigned line, const char *function, ucs_log_level_t level,
           const ucs_log_component_config_t *component, const char *format, va_list arguments)
{
    (void)line;
    (void)function;
    (void)component;
    if (running && !holding_all)
        check_pinning(format);
    if (!filtering || level == UCS_LOG_LEVEL_FATAL || level > UCS_LOG_LEVEL_WARN ||
        !(holding_all || strstr(file, "tcp_") || strstr(file, "sock.c")))
        return UCS_LOG_FUNC_RC_CONTINUE;
    pthread_mutex_lock(&lock);
    if (!holding_all)
        vsnprintf(held, sizeof held, format, arguments);
    pthread_mutex_unlock(&lock);
    return UCS_LOG_FUNC_RC_STOP;
}

/* Handlers form a stack that an MPI library shares, so this one is never taken off. */
void tsr_ucx_log_start(void)
{
    static bool pushed;
    if (!pushed)
        ucs_log_push_handler(on_log);
    pushed = true;
    running = true;
    holding_all = false;
    filtering = !getenv("UCX_LOG_LEVEL");
}

void tsr_ucx_log_stop(void)
{
    running = false;
    filtering = false;
}

void tsr_ucx_log_hold_all(void)
{
    holding_all = true;
}

const char *tsr_ucx_peer_failure(ucs_status_t status)
{
    static _Thread_local char cause[sizeof held + 64];
    pthread_mutex_lock(&lock);
    holding_all = true;
    snprintf(cause, sizeof cause, held[0] ? "%s (%s)" : "%s%s", ucs_status_string(status), held);
    pthread_mutex_unlock(&lock);
    return cause;
}
