# The hostile network: a library that is preloaded in front of Tessera. See docs/checking.md.
hostile_wrappers = oshmem/tools/hostile/wrappers.c
$(hostile_wrappers): $(api_model) oshmem/api/generator/Hostile.pm oshmem/api/generator/Library.pm
	$(api_generate) Hostile $@ $(api_description)
MAINTAINERCLEANFILES += $(hostile_wrappers)
EXTRA_DIST += oshmem/api/generator/Hostile.pm

lib_LTLIBRARIES += libtessera_hostile.la
libtessera_hostile_la_SOURCES = $(hostile_wrappers) oshmem/tools/hostile/calls.c \
    oshmem/tools/hostile/hostile.h oshmem/tools/hostile/queue.c oshmem/tools/interpose/interpose.c
libtessera_hostile_la_LDFLAGS = $(component_link_flags) -Wl,-rpath,'$$ORIGIN'
libtessera_hostile_la_LIBADD = libtessera.la -ldl
