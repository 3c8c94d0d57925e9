/* Misuses active messages in the way that its argument names. */
#include "api/am.h"

#include <stdbool.h>

enum {
    MISUSE,
    ANSWER,
    IGNORE,
    UNATTACHED = 99
};

static const char *fault;
static shmemx_am_mutex mutex;
static shmemx_am_token_t kept;

static bool is(const char *name)
{
    return strcmp(fault, name) == 0;
}

static void block_in_handler(void)
{
    static long word;
    shmem_team_t team;
    if (is("barrier"))
        shmem_barrier_all();
    if (is("reduce"))
        shmem_long_sum_reduce(SHMEM_TEAM_WORLD, &word, &word, 1);
    if (is("malloc"))
        shmem_malloc(8);
    if (is("split"))
        shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, 1, NULL, 0, &team);
    if (is("exchange"))
        shmemx_exchange(SHMEM_TEAM_WORLD, &(shmemx_array_t){.size = sizeof(int)}, 1, &(size_t){0},
                        0, 0);
    if (is("attach"))
        shmemx_am_attach(UNATTACHED, NULL);
    if (is("quiet"))
        shmemx_am_quiet();
    if (is("finalize"))
        shmem_finalize();
}

HANDLER(on_misuse)
{
    block_in_handler();
    if (is("left_locked"))
        shmemx_am_mutex_lock(&mutex);
    if (is("global_exit"))
        shmem_global_exit(7);
    shmemx_am_reply(is("unattached_reply") ? UNATTACHED : ANSWER, NULL, 0,
                    is("old_token") && kept ? kept : token);
    kept = token;
    if (is("second_reply"))
        shmemx_am_reply(ANSWER, NULL, 0, token);
}

HANDLER(on_answer)
{
    if (is("reply_to_reply"))
        shmemx_am_reply(IGNORE, NULL, 0, token);
}

HANDLER(on_ignore)
{
}

static void misuse_in_program(void)
{
    if (is("duplicate"))
        shmemx_am_attach(IGNORE, on_ignore);
    if (is("negative"))
        shmemx_am_attach(-4, on_ignore);
    if (is("null_handler"))
        shmemx_am_attach(UNATTACHED, NULL);
    if (is("detach"))
        shmemx_am_detach(UNATTACHED);
    if (is("unattached"))
        shmemx_am_request(1, UNATTACHED, NULL, 0);
    if (is("pe"))
        shmemx_am_request(2, IGNORE, NULL, 0);
    if (is("null_payload"))
        shmemx_am_request(1, IGNORE, NULL, 8);
    if (is("size"))
        shmemx_am_request(1, IGNORE, &mutex, (size_t)-8);
    if (is("outside"))
        shmemx_am_reply(IGNORE, NULL, 0, kept);
    if (is("unlock"))
        shmemx_am_mutex_unlock(&mutex);
    if (is("relock") || is("destroy"))
        shmemx_am_mutex_lock(&mutex);
    if (is("relock"))
        shmemx_am_mutex_lock(&mutex);
    if (is("destroy"))
        shmemx_am_mutex_destroy(&mutex);
}

int main(int argc, char **argv)
{
    CHECK_EQ(argc, 2);
    fault = argv[1];
    shmemx_am_mutex_init(&mutex);
    if (is("early"))
        shmemx_am_attach(IGNORE, on_ignore);
    shmem_init();
    if (is("none_attached"))
        shmemx_am_request(0, IGNORE, NULL, 0);
    shmemx_am_attach(MISUSE, on_misuse);
    shmemx_am_attach(ANSWER, on_answer);
    shmemx_am_attach(IGNORE, on_ignore);
    if (is("detached") && shmem_my_pe() == 1)
        shmemx_am_detach(MISUSE);
    shmem_barrier_all();
    if (shmem_my_pe() == 0) {
        misuse_in_program();
        shmemx_am_request(1, MISUSE, NULL, 0);
        shmemx_am_request(1, MISUSE, NULL, 0);
    }
    /* The requests complete as the PEs finalize at exit. */
    return 0;
}
