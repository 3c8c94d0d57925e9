/* The locks that this PE holds. Any of its threads may release one. */
#include "oshmem/tools/check/private.h"

static tsr_registry_t held = {.lock = PTHREAD_RWLOCK_INITIALIZER};

void tsr_chk_locks_start(void)
{
    tsr_registry_clear(&held);
}

/* Addresses differ between PEs, so a lock goes by its place. */
static tsr_symm_t place_of(const void *lock)
{
    tsr_symm_t place = 0;
    tsr_symm_find(lock, 1, &place);
    return place;
}

void tsr_chk_locking(const tsr_call_t *call, const void *lock, size_t width, bool blocks)
{
    tsr_chk_atomic(call, lock, width, tsr_job()->pe);
    tsr_chk_listening(call);
    if (!blocks)
        return;
    const tsr_object_t *const own =
        tsr_chk_level == SHMEM_THREAD_MULTIPLE ? NULL : tsr_registry_find(&held, lock);
    if (own && (width < sizeof(long) || *(const long *)lock))
        tsr_chk_fail(call,
                     "deadlock: this PE already holds the lock %p, which it took in %s.\n"
                     "Locks are not recursive: call shmem_clear_lock first.",
                     lock, tsr_chk_where(own->made).text);
    tsr_chk_block(&(tsr_blockage_t){.text = "", .claim = TSR_WANTS, .place = place_of(lock)});
}

static bool forget(const tsr_call_t *call, const void *lock)
{
    tsr_object_t *const object = tsr_registry_find(&held, lock);
    if (!object)
        return false;
    tsr_registry_remove(&held, object, call->site);
    free(object);
    return true;
}

void tsr_chk_locked(const tsr_call_t *call, const void *lock)
{
    /* The program may have abandoned a lock that was here, by zeroing or freeing it. */
    forget(call, lock);
    tsr_object_t *const object = tsr_malloc(sizeof *object);
    *object = (tsr_object_t){.start = (uintptr_t)lock, .size = 1, .made = call->site};
    tsr_registry_add(&held, object);
    tsr_race_locked(lock);
}

void tsr_chk_unlocking(const tsr_call_t *call, const void *lock)
{
    tsr_chk_quiet(call, SHMEM_CTX_DEFAULT);
    tsr_race_unlocking(lock);
    if (forget(call, lock))
        return;
    tsr_object_t grave;
    const bool before = tsr_registry_grave(&held, lock, &grave);
    tsr_chk_fail(call, "the lock %p is not held by this PE.\n%s%s.", lock,
                 before ? "It was last released in " : "Call shmem_set_lock first",
                 before ? tsr_chk_where(grave.ended).text : "");
}

size_t tsr_chk_list_held(tsr_party_t *parties, size_t room)
{
    size_t count = 0;
    pthread_rwlock_rdlock(&held.lock);
    for (const tsr_object_t *lock = held.first; lock && count < room; lock = lock->next) {
        tsr_party_t *const party = &parties[count++];
        *party = (tsr_party_t){.pe = tsr_job()->pe, .site = lock->made, .claim = TSR_HOLDS};
        party->place = place_of((const void *)lock->start);
        tsr_chk_name_claim(party, "");
    }
    pthread_rwlock_unlock(&held.lock);
    return count;
}
