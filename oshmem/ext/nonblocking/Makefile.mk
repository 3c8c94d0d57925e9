api_description += $(srcdir)/oshmem/api/description/nonblocking.api \
    $(srcdir)/oshmem/api/description/request.api
api_definitions += oshmem/api/nonblocking.c oshmem/api/request.c
api_manual += oshmem/api/manual/nonblocking.txt oshmem/api/manual/request.txt
ext_HEADERS += include/tessera/ext/request.h
libtessera_la_SOURCES += oshmem/ext/nonblocking/calls.c oshmem/ext/nonblocking/calls.h \
    oshmem/ext/nonblocking/handle.h oshmem/ext/nonblocking/queue.c oshmem/ext/nonblocking/queue.h \
    oshmem/ext/nonblocking/request.c oshmem/ext/nonblocking/request.h
