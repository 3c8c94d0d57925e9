api_description += $(srcdir)/oshmem/api/description/nonblocking.api
api_definitions += oshmem/api/nonblocking.c
api_manual += oshmem/api/manual/nonblocking.txt
libtessera_la_SOURCES += oshmem/ext/nonblocking/calls.c oshmem/ext/nonblocking/calls.h \
    oshmem/ext/nonblocking/queue.c oshmem/ext/nonblocking/queue.h
