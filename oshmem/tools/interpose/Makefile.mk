lib_LTLIBRARIES += libtessera_dlopen.la
libtessera_dlopen_la_SOURCES = oshmem/tools/interpose/dlopen.c
libtessera_dlopen_la_LDFLAGS = $(component_link_flags)
libtessera_dlopen_la_LIBADD = -ldl
