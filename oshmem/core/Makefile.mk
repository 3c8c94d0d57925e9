libtessera_la_SOURCES += oshmem/core/active_set.c oshmem/core/active_set.h oshmem/core/amo.c \
    oshmem/core/amo.h oshmem/core/collective.c oshmem/core/collective.h oshmem/core/context.c \
    oshmem/core/context.h oshmem/core/edge.h oshmem/core/environment.c oshmem/core/environment.h \
    oshmem/core/activity.c oshmem/core/activity.h oshmem/core/status.c oshmem/core/status.h \
    oshmem/core/farewell.c oshmem/core/farewell.h oshmem/core/frameworks.c \
    oshmem/core/frameworks.h oshmem/core/group.c oshmem/core/group.h oshmem/core/group_message.c \
    oshmem/core/heap.c oshmem/core/heap.h oshmem/core/hooks.h \
    oshmem/core/life.c oshmem/core/life.h \
    oshmem/core/lock.c oshmem/core/lock.h oshmem/core/query.c oshmem/core/rma.c oshmem/core/rma.h \
    oshmem/core/segment.c oshmem/core/segment.h oshmem/core/startup.c oshmem/core/startup.h \
    oshmem/core/state.h oshmem/core/symmetric.c oshmem/core/team.c oshmem/core/team.h \
    oshmem/core/until.c oshmem/core/until.h oshmem/core/work.c oshmem/core/work.h
