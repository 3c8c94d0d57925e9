#include "sm_caches.h"

#include "sm_library.h"

#include <string.h>
#include <sys/mman.h>
#include <tessera/topology.h>

enum {
    LINE = 64,
    PAGE = 4096,
    SET_WORDS = MEMBERS_MOST / 64
};

/* How far a PE has got, or had when it wrote a line. */
typedef struct progress {
    int32_t path;
    int32_t in_a_row;
} progress_t;

typedef struct line {
    uint64_t holders[SET_WORDS];
    progress_t written;
    int16_t writer; /* a PE, plus 1 */
    int16_t epoch;  /* of `written` */
} line_t;

static struct {
    uint64_t neighbours[SET_WORDS]; /* the PEs of its domain */
    int32_t numa_node;
    progress_t progress;
} pes[MEMBERS_MOST];

static const size_t watched = MEMBERS_MOST * sizeof(memory_t);
static line_t *lines;
static int16_t *first_touchers; /* by page: a PE, plus 1 */
static int16_t epoch;
static counts_t counts;

static bool has(const uint64_t *set, int pe)
{
    return set[pe / 64] >> pe % 64 & 1;
}

void caches_start(int size)
{
    memset(pes, 0, sizeof pes);
    tsr_locality_t localities[MEMBERS_MOST];
    for (int pe = 0; pe < size; pe++)
        localities[pe] = tsr_locality_of((unsigned)pe);
    for (int pe = 0; pe < size; pe++) {
        pes[pe].numa_node = tsr_locality_part(&localities[pe], TSR_PART_NUMA_NODE);
        for (int other = 0; other < size; other++)
            if (tsr_locality_domain(&localities[pe]) == tsr_locality_domain(&localities[other]))
                pes[pe].neighbours[other / 64] |= UINT64_C(1) << other % 64;
    }
    first_touchers = fresh_pages(watched / PAGE * sizeof *first_touchers);
    lines = fresh_pages(watched / LINE * sizeof *lines);
}

void caches_stop(void)
{
    munmap(lines, watched / LINE * sizeof *lines);
    munmap(first_touchers, watched / PAGE * sizeof *first_touchers);
    lines = NULL;
}

counts_t caches_take_counts(void)
{
    counts_t taken = counts;
    for (int pe = 0; pe < MEMBERS_MOST; pe++) {
        taken.path = (long)tsr_max(taken.path, pes[pe].progress.path);
        taken.in_a_row = (long)tsr_max(taken.in_a_row, pes[pe].progress.in_a_row);
        pes[pe].progress = (progress_t){0};
    }
    counts = (counts_t){0};
    epoch++;
    return taken;
}

static void read_line(line_t *line, int pe)
{
    if (line->writer && !has(line->holders, pe)) {
        const bool crosses = !has(pes[pe].neighbours, line->writer - 1);
        const progress_t written = line->epoch == epoch ? line->written : (progress_t){0};
        progress_t *const own = &pes[pe].progress;
        counts.reads += crosses;
        own->path = (int32_t)tsr_max(own->path, written.path + crosses);
        own->in_a_row = (int32_t)tsr_max(own->in_a_row, written.in_a_row) + 1;
    }
    line->holders[pe / 64] |= UINT64_C(1) << pe % 64;
}

static void write_line(line_t *line, int pe)
{
    uint64_t others = 0;
    uint64_t strangers = 0;
    line->holders[pe / 64] &= ~(UINT64_C(1) << pe % 64);
    for (int word = 0; word < SET_WORDS; word++) {
        others |= line->holders[word];
        strangers |= line->holders[word] & ~pes[pe].neighbours[word];
    }
    counts.writes += strangers != 0;
    pes[pe].progress.in_a_row += others != 0;
    *line = (line_t){.written = pes[pe].progress, .writer = (int16_t)(pe + 1), .epoch = epoch};
    line->holders[pe / 64] = UINT64_C(1) << pe % 64;
}

enum {
    READ = 1,
    WRITE = 2,
    FLAG = 4
};

static void see(const volatile void *address, size_t bytes, int how)
{
    const size_t first = (uintptr_t)address - (uintptr_t)memories;
    if (!lines || first >= watched || bytes == 0)
        return;
    const int pe = self()->job.pe;
    for (size_t at = first - first % LINE; at < first + bytes; at += LINE) {
        int16_t *const toucher = &first_touchers[at / PAGE];
        if (!*toucher)
            *toucher = (int16_t)(pe + 1);
        counts.far += how & FLAG && pes[*toucher - 1].numa_node != pes[pe].numa_node;
        if (how & READ)
            read_line(&lines[at / LINE], pe);
        if (how & WRITE)
            write_line(&lines[at / LINE], pe);
    }
}

