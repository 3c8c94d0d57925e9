/* A job runs until the first cause to end it, which gives the status. Then it escalates:
 * time to end by itself, SIGTERM, SIGKILL. It leaves the escalation as soon as no process is left.
 */
#include "oshmem/tools/oshrun/job/job.h"

#include "oshmem/tools/oshrun/job/descendants.h"
#include "oshmem/tools/oshrun/job/guard.h"
#include "oshmem/tools/oshrun/job/output.h"
#include "oshmem/tools/oshrun/job/spawn.h"
#include "oshmem/tools/oshrun/job/status_report.h"
#include "oshmem/tools/oshrun/server/pmi.h"
#include "oshmem/tools/oshrun/server/server.h"

#include <errno.h>
#include <event2/event.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

/* Milliseconds. The longest way down takes 1.5 s. */
enum {
    GRACE_AFTER_SIGNAL = 50,
    GRACE_AFTER_ABORT = 200,
    GRACE_AFTER_EXIT = 1000, /* the others may be about to print and fail in the same way */
    GRACE_FOR_STRAYS = 200,  /* a PE's child, such as a tee, may still be writing */
    TERM_TO_KILL = 500,
    GLOBAL_EXIT_TO_KILL = 1300, /* its callers are running the program's exit handlers */
    REPORT_PATIENCE = 4000,     /* since the last answer */
};

enum cause {
    CAUSE_NONE,
    CAUSE_FINISHED,  /* every PE exited with status 0 */
    CAUSE_EXPLAINED, /* by a message that is already out */
    CAUSE_GLOBAL_EXIT,
    CAUSE_LIBRARY_ERROR,
    CAUSE_ABORT,
    CAUSE_EXIT,
    CAUSE_SIGNAL,
    CAUSE_NO_FINALIZE,
    CAUSE_NO_MPI_FINALIZE,
    CAUSE_NO_INIT,
    CAUSE_NO_MPI_INIT,
    CAUSE_INTERRUPT,
    CAUSE_TIMEOUT,
    CAUSE_SERVER,
};

struct pe {
    pid_t pid;
    pid_t process; /* the one that called shmem_init, which `pid` may have started */
    pid_t reporter;
    int inits; /* how often it has become active */
    bool active;
    bool in_mpi; /* it may be, after shmem_finalize */
    bool aborted;
    bool in_global_exit;
    bool exited;
};

static struct {
    const struct options *options;
    struct pe *pes;
    int started;
    int running;
    int most_inits;
    int early_leaver; /* of the PEs that exited and left the job running, one with the fewest inits;
                         or -1 */
    enum cause cause;
    int culprit;
    int status;
    int late_status; /* of the first PE that failed after shmem_finalize, or 0 */
    bool terminated; /* SIGTERM is out, so deaths are our own doing */
    struct event_base *loop;
    struct event *escalation;
    struct event *deadline;
    struct event *report;
} job = {.early_leaver = -1};

static void set_timer(struct event *timer, long ms)
{
    evtimer_add(timer, (&(struct timeval){ms / 1000, ms % 1000 * 1000}));
}

