libtessera_la_SOURCES += oshmem/core/group/active_set.c oshmem/core/group/active_set.h \
    oshmem/core/group/collective.c oshmem/core/group/collective.h oshmem/core/group/group.c \
    oshmem/core/group/group.h oshmem/core/group/group_message.c oshmem/core/group/team.c \
    oshmem/core/group/team.h
