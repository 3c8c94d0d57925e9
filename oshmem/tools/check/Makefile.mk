# The checker: a library that is preloaded in front of Tessera. See docs/checking.md.
check_wrappers = oshmem/tools/check/wrappers.c
$(check_wrappers): $(api_model) oshmem/api/generator/Checker.pm oshmem/api/generator/Library.pm
	$(api_generate) Checker $@ $(api_description)
MAINTAINERCLEANFILES += $(check_wrappers)
EXTRA_DIST += oshmem/api/generator/Checker.pm

lib_LTLIBRARIES += libtessera_check.la
libtessera_check_la_SOURCES = $(check_wrappers) opal/process/mapping.c opal/process/symbols.c opal/process/variable.c \
    oshmem/tools/check/access.c oshmem/tools/check/check.h oshmem/tools/check/collectives.c \
    oshmem/tools/check/deadlock.c oshmem/tools/check/handles.c oshmem/tools/check/heap.c \
    oshmem/tools/check/init.c oshmem/tools/check/locks.c oshmem/tools/check/match.c \
    oshmem/tools/check/monitor.c oshmem/tools/check/private.h oshmem/tools/check/registry.c \
    oshmem/tools/check/report.c oshmem/tools/check/sources.c oshmem/tools/check/threads.c
libtessera_check_la_LDFLAGS = $(component_link_flags) -Wl,-rpath,'$$ORIGIN'
libtessera_check_la_LIBADD = libtessera.la -ldl
