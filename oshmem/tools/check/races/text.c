/* The words of a race's report. */
#include "oshmem/tools/check/races/private.h"

enum {
    LINE = 640
};

static const char *routine_of(const tsr_act_t *act)
{
    if (!(act->flags & TSR_BY_CPU))
        return tsr_chk_routines[act->routine];
    if (act->flags & TSR_ATOMIC)
        return act->flags & TSR_COMPUTES ? "an atomic update" : "an atomic store";
    return act->flags & TSR_WRITES ? "a store" : "a load";
}

static void describe(char line[LINE], const tsr_act_t *act, bool threads, const tsr_symbol_t *name)
{
    char thread[32] = "";
    if (threads)
        snprintf(thread, sizeof thread, ", thread %u", act->thread);
    snprintf(line, LINE, "PE %d%s: %s %s it%s, in %s", act->pe, thread, routine_of(act),
             act->flags & TSR_WRITES ? "writes" : "reads",
             (act->flags & (TSR_ATOMIC | TSR_BY_CPU)) == TSR_ATOMIC ? " atomically" : "",
             name->text);
}

/* For a first access that was called in time, but may not have ended. */
static void advise_completion(char line[LINE], const tsr_finding_t *finding)
{
    const tsr_act_t *const a = &finding->acts[0];
    const tsr_act_t *const b = &finding->acts[1];
    const char *const ctx = a->context == TSR_DEFAULT_SLOT ? "" : "ctx_";
    const char *const where = *ctx ? " on its context" : "";
    const bool fenced = (a->flags & (TSR_FENCED | TSR_BUFFER)) == TSR_FENCED;
    const bool follows = (b->flags & (TSR_FENCED | TSR_BUFFER | TSR_BY_CPU)) == TSR_FENCED &&
                         b->flags & (TSR_WRITES | TSR_ATOMIC) && a->context == b->context;
    if (a->context == TSR_REQUEST_SLOT)
        snprintf(line, LINE, "PE %d must call shmemx_wait_req after %s.", a->pe, routine_of(a));
    else if (a->pe == b->pe)
        snprintf(line, LINE, "The first may still be under way. Call shmem_%s%s%s between them.",
                 ctx, fenced && follows ? "fence" : "quiet", where);
    else if (fenced)
        snprintf(line, LINE,
                 "The first may still be under way. PE %d must call shmem_%sfence%s between it "
                 "and a flag to PE %d,\nor shmem_%squiet before any other synchronisation: "
                 "shmem_sync and signals complete no other put.",
                 a->pe, ctx, where, a->target, ctx);
    else
        snprintf(line, LINE,
                 "The first may still be under way. PE %d must call shmem_%squiet%s before it "
                 "synchronises.",
                 a->pe, ctx, where);
}

static void advise(char line[LINE], const tsr_finding_t *finding)
{
    const tsr_act_t *const a = &finding->acts[0];
    const tsr_act_t *const b = &finding->acts[1];
    const bool atomics = a->flags & b->flags & TSR_ATOMIC;
    if (atomics && (a->flags | b->flags) & TSR_BY_CPU)
        snprintf(
            line, LINE,
            "The processor's atomics do not exclude OpenSHMEM's. Use a shmem_ atomic for both,\n"
            "or put shmem_barrier_all between them.");
    else if (atomics)
        snprintf(line, LINE,
                 "Atomics exclude each other only if %s.\nOtherwise put shmem_barrier_all between "
                 "them.",
                 (a->type ^ b->type) == TSR_SHARED_DOMAIN
                     ? "their contexts' teams descend from one predefined team"
                     : "they have the same type");
    else if (finding->called_before)
        advise_completion(line, finding);
    else if (a->pe == b->pe)
        snprintf(line, LINE,
                 "Nothing orders the two threads. Put a barrier or a lock between "
                 "them, after shmem_quiet if the first is an open operation.");
    else
        snprintf(line, LINE,
                 "Nothing orders them. Put shmem_barrier_all between them, hold a lock "
                 "(shmem_set_lock) around both,\nor have one PE wait for a flag that the other "
                 "sets after shmem_fence.");
}

void tsr_race_print(const tsr_finding_t *finding, const tsr_symbol_t names[3])
{
    const tsr_act_t *const acts = finding->acts;
    const bool threads = acts[0].pe == acts[1].pe && acts[0].thread != acts[1].thread;
    char lines[3][LINE];
    describe(lines[0], &acts[0], threads, &names[0]);
    describe(lines[1], &acts[1], threads, &names[1]);
    advise(lines[2], finding);
    tsr_note("check", "data race on PE %d, at %s%s%s.\n%s\n%s\n%s", finding->owner, finding->object,
             finding->made ? " allocated in " : "", names[2].text, lines[0], lines[1], lines[2]);
}
