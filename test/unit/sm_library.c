#include "sm_library.h"

#include "check.h"
#include "mca/scoll/sm/sm.h"

#include <sys/mman.h>
#include <unistd.h>

memory_t *memories;
member_t members[MEMBERS_MOST];
static int pes[MEMBERS_MOST];
static long unmapped, scatter = 1;

void *fresh_pages(size_t bytes)
{
    void *const pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(pages != MAP_FAILED);
    madvise(pages, bytes, MADV_NOHUGEPAGE);
    return pages;
}

static bool is_named(const char *text, const char *name)
{
    const size_t length = strcspn(name, "=");
    return strcspn(text, "=") == length && strncmp(text, name, length) == 0;
}

/* A choice's value is its number, and every default is the first. */
static void set(const tsr_param_t *row, const char *text)
{
    char *unit;
    const long value = strtol(text, &unit, 10) * (*unit == 'k' ? 1024 : 1);
    if (row->type == TSR_PARAM_SIZE)
        *(size_t *)row->value = (size_t)value;
    else
        *(int *)row->value = (int)value;
}

static void apply(const char *argument)
{
    const char *const value = strchr(argument, '=');
    CHECK(value);
    const tsr_param_t *row = tsr_component.params;
    while (row->name && !is_named(argument, row->name))
        row++;
    if (is_named(argument, "unmapped"))
        unmapped = strtol(value + 1, NULL, 10);
    else if (is_named(argument, "scatter"))
        scatter = strtol(value + 1, NULL, 10);
    else if (row->name)
        set(row, value + 1);
    else
        check_that(false, argument, "no such parameter", 0);
}

void library_configure(int count, char **arguments)
{
    for (const tsr_param_t *row = tsr_component.params; row->name; row++)
        set(row, row->initial);
    apply("placement=1");
    apply("spins=0");
    for (int i = 0; i < count; i++)
        apply(arguments[i]);
}

void library_start(int size)
{
    CHECK(size > 1 && size <= MEMBERS_MOST);
    memories = fresh_pages(MEMBERS_MOST * sizeof *memories);
    for (int rank = 0; rank < size; rank++) {
        pes[rank] = (int)(rank * scatter % size);
        CHECK(rank == 0 || pes[rank] != 0);
        members[rank] = (member_t){
            .job = {.pe = pes[rank], .npes = size, .statics_mapped = !unmapped},
            .group = {.rank = rank, .size = size, .pes = pes, .shared = true},
        };
    }
}

void library_stop(void)
{
    munmap(memories, MEMBERS_MOST * sizeof *memories);
}

bool library_run(const tsr_coll_t *call)
{
    const tsr_scoll_t *sm = tsr_component.table;
    tsr_coll_fn_t *const entries[] = {sm->sync,     sm->broadcast, sm->collect, sm->fcollect,
                                      sm->alltoall, sm->reduce,    sm->scan};
    return entries[call->op](&self()->group, self()->module, call);
}

const tsr_job_t *tsr_job(void)
{
    return &self()->job;
}

bool tsr_symm_find(const void *address, size_t bytes, tsr_symm_t *place)
{
    const size_t offset = (uintptr_t)address - (uintptr_t)&memories[tsr_job()->pe];
    *place = tsr_symm_make(offset < BUFFER_BYTES ? TSR_SEGMENT_WORK : TSR_SEGMENT_STATIC, offset);
    return offset < sizeof(memory_t) && bytes <= sizeof(memory_t) - offset;
}

tsr_symm_t tsr_symm_check(const char *routine, const char *argument, const void *address,
                          size_t bytes, tsr_access_t access)
{
    tsr_symm_t place = 0;
    CHECK(routine && argument && access <= TSR_WRITE && tsr_symm_find(address, bytes, &place));
    return place;
}

void *tsr_symm_ptr(tsr_symm_t place, int pe)
{
    CHECK(pe == tsr_job()->pe || !unmapped || tsr_symm_segment(place) == TSR_SEGMENT_WORK);
    return (char *)&memories[pe] + tsr_symm_offset(place);
}

void tsr_put(tsr_symm_t dest, const void *source, size_t bytes, int pe)
{
    memcpy((char *)&memories[pe] + tsr_symm_offset(dest), source, bytes);
}

void tsr_quiet(void)
{
    CHECK(unmapped);
}

uint64_t tsr_now(void)
{
    static _Thread_local uint64_t now;
    return now += 5000;
}

/* There is no record exchange. */
bool tsr_sm_records_staged(tsr_group_t *members_group, void *state, const tsr_coll_t *call)
{
    CHECK(!members_group && !state && !call);
    return false;
}

void tsr_sm_stages_free(tsr_sm_t *sm)
{
    CHECK(!sm->members[sm->rank].stages);
}

size_t tsr_sm_exchange_piece;

void *tsr_work_alloc(size_t bytes)
{
    char *const memory = memories[tsr_job()->pe].work + self()->work_used;
    self()->work_used += tsr_round_up(bytes, (size_t)getpagesize());
    CHECK(self()->work_used <= BUFFER_BYTES);
    return memory;
}

void tsr_work_free(void *memory, size_t bytes)
{
    if (memory)
        self()->work_used -= tsr_round_up(bytes, (size_t)getpagesize());
}

void *tsr_calloc(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    CHECK(memory);
    return memory;
}

int tsr_verbosity(const char *framework)
{
    (void)framework;
    return 0;
}

void tsr_note(const char *where, const char *format, ...)
{
    check_that(false, format, where, 0);
}

void tsr_fatal(const char *where, const char *format, ...)
{
    fprintf(stderr, "%s: %s\n", where, format);
    exit(1);
}

/* The modules below: fcollect is all that `enable` needs. */
void tsr_scoll_run(tsr_group_t *group, const tsr_coll_t *call)
{
    CHECK_EQ(call->op, TSR_COLL_FCOLLECT);
    self()->offered = call->source;
    meet();
    for (int rank = 0; rank < group->size; rank++)
        memcpy((char *)call->dest + (size_t)rank * call->count, members[rank].offered, call->count);
    meet();
}
