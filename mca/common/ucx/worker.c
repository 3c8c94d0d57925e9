/* UCX's workers and endpoints, and what arrives on them. */
#include "private.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Our packets always come whole. A stranger's may instead ask for a rendezvous. */
static ucs_status_t on_packet(void *owner, const void *header, size_t header_length, void *data,
                              size_t length, const ucp_am_recv_param_t *param)
{
    if (param->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV)
        return UCS_OK;
    if (header_length)
        tsr_net_receive(owner, header, header_length, data, length);
    else
        tsr_net_receive(owner, data, length, NULL, 0);
    return UCS_OK;
}

/* UCX uses a device's atomics only if it has every operation in both widths, which rc_verbs has
 * not. It tells its choice only in this listing. */
static bool uses_device_atomics(ucp_worker_h worker)
{
    char *text = NULL;
    size_t length = 0;
    FILE *const stream = open_memstream(&text, &length);
    if (!stream)
        tsr_fatal("spml/ucx", "out of memory.");
    ucp_worker_print_info(worker, stream);
    fclose(stream);
    char *const line = strstr(text, " atomics: ");
    if (line)
        line[strcspn(line, "\n")] = '\0';
    const bool device =
        line && (strstr(line, ":rc_") || strstr(line, ":dc_") || strstr(line, ":ugni_"));
    free(text);
    return device;
}

static void create(void *handle)
{
    const ucp_worker_params_t params = {.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE,
                                        .thread_mode = UCS_THREAD_MODE_SERIALIZED};
    tsr_ucx_making_worker = true;
    tsr_ucx_require(ucp_worker_create(tsr_ucx.context, &params, handle), "make a worker");
    tsr_ucx_making_worker = false;
}

tsr_driver_worker_t *tsr_driver_worker_create(tsr_net_worker_t *owner)
{
    tsr_driver_worker_t *const worker = tsr_calloc(1, sizeof *worker);
    tsr_threads_adopt(create, &worker->handle);

    const ucp_am_handler_param_t handler = {
        .field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_FLAGS |
                      UCP_AM_HANDLER_PARAM_FIELD_CB | UCP_AM_HANDLER_PARAM_FIELD_ARG,
        .id = TSR_UCX_PACKET_ID,
        .flags = UCP_AM_FLAG_WHOLE_MSG,
        .cb = on_packet,
        .arg = owner};
    tsr_ucx_require(ucp_worker_set_am_recv_handler(worker->handle, &handler), "receive messages");
    if (!tsr_ucx.has_worker) {
        tsr_driver.atomics = tsr_driver.rma && uses_device_atomics(worker->handle);
        /* In Debian 12's build of UCX 1.13.1, the transports within a node ignore the operand. */
        tsr_driver.no_local_fetching_logic = !tsr_driver.atomics;
    }
    tsr_ucx.has_worker = true;
    return worker;
}

void tsr_driver_worker_destroy(tsr_driver_worker_t *worker)
{
    ucp_worker_destroy(worker->handle);
    for (tsr_driver_endpoint_t *next; worker->endpoints; worker->endpoints = next) {
        next = worker->endpoints->next;
        free(worker->endpoints);
    }
    free(worker);
}

void *tsr_driver_address(tsr_driver_worker_t *worker, size_t *bytes)
{
    ucp_address_t *address;
    tsr_ucx_require(ucp_worker_get_address(worker->handle, &address, bytes),
                    "get the worker's address");
    void *const copy = memcpy(tsr_malloc(*bytes), address, *bytes);
    ucp_worker_release_address(worker->handle, address);
    return copy;
}

static void on_error(void *argument, ucp_ep_h handle, ucs_status_t status)
{
    (void)handle;
    const tsr_driver_endpoint_t *const endpoint = argument;
    tsr_net_broken(endpoint->link, tsr_ucx_peer_failure(status));
}

static void on_connected(void *request, ucs_status_t status, void *argument)
{
    tsr_driver_endpoint_t *const endpoint = argument;
    if (request)
        ucp_request_free(request);
    endpoint->connected = status == UCS_OK;
    if (status != UCS_OK)
        on_error(endpoint, NULL, status);
}

/* UCX's mode for surviving a peer is not asked for: it rules out some transports, the job ends
 * anyway, and the handler is called without it.
 *
 * Nothing is sent until a flush has shown that the peer is there. A first message would queue one
 * of UCX's own, and UCX 1.13 aborts if it finds that in the queue of a refused connection. */
tsr_driver_endpoint_t *tsr_driver_connect(tsr_driver_worker_t *worker, const void *address,
                                          tsr_net_link_t *link)
{
    tsr_driver_endpoint_t *const endpoint = tsr_malloc(sizeof *endpoint);
    *endpoint = (tsr_driver_endpoint_t){
        .link = link, .unheard = TSR_UCX_HEARD_EVERY, .next = worker->endpoints};
    worker->endpoints = endpoint;
    const ucp_ep_params_t params = {.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS |
                                                  UCP_EP_PARAM_FIELD_ERR_HANDLER,
                                    .address = address,
                                    .err_handler = {on_error, endpoint}};
    const ucs_status_t status = ucp_ep_create(worker->handle, &params, &endpoint->handle);
    const ucp_request_param_t param = {.op_attr_mask =
                                           UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA,
                                       .cb.send = on_connected,
                                       .user_data = endpoint};
    if (status != UCS_OK) {
        on_error(endpoint, NULL, status);
        return endpoint;
    }
    ucs_status_ptr_t request = ucp_ep_flush_nbx(endpoint->handle, &param);
    if (!UCS_PTR_IS_PTR(request))
        on_connected(NULL, UCS_PTR_STATUS(request), endpoint);
    return endpoint;
}

int tsr_driver_descriptor(tsr_driver_worker_t *worker)
{
    int fd = -1;
    if (tsr_ucx.has_wakeup)
        tsr_ucx_require(ucp_worker_get_efd(worker->handle, &fd), "wait for messages");
    return fd;
}

bool tsr_driver_arm(tsr_driver_worker_t *worker)
{
    const ucs_status_t status = ucp_worker_arm(worker->handle);
    if (status != UCS_ERR_BUSY)
        tsr_ucx_require(status, "wait for messages");
    return status == UCS_OK;
}
