# The checker: a library that is preloaded in front of Tessera. See docs/checking.md.
check_wrappers = oshmem/tools/check/wrappers.c
$(check_wrappers): $(api_model) oshmem/api/generator/Checker.pm oshmem/api/generator/Library.pm \
    oshmem/api/generator/Races.pm
	$(api_generate) Checker $@ $(api_description)
MAINTAINERCLEANFILES += $(check_wrappers)
EXTRA_DIST += oshmem/api/generator/Checker.pm oshmem/api/generator/Races.pm

lib_LTLIBRARIES += libtessera_check.la
libtessera_check_la_SOURCES = $(check_wrappers) opal/process/mapping.c opal/process/symbols.c opal/process/variable.c \
    oshmem/tools/interpose/interpose.c oshmem/tools/interpose/interpose.h \
    oshmem/tools/check/access.c oshmem/tools/check/check.h oshmem/tools/check/collectives.c \
    oshmem/tools/check/deadlock.c oshmem/tools/check/handles.c oshmem/tools/check/heap.c \
    oshmem/tools/check/init.c oshmem/tools/check/locks.c oshmem/tools/check/match.c \
    oshmem/tools/check/monitor.c oshmem/tools/check/private.h oshmem/tools/check/registry.c \
    oshmem/tools/check/report.c oshmem/tools/check/sources.c oshmem/tools/check/threads.c \
    oshmem/tools/check/races/clock.c oshmem/tools/check/races/clock.h \
    oshmem/tools/check/races/direct.c oshmem/tools/check/races/findings.c \
    oshmem/tools/check/races/messages.c oshmem/tools/check/races/operations.c \
    oshmem/tools/check/races/order.c oshmem/tools/check/races/private.h \
    oshmem/tools/check/races/races.h oshmem/tools/check/races/request.h oshmem/tools/check/races/shadow.c \
    oshmem/tools/check/races/sync.c oshmem/tools/check/races/text.c \
    oshmem/tools/check/races/threads.c
libtessera_check_la_LDFLAGS = $(component_link_flags) -Wl,-rpath,'$$ORIGIN'
libtessera_check_la_LIBADD = libtessera.la -ldl
