/* Preloaded, this makes tcp;ofi_rxm demand what other providers' manual pages say that they do, and
 * ends the process when a demand is not met. DEMANDS lists words:
 *
 *     local      every local buffer comes with the descriptor of a registration that holds it
 *     endpoint   a registration is bound and enabled before use, and closed before its endpoint
 *     key        the provider chooses keys, and offsets are virtual addresses
 *     context    the provider writes to 64 bytes of each operation's context
 *     narrow     one buffer for each message, and 8 bytes for an injection
 *     again      every third operation is refused with FI_EAGAIN
 *     poll       queues have no wait object
 *     transmit   no operation is complete on delivery
 *     no_xor     one atomic is missing */
#include "../check.h"

#include <dlfcn.h>
#include <rdma/fi_atomic.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_rma.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

typedef struct region {
    struct fid_mr mr;
    struct fid_mr *real;
    const char *base;
    size_t bytes;
    const struct fid *endpoint;
    bool enabled;
} region_t;

static struct fi_ops_fabric real_fabric, fabric_ops;
static struct fi_ops_domain real_domain, domain_ops;
static struct fi_ops_mr real_mr, mr_ops;
static struct fi_ops real_endpoint, endpoint_ops;
static struct fi_ops_msg real_msg, msg_ops;
static struct fi_ops_rma real_rma, rma_ops;
static struct fi_ops_atomic real_atomic, atomic_ops;
static _Atomic(const struct fid *) bound_to;
static atomic_int bound_count;

static bool demands(const char *word)
{
    const char *const list = getenv("DEMANDS");
    return list && strstr(list, word);
}

static void check_buffer(const struct fid_ep *ep, const void *buffer, size_t bytes,
                         void *const *desc)
{
    if (!demands("local"))
        return;
    const region_t *const region = desc ? *desc : NULL;
    CHECK(region && region->enabled && (const char *)buffer >= region->base &&
          (const char *)buffer + bytes <= region->base + region->bytes);
    CHECK(!demands("endpoint") || region->endpoint == &ep->fid);
}

static bool accepts(void *context, uint64_t flags, size_t bytes)
{
    static atomic_uint calls;
    CHECK(!demands("transmit") || !(flags & FI_DELIVERY_COMPLETE));
    CHECK(!demands("narrow") || !(flags & FI_INJECT) || bytes <= 8);
    if (context && demands("context"))
        memset(context, 0xa5, sizeof(struct fi_context2));
    return !demands("again") || ++calls % 3 != 0;
}

/* A key of the provider's is the address of its memory. */
static uint64_t offset_of(uint64_t address, uint64_t key)
{
    return demands("key") ? address - key : address;
}

static ssize_t on_recv(struct fid_ep *ep, void *buffer, size_t bytes, void *desc, fi_addr_t source,
                       void *context)
{
    check_buffer(ep, buffer, bytes, &desc);
    return accepts(context, 0, 0) ? real_msg.recv(ep, buffer, bytes, NULL, source, context)
                                  : -FI_EAGAIN;
}

static ssize_t on_inject(struct fid_ep *ep, const void *buffer, size_t bytes, fi_addr_t dest)
{
    return accepts(NULL, FI_INJECT, bytes) ? real_msg.inject(ep, buffer, bytes, dest) : -FI_EAGAIN;
}

static ssize_t on_send(struct fid_ep *ep, const struct fi_msg *message, uint64_t flags)
{
    CHECK(!demands("narrow") || message->iov_count == 1);
    for (size_t i = 0; i < message->iov_count; i++)
        check_buffer(ep, message->msg_iov[i].iov_base, message->msg_iov[i].iov_len,
                     &message->desc[i]);
    struct fi_msg plain = *message;
    plain.desc = NULL;
    return accepts(message->context, flags, 0) ? real_msg.sendmsg(ep, &plain, flags) : -FI_EAGAIN;
}

static ssize_t transfer(struct fid_ep *ep, const struct fi_msg_rma *message, uint64_t flags,
                        ssize_t (*real)(struct fid_ep *, const struct fi_msg_rma *, uint64_t))
{
    struct fi_msg_rma plain = *message;
    struct fi_rma_iov there = *message->rma_iov;
    check_buffer(ep, message->msg_iov->iov_base, there.len, message->desc);
    there.addr = offset_of(there.addr, there.key);
    plain.rma_iov = &there;
    plain.desc = (void *[]){NULL};
    return accepts(message->context, flags, there.len) ? real(ep, &plain, flags) : -FI_EAGAIN;
}

