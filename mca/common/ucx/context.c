/* Opens UCX, finds out what its transports guarantee, and registers memory. */
#include "private.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* UCX keeps no order: it queues what a lane refuses, and may use several. Its weak fence covers
 * neither, and its strong one blocks inside the worker. It also registers memory for relaxed PCIe
 * ordering where that is faster. */
tsr_driver_t tsr_driver = {
    .name = "ucx", .where = "spml/ucx", .advice = "check UCX_NET_DEVICES and UCX_TLS"};

tsr_ucx_state_t tsr_ucx;

void tsr_ucx_require(ucs_status_t status, const char *action)
{
    if (status != UCS_OK)
        tsr_fatal("spml/ucx", "cannot %s: %s.\nUCX_LOG_LEVEL=info shows more.%s", action,
                  ucs_status_string(status),
                  tsr_driver.registers_local ? tsr_net_memlock_advice(0) : "");
}

/* UCX serves its emulated puts, gets and atomics to anybody who reaches the worker, at any address.
 * It installs their handlers only for a context that has those features.
 *
 * The engine decides what stays registered. UCX's cache would keep freed memory pinned, and relies
 * on its patches of the C library to hear of that. */
static ucs_status_t init(bool one_sided, bool without_tcp)
{
    const ucp_params_t params = {
        .field_mask = UCP_PARAM_FIELD_FEATURES | UCP_PARAM_FIELD_MT_WORKERS_SHARED |
                      UCP_PARAM_FIELD_ESTIMATED_NUM_EPS,
        .features = UCP_FEATURE_AM | UCP_FEATURE_WAKEUP |
                    (one_sided ? UCP_FEATURE_RMA | UCP_FEATURE_AMO32 | UCP_FEATURE_AMO64 : 0),
        .mt_workers_shared = 1,
        .estimated_num_eps = (size_t)tsr_job()->npes};
    ucp_config_t *config;
    ucs_status_t status = ucp_config_read(NULL, NULL, &config);
    if (status != UCS_OK)
        return status;
    if (one_sided && !getenv("UCX_RCACHE_ENABLE"))
        ucp_config_modify(config, "RCACHE_ENABLE", "n");
    if (without_tcp)
        ucp_config_modify(config, "TLS", "^tcp");
    status = ucp_init(&params, config, &tsr_ucx.context);
    ucp_config_release(config);
    return status;
}

/* UCX has no query for the transports that it has opened, only this listing. */
static bool has_transport(const char *const *names)
{
    char *text = NULL;
    size_t length = 0;
    FILE *const stream = open_memstream(&text, &length);
    if (!stream)
        tsr_fatal("spml/ucx", "out of memory.");
    ucp_context_print_info(tsr_ucx.context, stream);
    fclose(stream);
    while (*names && !strstr(text, *names))
        names++;
    free(text);
    return *names != NULL;
}

#define HAS_TRANSPORT(...) has_transport((const char *const[]){__VA_ARGS__, NULL})

/* Read whenever a worker is made. The user's own values win. UCX warns of settings for a transport
 * that is not in use. */
static void tune_tcp(size_t packet_size)
{
    /* A blocking connect to a host that is cut off would hold the worker's lock for minutes. */
    setenv("UCX_TCP_CONN_NB", "y", 0);
    /* With it, newer versions make even a small put wait for its target. */
    setenv("UCX_TCP_PUT_ENABLE", "n", 0);
    /* A packet in one segment is neither cut up nor put together again. */
    if (!getenv("UCX_TCP_TX_SEG_SIZE") && !getenv("UCX_TCP_RX_SEG_SIZE")) {
        char size[32];
        snprintf(size, sizeof size, "%zu", packet_size + 256);
        setenv("UCX_TCP_TX_SEG_SIZE", size, 0);
        setenv("UCX_TCP_RX_SEG_SIZE", size, 0);
    }
}