/* The compiler and the linker choose the names from here on. Only one PE runs at a time, so plain
 * accesses will do for atomic ones. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,bugprone-macro-parentheses)
 */
#define HOOK(type, name, ...)                                                                      \
    type name(__VA_ARGS__);                                                                        \
    type name(__VA_ARGS__)

#define PLAIN(prefix, bytes)                                                                       \
    HOOK(void, __tsan_##prefix##read##bytes, const void *address)                                  \
    {                                                                                              \
        see(address, bytes, READ);                                                                 \
    }                                                                                              \
    HOOK(void, __tsan_##prefix##write##bytes, const void *address)                                 \
    {                                                                                              \
        see(address, bytes, WRITE);                                                                \
    }
#define BOTH_PLAIN(bytes) PLAIN(, bytes) PLAIN(unaligned_, bytes)

#define UPDATE(bits, name, outcome)                                                                \
    HOOK(uint##bits##_t, __tsan_atomic##bits##_##name, uint##bits##_t *word, uint##bits##_t value) \
    {                                                                                              \
        before_atomic();                                                                           \
        see(word, sizeof *word, READ | WRITE);                                                     \
        const uint##bits##_t old = *word;                                                          \
        *word = outcome;                                                                           \
        return old;                                                                                \
    }

/* Nothing comes between a flag and the stores before it, which leave a processor together. */
#define ATOMIC(bits)                                                                               \
    HOOK(uint##bits##_t, __tsan_atomic##bits##_load, const uint##bits##_t *word)                   \
    {                                                                                              \
        before_atomic();                                                                           \
        see(word, sizeof *word, READ | FLAG);                                                      \
        return *word;                                                                              \
    }                                                                                              \
    HOOK(void, __tsan_atomic##bits##_store, uint##bits##_t *word, uint##bits##_t value)            \
    {                                                                                              \
        see(word, sizeof *word, WRITE);                                                            \
        *word = value;                                                                             \
    }                                                                                              \
    UPDATE(bits, exchange, value)                                                                  \
    UPDATE(bits, fetch_add, old + value)                                                           \
    UPDATE(bits, fetch_or, old | value)                                                            \
    UPDATE(bits, fetch_xor, old ^ value)

/* clang-format off */
BOTH_PLAIN(1) BOTH_PLAIN(2) BOTH_PLAIN(4) BOTH_PLAIN(8) BOTH_PLAIN(16)
ATOMIC(32) ATOMIC(64)

HOOK(uint32_t, __tsan_atomic32_compare_exchange_val, uint32_t *word, uint32_t expected,
     uint32_t value)
/* clang-format on */
{
    before_atomic();
    see(word, sizeof *word, READ | WRITE);
    const uint32_t old = *word;
    *word = old == expected ? value : old;
    return old;
}

HOOK(int, __tsan_atomic32_compare_exchange_weak, uint32_t *word, uint32_t *expected, uint32_t value)
{
    const uint32_t wanted = *expected;
    *expected = __tsan_atomic32_compare_exchange_val(word, wanted, value);
    return *expected == wanted;
}

HOOK(void, __tsan_read_range, const void *address, size_t bytes)
{
    see(address, bytes, READ);
}
HOOK(void, __tsan_write_range, const void *address, size_t bytes)
{
    see(address, bytes, WRITE);
}
HOOK(void, __tsan_init, void)
{
}
HOOK(void, __tsan_func_entry, void)
{
}
HOOK(void, __tsan_func_exit, void)
{
}

void *__real_memmove(void *dest, const void *source, size_t bytes);
void *__real_memset(void *dest, int byte, size_t bytes);

#define COPY(name)                                                                                 \
    HOOK(void *, name, void *dest, const void *source, size_t bytes)                               \
    {                                                                                              \
        see(source, bytes, READ);                                                                  \
        see(dest, bytes, WRITE);                                                                   \
        return __real_memmove(dest, source, bytes);                                                \
    }
#define FILL(name)                                                                                 \
    HOOK(void *, name, void *dest, int byte, size_t bytes)                                         \
    {                                                                                              \
        see(dest, bytes, WRITE);                                                                   \
        return __real_memset(dest, byte, bytes);                                                   \
    }

/* clang-format off */
COPY(__wrap_memcpy) COPY(__wrap_memmove) COPY(__tsan_memcpy) COPY(__tsan_memmove)
FILL(__wrap_memset) FILL(__tsan_memset)
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,bugprone-macro-parentheses)
     */
