/* A bare PMIx client that speaks to oshrun as the library does, so that oshrun's rules can be
 * tested alone. Its arguments are steps; "2=STEP" is for PE 2 only. */
#include <pmix.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pmix_proc_t self;

static void require(pmix_status_t status, const char *what)
{
    if (status != PMIX_SUCCESS && status != PMIX_OPERATION_SUCCEEDED) {
        fprintf(stderr, "%s: %s\n", what, PMIx_Error_string(status));
        PMIx_Abort(1, "error", NULL, 0);
        _exit(1);
    }
}

static void set_active(bool active)
{
    pmix_info_t info = {.key = "tessera.active", .value = {.type = PMIX_BOOL, .data.flag = active}};
    require(PMIx_Job_control(NULL, 0, &info, 1, NULL, NULL), "job control");
}

/* Each PE publishes its rank and reads its neighbour's. */
static void exchange(void)
{
    pmix_proc_t peer = self;
    pmix_value_t *size;
    pmix_value_t *peers;
    pmix_value_t *got;
    peer.rank = PMIX_RANK_WILDCARD;
    require(PMIx_Get(&peer, PMIX_JOB_SIZE, NULL, 0, &size), "job size");
    require(PMIx_Get(&peer, PMIX_LOCAL_PEERS, NULL, 0, &peers), "local peers");
    pmix_value_t mine = {.type = PMIX_UINT32, .data.uint32 = self.rank};
    require(PMIx_Put(PMIX_GLOBAL, "rank", &mine), "put");
    require(PMIx_Commit(), "commit");
    require(PMIx_Fence(NULL, 0, NULL, 0), "fence");
    peer.rank = (self.rank + 1) % size->data.uint32;
    require(PMIx_Get(&peer, "rank", NULL, 0, &got), "get");
    printf("%u of %u got %u among %.20s\n", self.rank, size->data.uint32, got->data.uint32,
           peers->data.string);
    require(PMIx_Fence(NULL, 0, NULL, 0), "fence");
    PMIX_VALUE_RELEASE(size);
    PMIX_VALUE_RELEASE(peers);
    PMIX_VALUE_RELEASE(got);
}

static void run(const char *step, int value)
{
    if (strcmp(step, "init") == 0)
        set_active(true);
    else if (strcmp(step, "finalize") == 0)
        set_active(false);
    else if (strcmp(step, "exchange") == 0)
        exchange();
    else if (strcmp(step, "sleep") == 0)
        usleep((useconds_t)value * 1000);
    else if (strcmp(step, "say") == 0)
        printf("PE %u says %d\n", self.rank, value);
    else if (strcmp(step, "raise") == 0)
        raise(value);
    else if (strcmp(step, "exit") == 0)
        _exit(value);
    else /* any other word is the text of an abort */
        require(PMIx_Abort(value, step, NULL, 0), "abort");
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    require(PMIx_Init(&self, NULL, 0), "init");
    for (int i = 1; i < argc; i++) {
        char *step;
        unsigned long pe = strtoul(argv[i], &step, 10);
        if (*step == '=' && pe != self.rank)
            continue;
        step += *step == '=';
        char *value = strchr(step, ':');
        if (value)
            *value++ = '\0';
        run(step, value ? (int)strtol(value, NULL, 10) : 0);
    }
    require(PMIx_Finalize(NULL, 0), "finalize");
    return 0;
}
