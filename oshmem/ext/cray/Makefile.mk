api_description += $(srcdir)/oshmem/api/description/cray.api
api_definitions += oshmem/api/cray.c
api_manual += oshmem/api/manual/cray.txt
ext_HEADERS += include/tessera/ext/cray.h
libtessera_la_SOURCES += oshmem/ext/cray/alltoallv.c oshmem/ext/cray/alltoallv.h
