/* libfabric's endpoints, and what arrives on them. */
#include "private.h"

#include <rdma/fi_cm.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void give_back(tsr_ofi_context_t *context)
{
    context->next = *context->home;
    *context->home = context;
}

static void post_receives(tsr_driver_worker_t *worker)
{
    for (tsr_ofi_context_t *context; (context = worker->unposted);) {
        const ssize_t result = fi_recv(worker->ep, context->buffer, tsr_ofi.message_max,
                                       tsr_ofi_descriptor(worker->region), FI_ADDR_UNSPEC, context);
        if (result == -FI_EAGAIN)
            return;
        tsr_ofi_require(result, "receive messages");
        worker->unposted = context->next;
    }
}

static void open_queue(tsr_driver_worker_t *worker)
{
    struct fi_cq_attr attributes = {.size = sizeof worker->contexts / sizeof *worker->contexts,
                                    .format = FI_CQ_FORMAT_MSG,
                                    .wait_obj = FI_WAIT_FD};
    worker->descriptor = -1;
    if (!tsr_ofi.provider->poll_always &&
        fi_cq_open(tsr_ofi.domain, &attributes, &worker->cq, NULL) == 0) {
        if (fi_control(&worker->cq->fid, FI_GETWAIT, &worker->descriptor) != 0)
            worker->descriptor = -1;
        return;
    }
    attributes.wait_obj = FI_WAIT_NONE;
    tsr_ofi_require(fi_cq_open(tsr_ofi.domain, &attributes, &worker->cq, NULL), "make a queue");
}

static void open_endpoint(void *argument)
{
    tsr_driver_worker_t *const worker = argument;
    open_queue(worker);
    struct fi_av_attr attributes = {.type = tsr_ofi.info->domain_attr->av_type};
    tsr_ofi_require(fi_av_open(tsr_ofi.domain, &attributes, &worker->av, NULL), "list addresses");
    tsr_ofi_require(fi_endpoint(tsr_ofi.domain, tsr_ofi.info, &worker->ep, NULL), "make a worker");
    tsr_ofi_require(fi_ep_bind(worker->ep, &worker->av->fid, 0), "make a worker");
    tsr_ofi_require(fi_ep_bind(worker->ep, &worker->cq->fid, FI_TRANSMIT | FI_RECV),
                    "make a worker");
    tsr_ofi_require(fi_enable(worker->ep), "start a worker");
}

/* Pages of their own, which take memory only as they are used or pinned. */
static void make_buffers(tsr_driver_worker_t *worker)
{
    const size_t bytes = tsr_round_up((TSR_OFI_RECEIVES + TSR_OFI_SENDS) * tsr_ofi.message_max,
                                      (size_t)getpagesize());
    worker->buffers = aligned_alloc((size_t)getpagesize(), bytes);
    const char *failure = worker->buffers ? NULL : "out of memory";
    if (!failure && tsr_driver.registers_local)
        failure = tsr_driver_register(worker->buffers, bytes, false, &worker->region);
    if (failure)
        tsr_fatal(tsr_driver.where, "cannot make %zu bytes of buffers: %s.%s", bytes, failure,
                  tsr_net_memlock_advice(bytes));

    for (size_t i = 0; i < sizeof worker->contexts / sizeof *worker->contexts; i++) {
        tsr_ofi_context_t *const context = &worker->contexts[i];
        context->home = &worker->idle;
        if (i < TSR_OFI_RECEIVES + TSR_OFI_SENDS) {
            context->home = i < TSR_OFI_RECEIVES ? &worker->unposted : &worker->idle_sends;
            context->buffer = worker->buffers + i * tsr_ofi.message_max;
        }
        give_back(context);
    }
}

tsr_driver_worker_t *tsr_driver_worker_create(tsr_net_worker_t *owner)
{
    tsr_driver_worker_t *const worker = tsr_calloc(1, sizeof *worker);
    worker->owner = owner;
    tsr_threads_adopt(open_endpoint, worker);
    if (!tsr_ofi.first)
        tsr_ofi.first = worker;
    make_buffers(worker);
    post_receives(worker);
    return worker;
}

void tsr_ofi_worker_close(tsr_driver_worker_t *worker)
{
    const bool region_is_bound = tsr_ofi_demands(FI_MR_ENDPOINT);
    if (worker->region && region_is_bound)
        tsr_driver_deregister(worker->region);
    fi_close(&worker->ep->fid);
    fi_close(&worker->av->fid);
    fi_close(&worker->cq->fid);
    if (worker->region && !region_is_bound)
        tsr_driver_deregister(worker->region);
    for (tsr_driver_endpoint_t *next; worker->endpoints; worker->endpoints = next) {
        next = worker->endpoints->next;
        free(worker->endpoints);
    }
    if (worker == tsr_ofi.first)
        tsr_ofi.first = NULL;
    free(worker->buffers);
    free(worker);
}

/* An endpoint must outlast the registrations that are bound to it. */
void tsr_driver_worker_destroy(tsr_driver_worker_t *worker)
{
    if (worker != tsr_ofi.first || !tsr_ofi_demands(FI_MR_ENDPOINT))
        tsr_ofi_worker_close(worker);
}

void *tsr_driver_address(tsr_driver_worker_t *worker, size_t *bytes)
{
    char name[256];
    *bytes = sizeof name;
    tsr_ofi_require(fi_getname(&worker->ep->fid, name, bytes), "get the worker's address");
    return memcpy(tsr_malloc(*bytes), name, *bytes);
}

tsr_driver_endpoint_t *tsr_driver_connect(tsr_driver_worker_t *worker, const void *address,
                                          tsr_net_link_t *link)
{
    tsr_driver_endpoint_t *const endpoint = tsr_malloc(sizeof *endpoint);
    *endpoint = (tsr_driver_endpoint_t){worker, FI_ADDR_NOTAVAIL, worker->endpoints};
    worker->endpoints = endpoint;
    if (fi_av_insert(worker->av, address, 1, &endpoint->address, 0, NULL) != 1)
        tsr_net_broken(link, "this PE's provider does not take its address");
    return endpoint;
}

/* A receive fails only for a stranger's message that is too long, or a peer that has gone. */
static void take_error(tsr_driver_worker_t *worker)
{
    struct fi_cq_err_entry error = {0};
    if (fi_cq_readerr(worker->cq, &error, 0) != 1 || !error.op_context)
        return;
    tsr_ofi_context_t *const context = error.op_context;
    if (context->request)
        tsr_net_fail(context->request, fi_strerror(error.err));
    give_back(context);
}

bool tsr_driver_progress(tsr_driver_worker_t *worker)
{
    struct fi_cq_msg_entry entries[16];
    const ssize_t count = fi_cq_read(worker->cq, entries, sizeof entries / sizeof *entries);
    if (count == -FI_EAVAIL)
        take_error(worker);
    for (ssize_t i = 0; i < count; i++) {
        tsr_ofi_context_t *const context = entries[i].op_context;
        if (context->request)
            tsr_net_complete(context->request);
        else
            tsr_net_receive(worker->owner, context->buffer, entries[i].len, NULL, 0);
        give_back(context);
    }
    post_receives(worker);
    return count > 0 || count == -FI_EAVAIL;
}

int tsr_driver_descriptor(tsr_driver_worker_t *worker)
{
    return worker->descriptor;
}

bool tsr_driver_arm(tsr_driver_worker_t *worker)
{
    struct fid *queue = &worker->cq->fid;
    return !worker->unposted && fi_trywait(tsr_ofi.fabric, &queue, 1) == 0;
}
