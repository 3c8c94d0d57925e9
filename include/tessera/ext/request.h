/* The type of <shmemx.h>'s requests. See shmemx_wait_req(3). */
#ifndef TESSERA_EXT_REQUEST_H
#define TESSERA_EXT_REQUEST_H

typedef void *shmemx_request_handle_t;

#endif
