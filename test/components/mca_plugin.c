/* A memheap plug-in that hands out blocks one after another. Macros rename it or break it. */
#include <tessera/memheap.h>

#include <stdio.h>
#include <stdlib.h>

#ifndef NAME
#define NAME "bump"
#endif
#ifndef FRAMEWORK
#define FRAMEWORK "memheap"
#endif
#ifndef MAGIC
#define MAGIC TSR_COMPONENT_MAGIC
#endif
#ifndef SIZE
#define SIZE sizeof(tsr_component_t)
#endif
#ifndef SDK_VERSION
#define SDK_VERSION TSR_SDK_VERSION
#endif
#ifndef VERSION
#define VERSION TSR_MEMHEAP_VERSION
#endif

static size_t step = 4096;
static bool willing = true;

static void *bump_create(size_t capacity)
{
    (void)capacity;
    return tsr_calloc(1, sizeof(size_t));
}

static bool bump_alloc(void *heap, size_t bytes, size_t alignment, size_t *offset)
{
    size_t *const top = heap;
    *offset = tsr_round_up(*top, alignment);
    *top = *offset + tsr_round_up(bytes, step);
    return true;
}

static size_t bump_size_of(void *heap, size_t offset)
{
    return offset < *(const size_t *)heap ? step : 0;
}

static bool bump_resize(void *heap, size_t offset, size_t bytes)
{
    return bytes <= bump_size_of(heap, offset);
}

static void bump_free(void *heap, size_t offset)
{
    (void)heap;
    (void)offset;
}

static const char *bump_query(void)
{
#ifdef UNRESOLVED
    extern const char *absent_function(void);
    return absent_function();
#else
    return willing ? NULL : "it was told not to";
#endif
}

static const char *bump_open(void)
{
    printf("opened " NAME " at verbosity %d\n", tsr_verbosity("memheap"));
    return NULL;
}

static void bump_close(void)
{
    puts("closed " NAME);
}

static const tsr_memheap_t functions = {.create = bump_create,
                                        .destroy = free,
                                        .alloc = bump_alloc,
                                        .size_of = bump_size_of,
                                        .resize = bump_resize,
                                        .free = bump_free};

static const tsr_param_t params[] = {
    {.name = "step",
     .type = TSR_PARAM_SIZE,
     .value = &step,
     .initial = "4k",
     .help = "The distance between blocks",
     .job_wide = true},
    {.name = "willing", .type = TSR_PARAM_BOOL, .value = &willing, .initial = "true"},
    {0},
};

const tsr_component_t tsr_component = {
    .magic = MAGIC,
    .size = SIZE,
    .sdk_version = SDK_VERSION,
    .framework = FRAMEWORK,
    .framework_version = VERSION,
    .table_size = sizeof functions,
    .table = &functions,
    .name = NAME,
    .summary = "One block after another",
    .priority = 70,
    .params = params,
    .query = bump_query,
    .open = bump_open,
    .close = bump_close,
};
