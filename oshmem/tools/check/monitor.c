/* The checker's thread. Handlers may neither send nor wait, and the program's threads may be
 * blocked or computing, so what must be answered or reported is done here. */
#include "oshmem/tools/check/private.h"

#include <semaphore.h>
#include <time.h>

static const uint64_t tick = 40 * TSR_MILLISECOND;

static sem_t bell;
static pthread_t thread;
static atomic_bool wanted;

__attribute__((constructor)) static void make_bell(void)
{
    sem_init(&bell, 0, 0);
}

/* Before the library starts, so that no peer can be earlier. */
void tsr_chk_listen(void)
{
    tsr_am_register_request(TSR_CHK_ARRIVAL, "check arrival", tsr_chk_on_arrival);
    tsr_am_register_request(TSR_CHK_RELEASE, "check release", tsr_chk_on_release);
    tsr_am_register_request(TSR_CHK_PROBE, "check probe", tsr_chk_on_probe);
    tsr_am_register_request(TSR_CHK_STATUS, "check status", tsr_chk_on_status);
    tsr_am_register_request(TSR_CHK_QUESTION, "check question", tsr_chk_on_question);
    tsr_am_register_request(TSR_CHK_NAME, "check name", tsr_chk_on_name);
    tsr_am_register_request(TSR_CHK_RACE, "check race", tsr_race_on_request);
    tsr_am_register_reply(TSR_CHK_RACE_REPLY, "check race reply", tsr_race_on_reply);
}

/* On a network, finalize must wait for the message. In shared memory it is there at once, and a
 * request would wait for the peer to look. */
void tsr_chk_send(int pe, unsigned handler, const void *data, size_t bytes)
{
    const tsr_am_t message = {.handler = handler, .payload = data, .payload_bytes = bytes};
    if (tsr_segment(TSR_SEGMENT_HEAP)->mapped[pe])
        tsr_am_send(tsr_default_ctx(), pe, &message);
    else
        tsr_am_request(tsr_default_ctx(), pe, &message);
}

void tsr_chk_monitor_wake(void)
{
    sem_post(&bell);
}

void tsr_chk_monitor_pause(void)
{
    const uint64_t second = 1000 * TSR_MILLISECOND;
    const uint64_t end = tsr_now() + tick;
    sem_clockwait(&bell, CLOCK_MONOTONIC,
                  &(struct timespec){(time_t)(end / second), (long)(end % second)});
    tsr_wait_step(&(tsr_wait_t){0});
    tsr_chk_answer_names();
}

static void *run(void *unused)
{
    for (bool last = false; !last;) {
        last = !wanted;
        if (last)
            tsr_chk_monitor_wake();
        tsr_chk_monitor_pause();
        tsr_race_review();
        tsr_chk_review_meetings();
        if (wanted)
            tsr_chk_seek_deadlock();
    }
    return unused;
}

void tsr_chk_monitor_start(void)
{
    wanted = true;
    thread = tsr_thread_start("tessera-check", run, NULL);
}

void tsr_chk_monitor_stop(void)
{
    wanted = false;
    tsr_chk_monitor_wake();
    pthread_join(thread, NULL);
}
