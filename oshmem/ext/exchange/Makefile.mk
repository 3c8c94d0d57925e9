api_description += $(srcdir)/oshmem/api/description/exchange.api
api_definitions += oshmem/api/exchange.c
api_manual += oshmem/api/manual/exchange.txt
ext_HEADERS += include/tessera/ext/exchange.h
libtessera_la_SOURCES += oshmem/ext/exchange/exchange.c oshmem/ext/exchange/exchange.h
