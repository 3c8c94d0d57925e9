/* A non-blocking put borrows its source until a quiet. The source's hash is taken at the put and
 * again when the loan ends. Ending a loan early can miss a fault but cannot invent one. */
#include "oshmem/tools/check/private.h"

#include <sys/mman.h>
#include <unistd.h>

enum {
    LOANS_MAX = 16384
};

typedef struct tsr_loan {
    tsr_call_t call;
    const char *source;
    size_t bytes;
    uint64_t hash;
    int pe;
} loan_t;

static atomic_size_t contexts_with_ordered;

/* Lanes keep the multiplier busy. */
uint64_t tsr_chk_hash(const char *data, size_t bytes)
{
    enum {
        LANES = 4
    };
    uint64_t lanes[LANES] = {0};
    uint64_t word;
    for (; bytes >= sizeof lanes; bytes -= sizeof lanes)
        for (int i = 0; i < LANES; i++, data += sizeof word) {
            memcpy(&word, data, sizeof word);
            lanes[i] = tsr_chk_mix(lanes[i], word);
        }
    uint64_t hash = 0;
    for (int i = 0; i < LANES; i++)
        hash = tsr_chk_mix(hash, lanes[i]);
    for (; bytes >= sizeof word; bytes -= sizeof word, data += sizeof word) {
        memcpy(&word, data, sizeof word);
        hash = tsr_chk_mix(hash, word);
    }
    while (bytes--)
        hash = tsr_chk_mix(hash, (unsigned char)*data++);
    return hash;
}

/* Freeing a large source unmaps it. */
static bool intact(const loan_t *loan)
{
    const size_t page = (size_t)getpagesize();
    const size_t lead = (uintptr_t)loan->source & (page - 1);
    if (loan->bytes >= 4 * page &&
        msync((void *)(loan->source - lead), lead + loan->bytes, MS_ASYNC) != 0)
        return false;
    return tsr_chk_hash(loan->source, loan->bytes) == loan->hash;
}

/* These two need the lock. */
static void set_ordered(tsr_loans_t *loans, size_t count)
{
    if (count && !loans->ordered)
        contexts_with_ordered++;
    else if (!count && loans->ordered)
        contexts_with_ordered--;
    atomic_store_explicit(&loans->ordered, count, memory_order_relaxed);
}

static void end_first(const tsr_call_t *call, tsr_loans_t *loans, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const loan_t *const loan = &loans->list[i];
        if (intact(loan))
            continue;
        tsr_race_settle(); /* it may know the store */
        tsr_chk_fail(&loan->call,
                     "the source of this non-blocking put to PE %d, %zu bytes at %p, was "
                     "changed before quiet.\nThat was seen at %s in %s.\n"
                     "Call shmem_quiet on the put's context before reusing the source.",
                     loan->pe, loan->bytes, (const void *)loan->source, call->routine,
                     tsr_chk_where(call->site).text);
    }
    if (count == 0)
        return;
    loans->count -= count;
    memmove(loans->list, loans->list + count, loans->count * sizeof *loans->list);
    set_ordered(loans, 0);
}

/* A handler's puts are also completed by its sender's shmemx_am_quiet, which is not seen here. */
void tsr_chk_lend(const tsr_call_t *call, shmem_ctx_t ctx, const void *source, size_t count,
                  size_t width, int pe, bool ordered)
{
    tsr_context_record_t *const context = tsr_chk_find_context(ctx);
    if (!context || count == 0 || width == 0 || tsr_chk_in_handler())
        return;
    tsr_loans_t *const loans = &context->loans;
    const loan_t loan = {*call, source, count * width, tsr_chk_hash(source, count * width), pe};
    pthread_mutex_lock(&loans->lock);
    if (loans->count == LOANS_MAX)
        end_first(call, loans, LOANS_MAX);
    const size_t last = loans->count;
    if (last == loans->room) {
        loans->room = tsr_max(2 * loans->room, 16);
        loan_t *const longer = reallocarray(loans->list, loans->room, sizeof loan);
        if (!longer)
            tsr_fatal("check", "out of memory.");
        loans->list = longer;
    }
    loans->list[last] = loan;
    if (ordered) {
        loans->list[last] = loans->list[loans->ordered];
        loans->list[loans->ordered] = loan;
        set_ordered(loans, loans->ordered + 1);
    }
    atomic_store_explicit(&loans->count, last + 1, memory_order_relaxed);
    pthread_mutex_unlock(&loans->lock);
}

/* The loans of a context, locked, or NULL if it has none. */
static tsr_loans_t *lock_loans(shmem_ctx_t ctx)
{
    tsr_context_record_t *const context = tsr_chk_find_context(ctx);
    if (!context || context->loans.count == 0)
        return NULL;
    pthread_mutex_lock(&context->loans.lock);
    return &context->loans;
}

void tsr_chk_fence(shmem_ctx_t ctx)
{
    tsr_loans_t *const loans = lock_loans(ctx);
    if (!loans)
        return;
    set_ordered(loans, loans->count);
    pthread_mutex_unlock(&loans->lock);
}

static void end_all(const tsr_call_t *call, shmem_ctx_t ctx)
{
    tsr_loans_t *const loans = lock_loans(ctx);
    if (!loans)
        return;
    end_first(call, loans, loans->count);
    pthread_mutex_unlock(&loans->lock);
}

void tsr_chk_quiet(const tsr_call_t *call, shmem_ctx_t ctx)
{
    tsr_race_quiet(ctx);
    end_all(call, ctx);
}

void tsr_chk_quiet_pes(const tsr_call_t *call, shmem_ctx_t ctx, const int *pes, size_t count)
{
    tsr_race_quiet_pes(ctx, pes, count);
    end_all(call, ctx);
}

static void end_ordered(tsr_context_record_t *context, const tsr_call_t *call)
{
    pthread_mutex_lock(&context->loans.lock);
    end_first(call, &context->loans, context->loans.ordered);
    pthread_mutex_unlock(&context->loans.lock);
}

void tsr_chk_listening(const tsr_call_t *call)
{
    if (contexts_with_ordered > 0)
        tsr_chk_each_context(end_ordered, call);
}
