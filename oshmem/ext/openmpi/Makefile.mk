api_description += $(srcdir)/oshmem/api/description/openmpi.api
api_definitions += oshmem/api/openmpi.c
api_manual += oshmem/api/manual/openmpi.txt
libtessera_la_SOURCES += oshmem/ext/openmpi/alltoall.c oshmem/ext/openmpi/alltoall.h
