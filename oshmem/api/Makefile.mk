# The public headers and everything that is generated from the API description (see README.md).
# Generated files are distributed, so a release finds them in the source folder.
api_description = $(srcdir)/oshmem/api/description/types.api \
    $(srcdir)/oshmem/api/description/setup.api $(srcdir)/oshmem/api/description/memory.api \
    $(srcdir)/oshmem/api/description/teams.api $(srcdir)/oshmem/api/description/contexts.api \
    $(srcdir)/oshmem/api/description/put.api $(srcdir)/oshmem/api/description/get.api \
    $(srcdir)/oshmem/api/description/atomics.api $(srcdir)/oshmem/api/description/signals.api \
    $(srcdir)/oshmem/api/description/collectives.api $(srcdir)/oshmem/api/description/waits.api
api_definitions = oshmem/api/setup.c oshmem/api/memory.c oshmem/api/teams.c \
    oshmem/api/contexts.c oshmem/api/put.c oshmem/api/get.c oshmem/api/atomics.c \
    oshmem/api/signals.c oshmem/api/collectives.c oshmem/api/waits.c
api_headers = include/tessera/api/routines.h include/tessera/api/profiling.h \
    include/tessera/api/generics.h include/tessera/api/overloads.h
api_exports = oshmem/api/exports.map
api_tests = oshmem/api/tests/routines.c oshmem/api/tests/generics.c \
    oshmem/api/tests/overloads.cc oshmem/api/tests/wrappers.c

api_model = $(api_description) oshmem/api/generate.pl oshmem/api/generator/Model.pm
api_generate = $(AM_V_GEN)$(PERL) $(srcdir)/oshmem/api/generate.pl

$(api_headers): $(api_model) oshmem/api/generator/Headers.pm
	$(api_generate) Headers $@ $(api_description)
$(api_definitions) $(api_exports): $(api_model) oshmem/api/generator/Library.pm
	$(api_generate) Library $@ $(api_description)
$(api_tests): $(api_model) oshmem/api/generator/Tests.pm
	$(api_generate) Tests $@ $(api_description)

include_HEADERS = include/shmem.h include/shmemx.h include/pshmem.h include/pshmemx.h
mppdir = $(includedir)/mpp
mpp_HEADERS = include/mpp/shmem.h include/mpp/shmemx.h include/mpp/pshmem.h include/mpp/pshmemx.h
apidir = $(includedir)/tessera/api
api_HEADERS = include/tessera/api/select.h $(api_headers)

libtessera_la_SOURCES += oshmem/api/typed.h $(api_definitions)
libtessera_la_LDFLAGS += \
    -Wl,--version-script=$$(test -f $(api_exports) || echo $(srcdir)/)$(api_exports)
EXTRA_libtessera_la_DEPENDENCIES += $(api_exports)

BUILT_SOURCES += $(api_headers)
all-local: $(api_tests)
MAINTAINERCLEANFILES += $(api_headers) $(api_definitions) $(api_exports) $(api_tests)
EXTRA_DIST += $(api_model) $(api_exports) $(api_tests) oshmem/api/generator/Headers.pm \
    oshmem/api/generator/Library.pm oshmem/api/generator/Tests.pm
