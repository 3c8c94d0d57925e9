/* Chooses a provider, reads what it demands and guarantees, and registers memory. */
#include "private.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

tsr_driver_t tsr_driver = {
    .name = "ofi", .where = "spml/ofi", .advice = "check FI_PROVIDER, and FI_TCP_IFACE over TCP"};

tsr_ofi_state_t tsr_ofi;

void tsr_ofi_require(ssize_t result, const char *action)
{
    if (result != 0)
        tsr_fatal(tsr_driver.where, "cannot %s: %s.\nFI_LOG_LEVEL=warn shows more.%s", action,
                  fi_strerror((int)-result),
                  tsr_driver.registers_local ? tsr_net_memlock_advice(0) : "");
}

static const tsr_ofi_provider_t *provider_of(const struct fi_info *info)
{
    const char *const name = info->fabric_attr->prov_name;
    const size_t length = strcspn(name, ";");
    const tsr_ofi_provider_t *provider = tsr_ofi_providers;
    while (provider->name && (strlen(provider->name) != length ||
                              strncmp(provider->name, name, length) != 0 || strstr(name, "rxd")))
        provider++;
    return provider;
}

static bool is_other_card(const struct fi_info *info, const struct fi_info *last)
{
    return strcmp(info->fabric_attr->prov_name, last->fabric_attr->prov_name) == 0 &&
           strcmp(info->fabric_attr->name, last->fabric_attr->name) == 0 &&
           strcmp(info->domain_attr->name, last->domain_attr->name) > 0;
}

/* A node's PEs are dealt in blocks to its cards on one fabric. */
static const struct fi_info *own_card(const struct fi_info *first)
{
    const struct fi_info *cards[64] = {first};
    int count = 1;
    for (const struct fi_info *info = first->next; info && count < 64; info = info->next)
        if (provider_of(first)->network && is_other_card(info, cards[count - 1]))
            cards[count++] = info;
    const tsr_job_t *const job = tsr_job();
    int rank = 0;
    while (job->local_pes[rank] != job->pe)
        rank++;
    return cards[rank * count / job->local_count];
}

/* The best offer, for fi_freeinfo, or NULL. The modes are those that the driver can obey. Every
 * provider has to offer FI_THREAD_SAFE, which lets any thread register memory. */
static struct fi_info *find(uint64_t capabilities, uint64_t level, const tsr_ofi_provider_t *only)
{
    struct fi_info *const hints = fi_allocinfo();
    if (!hints)
        tsr_fatal(tsr_driver.where, "out of memory.");
    hints->caps = FI_MSG | capabilities;
    hints->mode = FI_CONTEXT | FI_CONTEXT2;
    hints->tx_attr->op_flags = level;
    hints->ep_attr->type = FI_EP_RDM;
    hints->ep_attr->max_msg_size = tsr_max(tsr_ofi.message_max, TSR_NET_PART_MAX);
    hints->domain_attr->threading = FI_THREAD_SAFE;
    hints->domain_attr->data_progress = FI_PROGRESS_MANUAL;
    hints->domain_attr->resource_mgmt = FI_RM_ENABLED;
    hints->domain_attr->mr_mode =
        FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_ENDPOINT;

    struct fi_info *offers = NULL;
    const struct fi_info *best = NULL;
    fi_getinfo(FI_VERSION(1, 9), NULL, NULL, 0, hints, &offers);
    for (const struct fi_info *offer = offers; offer; offer = offer->next)
        if ((!only || provider_of(offer) == only) &&
            (!best || provider_of(offer) < provider_of(best)))
            best = offer;
    struct fi_info *const chosen = best ? fi_dupinfo(own_card(best)) : NULL;
    fi_freeinfo(offers);
    fi_freeinfo(hints);
    return chosen;
}

