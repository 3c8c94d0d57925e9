/* Payloads may be const, in C and C++, and what was written for `void *` still builds. With
 * -DTOOL, this file also defines the routines, as a profiling tool does. */
#include "check.h"

#include <shmemx.h>
#include <string.h>

static int seen, counted;

#ifndef TOOL
#define CONST const
#else
#include <pshmemx.h>
#define CONST /* in C, the file's own definitions hold */

void shmemx_am_request(int pe, int id, void *payload, size_t nbytes)
{
    counted++;
    pshmemx_am_request(pe, id, payload, nbytes);
}

void shmemx_am_reply(int id, void *payload, size_t nbytes, shmemx_am_token_t token)
{
    pshmemx_am_reply(id, payload, nbytes, token);
}
#endif

static void on_text(void *payload, size_t nbytes, int sender, shmemx_am_token_t token)
{
    (void)sender;
    CONST void *const text = payload;
    shmemx_am_reply(1, text, nbytes, token);
}

static void on_echo(void *payload, size_t nbytes, int sender, shmemx_am_token_t token)
{
    (void)sender, (void)token;
    CHECK(nbytes == 0 || strcmp((const char *)payload, "text") == 0);
    seen++;
}

static void send_each_kind(void)
{
    static CONST char constant[] = "text";
    char variable[] = "text";
    void (*const typed)(int, int, void *, size_t) = shmemx_am_request;
    __typeof__(&shmemx_am_request) const untyped = &shmemx_am_request;
    shmemx_am_request(0, 0, "text", 5);
    shmemx_am_request(0, 0, constant, 5);
    shmemx_am_request(0, 0, &constant, 5);
    shmemx_am_request(0, 0, (CONST void *)constant, 5);
    shmemx_am_request(0, 0, variable, 5);
    shmemx_am_request(0, 0, (void *)variable, 5);
    shmemx_am_request(0, 0, NULL, 0);
    shmemx_am_request(0, 0, 0, 0);
    typed(0, 0, variable, 5);
    untyped(0, 0, variable, 5);
}

int main(void)
{
    shmem_init();
    shmemx_am_attach(0, on_text);
    shmemx_am_attach(1, on_echo);
    send_each_kind();
    shmemx_am_quiet();
    CHECK_EQ(seen, 10);
    printf("the tool counted %d\n", counted);
    shmem_finalize();
    return 0;
}
