/* Teams: groups that a program makes and holds by handle. */
#ifndef OSHMEM_CORE_GROUP_TEAM_H
#define OSHMEM_CORE_GROUP_TEAM_H

#include "oshmem/core/state/state.h"

#include <shmem.h>
#include <tessera/group.h>

/* The predefined teams. Starting is collective; stopping frees every team that is left. */
void tsr_teams_start(void);
void tsr_teams_stop(void);

/* NULL while the library is stopped. */
extern TSR_HIDDEN tsr_group_t *tsr_world;

tsr_group_t *tsr_team_group_slow(const char *routine, shmem_team_t team);

/* A valid team's group. Anything else is fatal. */
TSR_INLINE tsr_group_t *tsr_team_group(const char *routine, shmem_team_t team)
{
    return team == SHMEM_TEAM_WORLD && tsr_state.npes ? tsr_world
                                                      : tsr_team_group_slow(routine, team);
}

int tsr_api_team_my_pe(const char *routine, shmem_team_t team);
int tsr_api_team_n_pes(const char *routine, shmem_team_t team);
int tsr_api_team_get_config(const char *routine, shmem_team_t team, long mask,
                            shmem_team_config_t *config);
int tsr_api_team_translate_pe(const char *routine, shmem_team_t from, int pe, shmem_team_t to);
int tsr_api_team_split_strided(const char *routine, shmem_team_t parent, int start, int stride,
                               int size, const shmem_team_config_t *config, long mask,
                               shmem_team_t *team);
int tsr_api_team_split_2d(const char *routine, shmem_team_t parent, int xrange,
                          const shmem_team_config_t *x_config, long x_mask, shmem_team_t *x_team,
                          const shmem_team_config_t *y_config, long y_mask, shmem_team_t *y_team);
void tsr_api_team_destroy(const char *routine, shmem_team_t team);

/* Cray's: see shmemx_team_split(3). A color of -1 joins no team. */
void tsr_api_team_split_color(const char *routine, shmem_team_t parent, int color, int key,
                              shmem_team_t *team);
void tsr_api_team_create(const char *routine, shmem_team_t parent, int start, int stride, int size,
                         shmem_team_t *team);
void tsr_api_team_destroy_at(const char *routine, shmem_team_t *team);

int tsr_api_team_create_ctx(const char *routine, shmem_team_t team, long options, shmem_ctx_t *ctx);

/* shmem_ptr passes SHMEM_TEAM_WORLD. */
void *tsr_api_team_ptr(const char *routine, shmem_team_t team, const void *address, int pe);

#endif