/* A provider that is not asked for one-sided operations serves none. */
static void ask_for_more(uint64_t capabilities)
{
    const uint64_t levels[] = {FI_DELIVERY_COMPLETE, FI_TRANSMIT_COMPLETE};
    for (size_t i = 0; i < 2 && !tsr_ofi.write_level; i++) {
        struct fi_info *const info = find(capabilities, levels[i], tsr_ofi.provider);
        if (!info)
            continue;
        fi_freeinfo(tsr_ofi.info);
        tsr_ofi.info = info;
        tsr_ofi.write_level = levels[i];
        info->tx_attr->op_flags = 0;
    }
}

/* A fetch must also follow earlier writes, and a message too. */
static bool keeps_order(const struct fi_info *info)
{
    const uint64_t wanted = FI_ORDER_WAW | FI_ORDER_RAW | FI_ORDER_SAW;
    return (info->tx_attr->msg_order & info->rx_attr->msg_order & wanted) == wanted &&
           info->ep_attr->max_order_waw_size >= TSR_NET_PART_MAX &&
           info->ep_attr->max_order_raw_size >= TSR_NET_PART_MAX;
}

static void set_default(const char *name, size_t value)
{
    char text[32];
    snprintf(text, sizeof text, "%zu", value);
    setenv(name, text, 0);
}

static const char *refuse(const char *reason)
{
    tsr_driver_close();
    return reason;
}

const char *tsr_driver_open(const tsr_net_settings_t *settings, bool emulate)
{
    const bool wants_atomics = tsr_atomic_is_named(tsr_driver.name);
    const bool user_chose = getenv("FI_PROVIDER") != NULL;
    tsr_ofi.message_max = tsr_round_up(settings->packet_size + TSR_NET_PACKET_OVERHEAD, 64);
    /* ofi_rxm would size its queue for 1,024 peers, which is more than some cards have room for. */
    const size_t peers =
        (size_t)tsr_job()->npes * (tsr_job()->threaded ? settings->max_workers : 1);
    if (peers < 1024)
        set_default("FI_UNIVERSE_SIZE", peers);
    tsr_ofi.info = find(0, 0, NULL);
    if (!tsr_ofi.info || (!provider_of(tsr_ofi.info)->name && !user_chose))
        return refuse("libfabric has no provider of reliable messages between nodes; check "
                      "FI_PROVIDER against fi_info -l");
    const tsr_ofi_provider_t *const provider = tsr_ofi.provider = provider_of(tsr_ofi.info);
    if (tsr_ofi_find_network() && !provider->network && !user_chose)
        return refuse("libfabric has no provider for this node's fast network; set FI_PROVIDER to "
                      "use another");

    const bool by_card = provider->rma && settings->rma != TSR_NET_RMA_MESSAGES;
    if (wants_atomics || (by_card && provider->atomics))
        ask_for_more(FI_RMA | FI_ATOMIC);
    if (emulate || by_card)
        ask_for_more(FI_RMA);
    if (emulate && !tsr_ofi.write_level)
        return refuse("libfabric's provider has no one-sided operations");
    struct fi_info *const info = tsr_ofi.info;
    /* Otherwise it sends a long message by letting anybody read it who guesses a small number.
     * With the first two, where it has them, it also copies none. */
    if (strcmp(info->fabric_attr->prov_name, "tcp;ofi_rxm") == 0) {
        set_default("FI_OFI_RXM_ENABLE_DYN_RBUF", 1);
        set_default("FI_OFI_RXM_EAGER_LIMIT", tsr_ofi.message_max);
        set_default("FI_OFI_RXM_SAR_LIMIT", tsr_ofi.message_max);
    }
    tsr_ofi_require(fi_fabric(info->fabric_attr, &tsr_ofi.fabric, NULL), "open the fabric");
    tsr_ofi_require(fi_domain(tsr_ofi.fabric, info, &tsr_ofi.domain, NULL), "open the domain");
    const bool has_atomics = info->caps & FI_ATOMIC && tsr_ofi.write_level && tsr_ofi_has_atomics();
    if (wants_atomics && !has_atomics)
        return refuse("libfabric's provider lacks some atomics; use --mca atomic basic");

    tsr_driver.rma = by_card && tsr_ofi.write_level;
    tsr_driver.atomics = tsr_driver.rma && provider->atomics && has_atomics;
    tsr_driver.ordered = keeps_order(info);
    tsr_driver.flush_is_visible =
        tsr_ofi.write_level == FI_DELIVERY_COMPLETE && !provider->card_acks;
    tsr_driver.registers_local = tsr_ofi_demands(FI_MR_LOCAL);
    tsr_driver.one_worker = tsr_ofi_demands(FI_MR_LOCAL) && tsr_ofi_demands(FI_MR_ENDPOINT);
    snprintf(tsr_driver.version, sizeof tsr_driver.version, "libfabric %u.%u, %.20s on %.16s",
             FI_MAJOR(fi_version()), FI_MINOR(fi_version()), info->fabric_attr->prov_name,
             info->domain_attr->name);
    return NULL;
}

