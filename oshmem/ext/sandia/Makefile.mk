api_description += $(srcdir)/oshmem/api/description/sandia.api
api_definitions += oshmem/api/sandia.c
api_manual += oshmem/api/manual/sandia.txt
ext_HEADERS += include/tessera/ext/sandia.h
libtessera_la_SOURCES += oshmem/ext/sandia/counters.c oshmem/ext/sandia/counters.h