static void explain(enum cause cause, int pe, int status)
{
    const char *name = spawn_name(pe);
    int number = status - STATUS_SIGNAL;
    switch (cause) {
    case CAUSE_ABORT:
        output_say("PE %d (%s) aborted the job with status %d.", pe, name, status);
        break;
    case CAUSE_EXIT:
        if (!spawn_explain_failure(pe))
            output_say("PE %d (%s) exited with status %d.", pe, name, status);
        break;
    case CAUSE_SIGNAL:
        if (number != SIGPIPE || !output_is_closed()) /* a shell is silent about `| head` too */
            output_say("PE %d (%s) was killed by signal %d (%s).", pe, name, number,
                       strsignal(number));
        break;
    case CAUSE_NO_FINALIZE:
        output_say("PE %d (%s) exited with status 0 before shmem_finalize. To end a job early, "
                   "call shmem_global_exit.",
                   pe, name);
        break;
    case CAUSE_NO_MPI_FINALIZE:
        output_say("PE %d (%s) exited with status 0 before MPI_Finalize.", pe, name);
        break;
    case CAUSE_NO_INIT:
        output_say("PE %d (%s) exited without calling shmem_init%s, where other PEs wait for it.",
                   pe, name, job.pes[pe].inits > 0 ? " again" : "");
        break;
    case CAUSE_NO_MPI_INIT:
        output_say("PE %d (%s) has exited, and other PEs wait for it in MPI_Init.", pe, name);
        break;
    case CAUSE_INTERRUPT:
        output_say("ended the job on signal %d (%s).", number, strsignal(number));
        break;
    case CAUSE_TIMEOUT:
        output_say("the job timed out: it ran longer than --timeout %g (seconds).",
                   job.options->timeout);
        break;
    case CAUSE_SERVER:
        output_say("the PMIx server has died, and the PEs cannot go on without it.");
        break;
    default:
        break;
    }
}

static void blame(enum cause cause, int pe, int status)
{
    job.cause = cause;
    job.culprit = pe;
    job.status = status;
}

static void end_job(enum cause cause, int pe, int status, long grace)
{
    if (job.cause != CAUSE_NONE)
        return;
    blame(cause, pe, status);
    if (job.running > 0)
        output_make_room();
    set_timer(job.escalation, grace);
}

static void signal_pes(int number)
{
    for (int pe = 0; pe < job.started; pe++)
        if (!job.pes[pe].exited)
            kill(job.pes[pe].pid, number);
}

static bool runs_exit_handlers(pid_t pid)
{
    for (int pe = 0; pe < job.started; pe++)
        if (job.pes[pe].pid == pid && job.pes[pe].in_global_exit)
            return true;
    return false;
}

static void on_escalation(evutil_socket_t fd, short what, void *unused)
{
    (void)fd, (void)what, (void)unused;
    if (job.terminated) {
        event_base_loopbreak(job.loop);
        return;
    }
    job.terminated = true;
    bool spare = false;
    for (int pe = 0; pe < job.started; pe++)
        spare |= job.pes[pe].in_global_exit;
    if (!descendants_signal(SIGTERM, runs_exit_handlers))
        signal_pes(SIGTERM);
    set_timer(job.escalation, spare ? GLOBAL_EXIT_TO_KILL : TERM_TO_KILL);
}

static void end_report(void)
{
    evtimer_del(job.report);
    status_report_end();
    if (job.cause == CAUSE_TIMEOUT && !job.terminated)
        set_timer(job.escalation, 0);
}

static void on_report_overdue(evutil_socket_t fd, short what, void *unused)
{
    (void)fd, (void)what, (void)unused;
    end_report();
}

static void continue_report(void)
{
    if (status_report_is_open() && status_report_is_complete())
        end_report();
    else if (status_report_is_open())
        set_timer(job.report, REPORT_PATIENCE);
}

static void begin_report(void)
{
    if (status_report_is_open())
        return;
    status_report_begin(job.started);
    for (int number = 0; number < job.started; number++) {
        const struct pe *pe = &job.pes[number];
        if (pe->exited)
            status_report_enter(number, "exited");
        else if (pe->active)
            status_report_ask(number, pe->process, pe->reporter);
        else
            status_report_enter(number, pe->inits ? "running, after shmem_finalize"
                                                  : "running, has not called shmem_init");
    }
    continue_report();
}

/* The escalation waits for the report. */
static void on_timeout(evutil_socket_t fd, short what, void *unused)
{
    (void)fd, (void)what, (void)unused;
    if (job.cause != CAUSE_NONE)
        return;
    blame(CAUSE_TIMEOUT, 0, STATUS_TIMEOUT);
    output_make_room();
    begin_report();
}