void tsr_driver_prepare_to_close(bool abrupt)
{
    (void)abrupt;
}

void tsr_driver_close(void)
{
    if (tsr_ofi.first)
        tsr_ofi_worker_close(tsr_ofi.first);
    if (tsr_ofi.domain)
        fi_close(&tsr_ofi.domain->fid);
    if (tsr_ofi.fabric)
        fi_close(&tsr_ofi.fabric->fid);
    fi_freeinfo(tsr_ofi.info);
    tsr_ofi = (tsr_ofi_state_t){0};
}

/* Where the key is ours to choose, it is as hard to guess as its size allows. */
static int register_with_new_key(void *base, size_t bytes, uint64_t access, struct fid_mr **mr)
{
    const size_t key_bytes = tsr_ofi.info->domain_attr->mr_key_size;
    int result = -FI_ENOKEY;
    for (int attempt = 0; attempt < 16 && result == -FI_ENOKEY; attempt++) {
        uint64_t key = 0;
        if (getentropy(&key, sizeof key) != 0)
            return -FI_EIO;
        if (key_bytes > 0 && key_bytes < sizeof key)
            key >>= 8 * (sizeof key - key_bytes);
        result = fi_mr_reg(tsr_ofi.domain, base, bytes, access, 0, key, 0, mr, NULL);
    }
    return result;
}

/* Peers reach only the first worker. */
const char *tsr_driver_register(void *base, size_t bytes, bool for_peers,
                                tsr_driver_region_t **region)
{
    struct fid_mr *mr;
    const uint64_t local = FI_SEND | FI_RECV | FI_READ | FI_WRITE;
    int result = register_with_new_key(
        base, bytes, local | (for_peers ? FI_REMOTE_READ | FI_REMOTE_WRITE : 0), &mr);
    if (result == 0 && tsr_ofi_demands(FI_MR_ENDPOINT))
        result = fi_mr_bind(mr, &tsr_ofi.first->ep->fid, 0);
    if (result == 0 && tsr_ofi_demands(FI_MR_ENDPOINT))
        result = fi_mr_enable(mr);
    if (result != 0)
        return fi_strerror(-result);
    *region = tsr_malloc(sizeof **region);
    **region = (tsr_driver_region_t){
        mr, {fi_mr_key(mr), tsr_ofi_demands(FI_MR_VIRT_ADDR) ? 0 : (uintptr_t)base}};
    return NULL;
}

void tsr_driver_deregister(tsr_driver_region_t *region)
{
    fi_close(&region->mr->fid);
    free(region);
}

const void *tsr_driver_pack_key(tsr_driver_region_t *region, size_t *bytes)
{
    *bytes = sizeof region->key;
    return &region->key;
}

tsr_driver_key_t *tsr_driver_unpack_key(tsr_driver_endpoint_t *endpoint, const void *packed,
                                        size_t bytes)
{
    (void)endpoint;
    return bytes == sizeof(tsr_driver_key_t) ? memcpy(tsr_malloc(bytes), packed, bytes) : NULL;
}

void tsr_driver_destroy_key(tsr_driver_key_t *key)
{
    free(key);
}