static ssize_t on_write(struct fid_ep *ep, const struct fi_msg_rma *message, uint64_t flags)
{
    return transfer(ep, message, flags, real_rma.writemsg);
}

static ssize_t on_read(struct fid_ep *ep, const struct fi_msg_rma *message, uint64_t flags)
{
    return transfer(ep, message, flags, real_rma.readmsg);
}

static ssize_t on_compare(struct fid_ep *ep, const struct fi_msg_atomic *message,
                          const struct fi_ioc *compare, void **compare_desc, size_t compare_count,
                          struct fi_ioc *result, void **result_desc, size_t result_count,
                          uint64_t flags)
{
    struct fi_msg_atomic plain = *message;
    struct fi_rma_ioc there = *message->rma_iov;
    check_buffer(ep, message->msg_iov->addr, 4, message->desc);
    if (compare)
        check_buffer(ep, compare->addr, 4, compare_desc);
    if (result)
        check_buffer(ep, result->addr, 4, result_desc);
    there.addr = offset_of(there.addr, there.key);
    plain.rma_iov = &there;
    plain.desc = NULL;
    if (!accepts(message->context, flags, 8))
        return -FI_EAGAIN;
    if (compare)
        return real_atomic.compwritemsg(ep, &plain, compare, NULL, compare_count, result, NULL,
                                        result_count, flags);
    return result ? real_atomic.readwritemsg(ep, &plain, result, NULL, result_count, flags)
                  : real_atomic.writemsg(ep, &plain, flags);
}

static ssize_t on_fetch(struct fid_ep *ep, const struct fi_msg_atomic *message,
                        struct fi_ioc *result, void **desc, size_t count, uint64_t flags)
{
    return on_compare(ep, message, NULL, NULL, 0, result, desc, count, flags);
}

static ssize_t on_atomic(struct fid_ep *ep, const struct fi_msg_atomic *message, uint64_t flags)
{
    return on_compare(ep, message, NULL, NULL, 0, NULL, NULL, 0, flags);
}

/* Without the modes that this file has added. */
static struct fi_info *as_offered(const struct fi_info *info)
{
    static struct fi_info copy;
    static struct fi_domain_attr domain;
    copy = *info;
    domain = *info->domain_attr;
    domain.mr_mode = 0;
    copy.domain_attr = &domain;
    return &copy;
}

static int close_endpoint(struct fid *fid)
{
    CHECK(fid != bound_to || bound_count == 0);
    return real_endpoint.close(fid);
}

static int open_endpoint(struct fid_domain *domain, struct fi_info *info, struct fid_ep **made,
                         void *context)
{
    CHECK_EQ(real_domain.endpoint(domain, as_offered(info), made, context), 0);
    struct fid_ep *const ep = *made;
    if (!endpoint_ops.size) {
        endpoint_ops = real_endpoint = *ep->fid.ops;
        endpoint_ops.close = close_endpoint;
        msg_ops = real_msg = *ep->msg;
        msg_ops.recv = on_recv;
        msg_ops.inject = on_inject;
        msg_ops.sendmsg = on_send;
        rma_ops = real_rma = *ep->rma;
        rma_ops.writemsg = on_write;
        rma_ops.readmsg = on_read;
        if (ep->atomic)
            atomic_ops = real_atomic = *ep->atomic;
        atomic_ops.writemsg = on_atomic;
        atomic_ops.readwritemsg = on_fetch;
        atomic_ops.compwritemsg = on_compare;
    }
    ep->fid.ops = &endpoint_ops;
    ep->msg = &msg_ops;
    ep->rma = &rma_ops;
    ep->atomic = &atomic_ops;
    return 0;
}

static int close_region(struct fid *fid)
{
    region_t *const region = (region_t *)fid;
    const int result = fi_close(&region->real->fid);
    bound_count -= region->endpoint != NULL;
    free(region);
    return result;
}

static int bind_region(struct fid *fid, struct fid *endpoint, uint64_t flags)
{
    CHECK(demands("endpoint") && flags == 0);
    bound_to = ((region_t *)fid)->endpoint = endpoint;
    bound_count++;
    return 0;
}

