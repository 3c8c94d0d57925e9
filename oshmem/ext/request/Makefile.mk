api_description += $(srcdir)/oshmem/api/description/request.api
api_definitions += oshmem/api/request.c
api_manual += oshmem/api/manual/request.txt
ext_HEADERS += include/tessera/ext/request.h
libtessera_la_SOURCES += oshmem/ext/request/handle.h oshmem/ext/request/request.c \
    oshmem/ext/request/request.h