const char *tsr_driver_open(const tsr_net_settings_t *settings, bool emulate)
{
    static char reason[512];
    ucs_status_t status = init(emulate, false);
    tsr_driver.rma = status == UCS_OK && settings->rma != TSR_NET_RMA_MESSAGES &&
                     HAS_TRANSPORT(" rc_", " dc_", " ugni_rdma/");
    /* A TCP port beside the device would offer the emulation, and serve no purpose. */
    const bool without_tcp = !getenv("UCX_TLS") && !getenv("UCX_NET_DEVICES");
    if (tsr_driver.rma && (!emulate || without_tcp)) {
        ucp_cleanup(tsr_ucx.context);
        status = init(true, without_tcp);
    }
    if (status != UCS_OK) {
        snprintf(reason, sizeof reason, "UCX did not start (%s); check UCX_TLS and UCX_NET_DEVICES",
                 ucs_status_string(status));
        return reason;
    }

    tsr_driver.registers_local = HAS_TRANSPORT(" rc_", " dc_", " ud_", " srd/", " ugni_");
    /* Without such a card, the target's processor stores the data before it answers a flush. */
    tsr_driver.flush_is_visible = !tsr_driver.registers_local;
    /* With these UCX still gives a descriptor, but nothing that arrives on them wakes it. */
    tsr_ucx.has_wakeup = !HAS_TRANSPORT(" srd/", " ugni_");
    if (HAS_TRANSPORT(" tcp/"))
        tune_tcp(settings->packet_size);
    snprintf(tsr_driver.version, sizeof tsr_driver.version, "UCX %s", ucp_get_version_string());
    tsr_ucx_log_start();
    return NULL;
}

void tsr_driver_prepare_to_close(bool abrupt)
{
    if (abrupt)
        tsr_ucx_log_hold_all();
}

void tsr_driver_close(void)
{
    ucp_cleanup(tsr_ucx.context);
    tsr_ucx = (tsr_ucx_state_t){0};
    tsr_ucx_log_stop();
}

/* UCX takes a registration that does not block as leave to page on demand, where the device can. */
const char *tsr_driver_register(void *base, size_t bytes, bool for_peers,
                                tsr_driver_region_t **region)
{
    const ucp_mem_map_params_t params = {
        .field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH |
                      UCP_MEM_MAP_PARAM_FIELD_FLAGS | UCP_MEM_MAP_PARAM_FIELD_MEMORY_TYPE,
        .address = base,
        .length = bytes,
        .flags = for_peers ? UCP_MEM_MAP_NONBLOCK : 0,
        .memory_type = UCS_MEMORY_TYPE_HOST};
    tsr_driver_region_t made = {0};
    ucs_status_t status = ucp_mem_map(tsr_ucx.context, &params, &made.handle);
    if (status == UCS_OK && for_peers)
        status = ucp_rkey_pack(tsr_ucx.context, made.handle, &made.packed, &made.packed_bytes);
    if (status != UCS_OK)
        return ucs_status_string(status);
    *region = memcpy(tsr_malloc(sizeof made), &made, sizeof made);
    return NULL;
}

void tsr_driver_deregister(tsr_driver_region_t *region)
{
    if (region->packed)
        ucp_rkey_buffer_release(region->packed);
    ucp_mem_unmap(tsr_ucx.context, region->handle);
    free(region);
}

const void *tsr_driver_pack_key(tsr_driver_region_t *region, size_t *bytes)
{
    *bytes = region->packed_bytes;
    return region->packed;
}

/* UCX takes no length, and trusts what it reads. */
tsr_driver_key_t *tsr_driver_unpack_key(tsr_driver_endpoint_t *endpoint, const void *packed,
                                        size_t bytes)
{
    ucp_rkey_h key;
    if (bytes < sizeof(uint64_t) || ucp_ep_rkey_unpack(endpoint->handle, packed, &key) != UCS_OK)
        return NULL;
    return (tsr_driver_key_t *)key;
}

void tsr_driver_destroy_key(tsr_driver_key_t *key)
{
    ucp_rkey_destroy((ucp_rkey_h)key);
}
