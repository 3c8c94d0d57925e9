/* Lets the active messages take a const payload. Programs include <shmemx.h>.
 *
 * The routines keep their `void *` prototypes, which programs point to and tools define again.
 * Where a parenthesis follows the name, it stands for a second declaration of the same symbol that
 * takes either kind of pointer, and that such a definition also matches. */
#ifndef TESSERA_EXT_AM_CONST_H
#define TESSERA_EXT_AM_CONST_H

#ifdef __GNUC__
#pragma GCC system_header

#ifdef __cplusplus
typedef void *tsr_am_payload_t;
extern "C" {
#else
typedef union __attribute__((__transparent_union__)) {
    void *tsr_variable;
    const void *tsr_constant;
} tsr_am_payload_t;
#endif

TSR_DIRECT void tsr_shmemx_am_request(int, int, tsr_am_payload_t,
                                      size_t) __asm__("shmemx_am_request");
TSR_DIRECT void tsr_shmemx_am_reply(int, tsr_am_payload_t, size_t,
                                    shmemx_am_token_t) __asm__("shmemx_am_reply");

#ifdef __cplusplus
}

/* Templates, so that a null pointer has one match. */
extern "C++" {
template <typename tsr_type>
inline void tsr_shmemx_am_request(int tsr_pe, int tsr_id, const tsr_type *tsr_payload,
                                  size_t tsr_bytes)
{
    tsr_shmemx_am_request(tsr_pe, tsr_id,
                          const_cast<void *>(static_cast<const void *>(tsr_payload)), tsr_bytes);
}

template <typename tsr_type>
inline void tsr_shmemx_am_reply(int tsr_id, const tsr_type *tsr_payload, size_t tsr_bytes,
                                shmemx_am_token_t tsr_token)
{
    tsr_shmemx_am_reply(tsr_id, const_cast<void *>(static_cast<const void *>(tsr_payload)),
                        tsr_bytes, tsr_token);
}
}
#endif

#define shmemx_am_request(...) tsr_shmemx_am_request(__VA_ARGS__)
#define shmemx_am_reply(...) tsr_shmemx_am_reply(__VA_ARGS__)
#endif

#endif