/* shmem_init and MPI_Init are collective: whoever enters one waits for ever for a PE that has left.
 */
static void check_early_leaver(void)
{
    if (job.early_leaver >= 0 && job.pes[job.early_leaver].inits < job.most_inits)
        end_job(CAUSE_NO_INIT, job.early_leaver, 1, GRACE_AFTER_ABORT);
    else if (job.early_leaver >= 0 && pmi_is_waiting())
        end_job(CAUSE_NO_MPI_INIT, job.early_leaver, 1, GRACE_AFTER_ABORT);
}

static void take_notice(const struct notice *notice)
{
    struct pe *pe = &job.pes[notice->pe];
    if (notice->kind == NOTICE_STATUS) {
        status_report_enter(notice->pe, notice->text);
        continue_report();
    } else if (notice->kind == NOTICE_INACTIVE) {
        pe->active = false;
        pe->in_mpi = notice->hybrid;
    } else if (notice->kind == NOTICE_DETACHED) {
        pe->in_mpi = false;
    } else if (notice->kind == NOTICE_ACTIVE) {
        if (!pe->active && ++pe->inits > job.most_inits)
            job.most_inits = pe->inits;
        pe->active = true;
        pe->process = notice->process;
        pe->reporter = notice->reporter;
        check_early_leaver();
    } else {
        pe->aborted = true;
        pe->in_global_exit = notice->kind == NOTICE_GLOBAL_EXIT;
        enum cause cause = notice->kind == NOTICE_GLOBAL_EXIT ? CAUSE_GLOBAL_EXIT
                           : notice->kind == NOTICE_ERROR     ? CAUSE_LIBRARY_ERROR
                                                              : CAUSE_ABORT;
        end_job(cause, notice->pe, notice->status & 0xff, GRACE_AFTER_ABORT);
    }
}

static void take_mpi_abort(int pe, int status)
{
    take_notice(&(struct notice){.kind = NOTICE_ABORT, .pe = pe, .status = status});
}

static void take_notices(void)
{
    for (struct notice notice; server_next_notice(&notice);)
        if (notice.pe >= 0 && notice.pe < job.started)
            take_notice(&notice);
}

static void take_exit(int number, int status)
{
    struct pe *pe = &job.pes[number];
    pe->exited = true;
    pe->in_global_exit = false;
    job.running--;
    status_report_enter(number, "exited");
    continue_report();
    bool killed = WIFSIGNALED(status);
    enum cause cause = killed ? CAUSE_SIGNAL : CAUSE_EXIT;
    int code = killed ? STATUS_SIGNAL + WTERMSIG(status) : WEXITSTATUS(status);
    /* Nobody waits for a PE that has finalized, and the others may be saving their results. */
    bool finalized = pe->inits > 0 && !pe->active && !pe->in_mpi && !pmi_is_active(number);
    if (status != 0 && !finalized) {
        /* Its peers and the server can notice a death, and fail of it, before we hear of it. */
        if ((job.cause == CAUSE_LIBRARY_ERROR || job.cause == CAUSE_SERVER) && !pe->aborted &&
            !job.terminated)
            blame(cause, number, code);
        end_job(cause, number, code, killed ? GRACE_AFTER_SIGNAL : GRACE_AFTER_EXIT);
    } else if (pe->active) {
        end_job(CAUSE_NO_FINALIZE, number, 1, GRACE_AFTER_EXIT);
    } else if (pmi_is_active(number)) {
        end_job(CAUSE_NO_MPI_FINALIZE, number, 1, GRACE_AFTER_EXIT);
    } else {
        if (status != 0 && job.cause == CAUSE_NONE && job.late_status == 0) {
            job.late_status = code;
            explain(cause, number, code);
        }
        if (job.early_leaver < 0 || pe->inits < job.pes[job.early_leaver].inits)
            job.early_leaver = number;
        check_early_leaver();
    }
}

