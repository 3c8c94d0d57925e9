#include "oshmem/tools/check/private.h"

#include <search.h>

/* Objects that overlap are equal. */
static int compare(const void *left, const void *right)
{
    const tsr_object_t *const a = left;
    const tsr_object_t *const b = right;
    return (a->start >= b->start + b->size) - (b->start >= a->start + a->size);
}

void tsr_registry_add(tsr_registry_t *registry, tsr_object_t *object)
{
    pthread_rwlock_wrlock(&registry->lock);
    if (!tsearch(object, &registry->tree, compare))
        tsr_fatal("check", "out of memory.");
    object->next = registry->first;
    if (object->next)
        object->next->previous = object;
    registry->first = object;
    pthread_rwlock_unlock(&registry->lock);
}

static tsr_object_t *find(const tsr_registry_t *registry, const void *address)
{
    const tsr_object_t key = {.start = (uintptr_t)address, .size = 1};
    tsr_object_t *const *const node = tfind(&key, &registry->tree, compare);
    return node ? *node : NULL;
}

tsr_object_t *tsr_registry_find(tsr_registry_t *registry, const void *address)
{
    pthread_rwlock_rdlock(&registry->lock);
    tsr_object_t *const object = find(registry, address);
    pthread_rwlock_unlock(&registry->lock);
    return object;
}

/* For a thread that cannot know that the object will stay. */
bool tsr_registry_copy(tsr_registry_t *registry, const void *address, tsr_object_t *copy)
{
    pthread_rwlock_rdlock(&registry->lock);
    const tsr_object_t *const object = find(registry, address);
    if (object)
        *copy = *object;
    pthread_rwlock_unlock(&registry->lock);
    return object != NULL;
}

void tsr_registry_remove(tsr_registry_t *registry, tsr_object_t *object, void *site)
{
    pthread_rwlock_wrlock(&registry->lock);
    tdelete(object, &registry->tree, compare);
    *(object->previous ? &object->previous->next : &registry->first) = object->next;
    if (object->next)
        object->next->previous = object->previous;
    object->ended = site;
    registry->graves[registry->buried++ % TSR_GRAVES] = *object;
    registry->removals++;
    pthread_rwlock_unlock(&registry->lock);
}

/* The latest that held the address. */
bool tsr_registry_grave(tsr_registry_t *registry, const void *address, tsr_object_t *grave)
{
    bool found = false;
    pthread_rwlock_rdlock(&registry->lock);
    for (size_t age = 1; !found && age <= tsr_min(registry->buried, TSR_GRAVES); age++) {
        *grave = registry->graves[(registry->buried - age) % TSR_GRAVES];
        found = (uintptr_t)address - grave->start < grave->size;
    }
    pthread_rwlock_unlock(&registry->lock);
    return found;
}

void tsr_registry_clear(tsr_registry_t *registry)
{
    pthread_rwlock_wrlock(&registry->lock);
    tdestroy(registry->tree, free);
    registry->tree = NULL;
    registry->first = NULL;
    registry->buried = 0;
    registry->removals++;
    pthread_rwlock_unlock(&registry->lock);
}
