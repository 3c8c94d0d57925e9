/* Usage: ucx_stranger member|guess|rma
 * PE 0 opens a UCX context of its own, as another program might, and tries to write a word of PE 1.
 * Only as a `member`, with the job's secret, may it succeed. */
#include "../check.h"
#include "mca/common/net/packet.h"

#include <shmem.h>
#include <string.h>
#include <tessera/spml.h>
#include <ucp/api/ucp.h>

enum {
    ADDRESS_AT = 72, /* in what a PE publishes */
    UNUSED_WORKER = 3
};

static long *word;
static uintptr_t its_address;
static ucp_context_h context;
static ucp_worker_h worker;

/* What is not served may never complete. */
static void drive(ucs_status_ptr_t request)
{
    CHECK(!UCS_PTR_IS_ERR(request));
    for (const uint64_t end = tsr_now() + 10000000000;
         request && ucp_request_check_status(request) == UCS_INPROGRESS && tsr_now() < end;)
        ucp_worker_progress(worker);
}

static ucp_ep_h connect_to_pe_1(void)
{
    const ucp_params_t params = {.field_mask = UCP_PARAM_FIELD_FEATURES,
                                 .features = UCP_FEATURE_AM | UCP_FEATURE_RMA};
    CHECK_EQ(ucp_init(&params, NULL, &context), UCS_OK);
    CHECK_EQ(ucp_worker_create(context, &(ucp_worker_params_t){0}, &worker), UCS_OK);
    const char *const contact = tsr_lookup(1, "spml.ucx", NULL);
    const ucp_ep_params_t peer = {.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS,
                                  .address = (const ucp_address_t *)(contact + ADDRESS_AT)};
    ucp_ep_h endpoint;
    CHECK_EQ(ucp_ep_create(worker, &peer, &endpoint), UCS_OK);
    return endpoint;
}

/* A put of `value` to word[index], as the first packet of a link. */
static void send_put(ucp_ep_h endpoint, int index, long value, uint64_t error_in_secret)
{
    struct {
        tsr_net_label_t label;
        tsr_net_record_t record;
        tsr_symm_t dest;
        long value;
    } packet = {.label = {*(tsr_net_secret_t *)tsr_lookup(0, "spml.ucx.secret", NULL), 0,
                          UNUSED_WORKER - index, 0, 0},
                .record = {sizeof value, sizeof packet.dest, 0, false},
                .value = value};
    packet.label.secret.words[1] ^= error_in_secret;
    CHECK(tsr_symm_find(&word[index], sizeof value, &packet.dest));
    drive(ucp_am_send_nbx(endpoint, 0, NULL, 0, &packet, sizeof packet, &(ucp_request_param_t){0}));
}

/* Over TCP any key will do. */
static void put_by_ucx(ucp_ep_h endpoint, long value)
{
    const ucp_mem_map_params_t params = {.field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS |
                                                       UCP_MEM_MAP_PARAM_FIELD_LENGTH,
                                         .address = word,
                                         .length = sizeof *word};
    ucp_mem_h memory;
    void *packed;
    size_t bytes;
    ucp_rkey_h key;
    CHECK_EQ(ucp_mem_map(context, &params, &memory), UCS_OK);
    CHECK_EQ(ucp_rkey_pack(context, memory, &packed, &bytes), UCS_OK);
    CHECK_EQ(ucp_ep_rkey_unpack(endpoint, packed, &key), UCS_OK);
    drive(ucp_put_nbx(endpoint, &value, sizeof value, its_address, key, &(ucp_request_param_t){0}));
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    shmem_init();
    word = shmem_calloc(2, sizeof *word);
    if (shmem_my_pe() == 1)
        shmem_putmem(&its_address, &(uintptr_t){(uintptr_t)word}, sizeof its_address, 0);
    shmem_barrier_all();
    if (shmem_my_pe() == 0) {
        ucp_ep_h endpoint = connect_to_pe_1();
        if (strcmp(argv[1], "rma") == 0)
            put_by_ucx(endpoint, 7);
        else
            send_put(endpoint, 0, 7, strcmp(argv[1], "guess") == 0);
        /* This follows on the same connection, and so tells that the attempt has arrived. */
        send_put(endpoint, 1, 1, 0);
        while (shmem_long_g(&word[1], 1) != 1)
            ucp_worker_progress(worker);
        printf("the word holds %ld\n", shmem_long_g(word, 1));
    }
    shmem_finalize();
    return 0;
}
