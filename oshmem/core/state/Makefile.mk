libtessera_la_SOURCES += oshmem/core/state/activity.h oshmem/core/state/events.c \
    oshmem/core/state/events.h oshmem/core/state/parameters.c oshmem/core/state/parameters.h \
    oshmem/core/state/state.c oshmem/core/state/state.h oshmem/core/state/symmetric.c