static int enable_region(struct fid *fid, int command, void *argument)
{
    region_t *const region = (region_t *)fid;
    CHECK(command == FI_ENABLE && !argument && (region->endpoint || !demands("endpoint")));
    region->enabled = true;
    region->mr.key = region->real->key;
    return 0;
}

static int register_memory(struct fid *domain, const void *base, size_t bytes, uint64_t access,
                           uint64_t offset, uint64_t key, uint64_t flags, struct fid_mr **made,
                           void *context)
{
    static struct fi_ops ops = {
        .size = sizeof ops, .close = close_region, .bind = bind_region, .control = enable_region};
    region_t *const region = malloc(sizeof *region);
    *region =
        (region_t){.mr = {{.ops = &ops}, region, FI_KEY_NOTAVAIL}, .base = base, .bytes = bytes};
    CHECK_EQ(real_mr.reg(domain, base, bytes, access, offset,
                         demands("key") ? (uintptr_t)base : key, flags, &region->real, context),
             0);
    *made = &region->mr;
    return demands("endpoint") ? 0 : fi_mr_enable(*made);
}

static int open_queue(struct fid_domain *domain, struct fi_cq_attr *attributes,
                      struct fid_cq **made, void *context)
{
    return demands("poll") && attributes->wait_obj != FI_WAIT_NONE
               ? -FI_ENOSYS
               : real_domain.cq_open(domain, attributes, made, context);
}

static int query_atomic(struct fid_domain *domain, enum fi_datatype type, enum fi_op op,
                        struct fi_atomic_attr *attributes, uint64_t flags)
{
    return demands("no_xor") && op == FI_BXOR
               ? -FI_EOPNOTSUPP
               : real_domain.query_atomic(domain, type, op, attributes, flags);
}

static int open_domain(struct fid_fabric *fabric, struct fi_info *info, struct fid_domain **made,
                       void *context)
{
    CHECK_EQ(real_fabric.domain(fabric, as_offered(info), made, context), 0);
    domain_ops = real_domain = *(*made)->ops;
    domain_ops.endpoint = open_endpoint;
    domain_ops.cq_open = open_queue;
    domain_ops.query_atomic = query_atomic;
    mr_ops = real_mr = *(*made)->mr;
    mr_ops.reg = register_memory;
    (*made)->ops = &domain_ops;
    (*made)->mr = &mr_ops;
    return 0;
}

static void *real_function(const char *name)
{
    return dlsym(dlopen("libfabric.so.1", RTLD_NOW | RTLD_NOLOAD), name);
}

/* ofi_rxm calls these two as well, for the provider beneath it. */
int fi_fabric(struct fi_fabric_attr *attr, struct fid_fabric **fabric, void *context)
{
    const int result = ((__typeof__(&fi_fabric))real_function("fi_fabric"))(attr, fabric, context);
    if (result != 0 || !strstr(attr->prov_name, "ofi_rxm"))
        return result;
    fabric_ops = real_fabric = *(*fabric)->ops;
    fabric_ops.domain = open_domain;
    (*fabric)->ops = &fabric_ops;
    return 0;
}

int fi_getinfo(uint32_t version, const char *node, const char *service, uint64_t flags,
               const struct fi_info *hints, struct fi_info **info)
{
    __typeof__(&fi_getinfo) const real = (__typeof__(real))real_function("fi_getinfo");
    if (!hints || !hints->ep_attr || hints->ep_attr->type != FI_EP_RDM)
        return real(version, node, service, flags, hints, info);
    const int modes = (demands("local") ? FI_MR_LOCAL : 0) |
                      (demands("endpoint") ? FI_MR_ENDPOINT : 0) |
                      (demands("key") ? FI_MR_PROV_KEY | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED : 0);
    if (modes & ~hints->domain_attr->mr_mode ||
        (demands("context") && !(hints->mode & FI_CONTEXT2)) ||
        (demands("transmit") && hints->tx_attr->op_flags & FI_DELIVERY_COMPLETE))
        return -FI_ENODATA;
    const int result = real(version, node, service, flags, hints, info);
    for (struct fi_info *offer = result ? NULL : *info; offer; offer = offer->next) {
        offer->domain_attr->mr_mode = modes;
        if (demands("narrow")) {
            offer->tx_attr->iov_limit = 1;
            offer->tx_attr->inject_size = 8;
        }
    }
    return result;
}