/* Reaps the child `which`, or any for -1. Returns what waitpid does. */
static pid_t reap(pid_t which)
{
    int status;
    pid_t pid = waitpid(which, &status, WNOHANG);
    if (pid <= 0)
        return pid;
    take_notices(); /* what it said before it died comes first */
    if (server_has_failed(pid))
        end_job(CAUSE_SERVER, 0, 1, GRACE_AFTER_ABORT);
    for (int pe = 0; pe < job.started; pe++)
        if (job.pes[pe].pid == pid && !job.pes[pe].exited)
            take_exit(pe, status);
    return pid;
}

static void take_interrupt(int number)
{
    int status = STATUS_SIGNAL + number;
    /* Ctrl-C reaches the PEs directly, so one may have died of it already. */
    if (job.cause == CAUSE_SIGNAL && job.status == status)
        blame(CAUSE_INTERRUPT, 0, status);
    end_job(CAUSE_INTERRUPT, 0, status, GRACE_AFTER_SIGNAL);
    if (guard_is_gone())
        event_base_loopbreak(job.loop);
}

static void on_news(evutil_socket_t fd, short what, void *signal_fd)
{
    (void)fd, (void)what;
    struct signalfd_siginfo info;
    while (read(*(const int *)signal_fd, &info, sizeof info) == (ssize_t)sizeof info) {
        int number = (int)info.ssi_signo;
        if (number == SIGCHLD) /* merged signals name the child that died first */
            reap((pid_t)info.ssi_pid);
        else if (number == SIGUSR1)
            begin_report();
        else if (number == SIGUSR2)
            signal_pes(number);
        else
            take_interrupt(number);
    }
    pid_t reaped;
    while ((reaped = reap(-1)) > 0)
        continue;
    take_notices();
    if (job.running == 0) {
        end_job(CAUSE_FINISHED, 0, 0, GRACE_FOR_STRAYS);
        server_stop();
    }
    if (reaped < 0) /* no child is left */
        event_base_loopbreak(job.loop);
}

static void start_pes(int pes)
{
    while (job.started < pes) {
        pid_t pid = spawn_pe(job.started);
        if (pid < 0)
            break;
        job.pes[job.started++].pid = pid;
        job.running++;
    }
    int error = errno;
    output_start();
    if (job.started < pes) {
        output_say("cannot start PE %d: %s. Start fewer PEs, or see ulimit -u.", job.started,
                   strerror(error));
        end_job(CAUSE_EXPLAINED, 0, 1, 0);
    }
}

static void kill_the_rest(void)
{
    job.terminated = true;
    signal_pes(SIGKILL);
    server_stop();
    descendants_kill();
    server_remove_files();
}

int job_run(const struct options *options)
{
    int pes = options_total_pes(options);
    job.options = options;
    job.pes = must(calloc((size_t)pes, sizeof *job.pes));
    spawn_prepare(options);
    static int signal_fd;
    signal_fd = guard_split();
    const int news[] = {signal_fd, server_start(pes)};

    job.loop = must(event_base_new());
    job.escalation = must(evtimer_new(job.loop, on_escalation, NULL));
    for (size_t i = 0; i < COUNT_OF(news); i++)
        event_add(must(event_new(job.loop, news[i], EV_READ | EV_PERSIST, on_news, &signal_fd)),
                  NULL);
    job.report = must(evtimer_new(job.loop, on_report_overdue, NULL));
    job.deadline = must(evtimer_new(job.loop, on_timeout, NULL));
    if (options->timeout > 0)
        set_timer(job.deadline, (long)(options->timeout * 1000));

    output_prepare(pes, options->reader, &options->output);
    pmi_start(job.loop, pes, take_mpi_abort, check_early_leaver);
    start_pes(pes);
    event_base_dispatch(job.loop);

    kill_the_rest();
    guard_release();
    explain(job.cause, job.culprit, job.status);
    int status = job.late_status ? job.late_status : job.status;
    return !output_finish() && status == 0 ? 1 : status;
}
