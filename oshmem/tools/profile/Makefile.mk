# The profiler: see docs/profiling.md. The code that needs no job also serves the tools.
noinst_LTLIBRARIES += libprofile-files.la
libprofile_files_la_SOURCES = oshmem/tools/profile/folder.c oshmem/tools/profile/folder.h \
    oshmem/tools/profile/json.c oshmem/tools/profile/merge.c oshmem/tools/profile/merge.h \
    oshmem/tools/profile/output.c oshmem/tools/profile/output.h oshmem/tools/profile/part.h \
    oshmem/tools/profile/summary.c opal/util/format.c

profile_wrappers = oshmem/tools/profile/wrappers.c
$(profile_wrappers): $(api_model) oshmem/api/generator/Profile.pm
	$(api_generate) Profile $@ $(api_description)

# The page, as one C string for each line.
profile_page = oshmem/tools/profile/report.inc
$(profile_page): oshmem/tools/profile/report.html
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(SED) 's/[\\"?]/\\&/g; s/.*/"&",/' $< >$@

# It is relinked against the installed library, so that goes first.
profilerdir = $(libdir)
profiler_LTLIBRARIES = libtessera-profile.la
install_profiler = install-profilerLTLIBRARIES
$(install_profiler): install-libLTLIBRARIES
libtessera_profile_la_SOURCES = oshmem/tools/profile/init.c oshmem/tools/profile/polling.c \
    oshmem/tools/profile/sampler.c oshmem/tools/profile/record.c \
    oshmem/tools/profile/record.h oshmem/tools/profile/snapshot.c oshmem/tools/profile/tables.h \
    opal/process/symbols.c $(profile_wrappers)
libtessera_profile_la_LIBADD = libprofile-files.la libtessera.la -ldl
libtessera_profile_la_LDFLAGS = -avoid-version -Wl,-z,defs -Wl,-z,nodelete -Wl,-rpath,'$$ORIGIN'

bin_PROGRAMS += oshmem_profile
dist_man_MANS += docs/man/oshmem_profile.1
oshmem_profile_SOURCES = oshmem/tools/profile/oshmem_profile.c oshmem/tools/profile/compare.c \
    oshmem/tools/profile/saved.c oshmem/tools/profile/saved.h opal/util/message.c
oshmem_profile_CPPFLAGS = $(AM_CPPFLAGS)
oshmem_profile_LDADD = libprofile-files.la

BUILT_SOURCES += $(profile_page)
CLEANFILES += $(profile_page)
MAINTAINERCLEANFILES += $(profile_wrappers)
EXTRA_DIST += oshmem/api/generator/Profile.pm oshmem/tools/profile/report.html
