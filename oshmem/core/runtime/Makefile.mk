libtessera_la_SOURCES += oshmem/core/runtime/environment.c oshmem/core/runtime/environment.h \
    oshmem/core/runtime/info.c oshmem/core/runtime/info.h oshmem/core/runtime/init.c \
    oshmem/core/runtime/init.h oshmem/core/runtime/job_exit.c oshmem/core/runtime/job_exit.h \
    oshmem/core/runtime/query.c oshmem/core/runtime/startup.c oshmem/core/runtime/startup.h
libtessera_la_SOURCES += oshmem/core/runtime/death_watch.c oshmem/core/runtime/death_watch.h
libtessera_la_SOURCES += oshmem/core/runtime/output_order.c oshmem/core/runtime/output_order.h
