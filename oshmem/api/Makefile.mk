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
    include/tessera/api/generics.h include/tessera/api/overloads.h \
    include/tessera/api/ext_routines.h include/tessera/api/ext_profiling.h \
    include/tessera/api/ext_generics.h include/tessera/api/ext_overloads.h
api_inline = include/tessera/api/inline.h
api_twins = oshmem/core/rma/twins.inc
api_exports = oshmem/api/exports.map
api_tests = oshmem/api/tests/routines.c oshmem/api/tests/generics.c oshmem/api/tests/inline.c \
    oshmem/api/tests/overloads.cc oshmem/api/tests/wrappers.c
api_links = oshmem/api/man3/links
api_manual = oshmem/api/manual/atomics.txt oshmem/api/manual/collectives.txt \
    oshmem/api/manual/contexts.txt oshmem/api/manual/memory.txt oshmem/api/manual/overview.txt \
    oshmem/api/manual/setup.txt oshmem/api/manual/shared.txt oshmem/api/manual/teams.txt \
    oshmem/api/manual/transfers.txt oshmem/api/manual/waits.txt \
    oshmem/api/generator/Manual.pm oshmem/api/generator/Roff.pm

api_model = $(api_description) oshmem/api/generate.pl oshmem/api/generator/Model.pm \
    oshmem/api/generator/Kinds.pm
api_generate = $(AM_V_GEN)$(PERL) $(srcdir)/oshmem/api/generate.pl

$(api_headers): $(api_model) oshmem/api/generator/Headers.pm
	$(api_generate) Headers $@ $(api_description)
$(api_inline) $(api_twins): $(api_model) oshmem/api/generator/Inline.pm
	$(api_generate) Inline $@ $(api_description)
$(api_definitions) $(api_exports): $(api_model) oshmem/api/generator/Library.pm
	$(api_generate) Library $@ $(api_description)
$(api_tests): $(api_model) oshmem/api/generator/Inline.pm oshmem/api/generator/Tests.pm
	$(api_generate) Tests $@ $(api_description)
$(api_links): $(api_model) $(api_manual)
	@rm -rf $(@D)
	$(api_generate) Manual $@ $(api_description)
# The folder is distributed, and a parallel make has to know where it comes from.
oshmem/api/man3: $(api_links) ;

include_HEADERS = include/shmem.h include/shmemx.h include/pshmem.h include/pshmemx.h
mppdir = $(includedir)/mpp
mpp_HEADERS = include/mpp/shmem.h include/mpp/shmemx.h include/mpp/pshmem.h include/mpp/pshmemx.h
apidir = $(includedir)/tessera/api
api_HEADERS = include/tessera/api/in_place.h include/tessera/api/select.h \
    include/tessera/api/shmem4py.h include/tessera/api/view.h $(api_headers) $(api_inline)
extdir = $(includedir)/tessera/ext
ext_HEADERS =

libtessera_la_SOURCES += oshmem/api/typed.h $(api_definitions)
libtessera_la_LDFLAGS += \
    -Wl,--version-script=$$(test -f $(api_exports) || echo $(srcdir)/)$(api_exports)
EXTRA_libtessera_la_DEPENDENCIES += $(api_exports)

# Some 1,900 names are one-line pages that lead to their family's. The shell writes them itself,
# as running install for each would take seconds.
api_man3 = $(DESTDIR)$(mandir)/man3
install-api-manual: $(api_links)
	$(MKDIR_P) '$(api_man3)'
	$(INSTALL_DATA) $(<D)/*.3 '$(api_man3)'
	umask 022 && while read name page; do \
	    echo ".so man3/$$page" >'$(api_man3)'/$$name || exit; done <$<
uninstall-api-manual: $(api_links)
	test ! -d '$(api_man3)' || { ls $(<D) | grep '\.3$$'; cut -d ' ' -f 1 $<; } \
	    | (cd '$(api_man3)' && xargs rm -f)
.PHONY: install-api-manual uninstall-api-manual
INSTALL_HOOKS += install-api-manual
UNINSTALL_HOOKS += uninstall-api-manual

BUILT_SOURCES += $(api_headers) $(api_inline) $(api_twins)
noinst_DATA = $(api_tests) $(api_links)
MAINTAINERCLEANFILES += $(api_headers) $(api_definitions) $(api_exports) $(api_tests) \
    $(api_inline) $(api_twins) $(api_links) oshmem/api/man3/*.3
EXTRA_DIST += $(api_model) $(api_manual) $(api_exports) $(api_tests) $(api_links) oshmem/api/man3 \
    oshmem/api/README.md oshmem/api/generator/Headers.pm oshmem/api/generator/Library.pm \
    oshmem/api/generator/Inline.pm oshmem/api/generator/Tests.pm $(api_twins)
