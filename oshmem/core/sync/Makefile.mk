libtessera_la_SOURCES += oshmem/core/sync/lock.c oshmem/core/sync/lock.h \
    oshmem/core/sync/wait_until.c oshmem/core/sync/wait_until.h
