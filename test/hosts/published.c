/* A plug-in that publishes data of many lengths, under keys that PMI would not take, and reads back
 * every PE's. */
#include "check.h"

#include <tessera/publish.h>
#include <tessera/scoll.h>

static const size_t lengths[] = {0, 1, 383, 384, 385, 768, 20000};

static const char *key_of(size_t length)
{
    static char key[128];
    snprintf(key, sizeof key, "a key = with spaces; %080zu", length);
    return key;
}

static char byte_of(int pe, size_t index)
{
    return (char)(index + index / 256 + (size_t)pe);
}

static const char *publish(void)
{
    static char data[20000];
    for (size_t i = 0; i < sizeof data; i++)
        data[i] = byte_of(tsr_job()->pe, i);
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++)
        tsr_publish(key_of(lengths[i]), data, lengths[i]);
    return NULL;
}

static void look_up(void)
{
    for (int pe = 0; pe < tsr_job()->npes; pe++)
        for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++) {
            size_t bytes;
            char *const data = tsr_lookup(pe, key_of(lengths[i]), &bytes);
            CHECK_EQ(bytes, lengths[i]);
            for (size_t j = 0; j < bytes; j++)
                CHECK_EQ(data[j], byte_of(pe, j));
            free(data);
        }
    printf("PE %d has read what %d PEs published\n", tsr_job()->pe, tsr_job()->npes);
}

static bool enable(tsr_group_t *group, void **state)
{
    static bool done;
    (void)group, (void)state;
    if (!done)
        look_up();
    done = true;
    return false;
}

static const tsr_scoll_t functions = {.enable = enable};

const tsr_component_t tsr_component = {TSR_SCOLL_COMPONENT(functions), .name = "published",
                                       .summary = "Checks start-up data", .open = publish};
