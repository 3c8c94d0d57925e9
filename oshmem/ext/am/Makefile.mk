api_description += $(srcdir)/oshmem/api/description/am.api
api_definitions += oshmem/api/am.c
api_manual += oshmem/api/manual/am.txt
ext_HEADERS += include/tessera/ext/am.h include/tessera/ext/am_const.h
libtessera_la_SOURCES += oshmem/ext/am/am.h oshmem/ext/am/calls.c oshmem/ext/am/dispatch.c \
    oshmem/ext/am/mutex.c oshmem/ext/am/private.h oshmem/ext/am/receive.c oshmem/ext/am/ring.h \
    oshmem/ext/am/rings.c oshmem/ext/am/send.c oshmem/ext/am/table.c
