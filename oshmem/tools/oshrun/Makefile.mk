bin_PROGRAMS += oshrun
dist_man_MANS += docs/man/oshrun.1
dist_pkgdata_DATA = oshmem/tools/oshrun/lsan.supp
oshrun_SOURCES = \
    oshmem/tools/oshrun/binding.c \
    oshmem/tools/oshrun/binding.h \
    oshmem/tools/oshrun/census.c \
    oshmem/tools/oshrun/census.h \
    oshmem/tools/oshrun/descendants.c \
    oshmem/tools/oshrun/descendants.h \
    oshmem/tools/oshrun/guard.c \
    oshmem/tools/oshrun/guard.h \
    oshmem/tools/oshrun/handover.c \
    oshmem/tools/oshrun/handover.h \
    oshmem/tools/oshrun/hosts.c \
    oshmem/tools/oshrun/hosts.h \
    oshmem/tools/oshrun/job.c \
    oshmem/tools/oshrun/job.h \
    oshmem/tools/oshrun/main.c \
    oshmem/tools/oshrun/options.c \
    oshmem/tools/oshrun/options.h \
    oshmem/tools/oshrun/output.c \
    oshmem/tools/oshrun/output.h \
    oshmem/tools/oshrun/profile.c \
    oshmem/tools/oshrun/profile.h \
    oshmem/tools/oshrun/server.c \
    oshmem/tools/oshrun/server.h \
    oshmem/tools/oshrun/service.c \
    oshmem/tools/oshrun/service.h \
    oshmem/tools/oshrun/settings.c \
    oshmem/tools/oshrun/settings.h \
    oshmem/tools/oshrun/spawn.c \
    oshmem/tools/oshrun/spawn.h \
    oshmem/tools/oshrun/translate.c \
    oshmem/tools/oshrun/translate.h \
    oshmem/tools/oshrun/util.c \
    oshmem/tools/oshrun/util.h
oshrun_CPPFLAGS = $(wrapper_flags)
oshrun_LDADD = libprofile-files.la $(PMIX_LIBS) $(HWLOC_LIBS) $(LIBEVENT_LIBS)

INSTALL_HOOKS += install-oshrun-alias
UNINSTALL_HOOKS += uninstall-oshrun-alias
install-oshrun-alias:
	$(MKDIR_P) '$(DESTDIR)$(bindir)' '$(DESTDIR)$(man1dir)'
	ln -sf oshrun '$(DESTDIR)$(bindir)/shmemrun'
	ln -sf oshrun.1 '$(DESTDIR)$(man1dir)/shmemrun.1'
uninstall-oshrun-alias:
	rm -f '$(DESTDIR)$(bindir)/shmemrun' '$(DESTDIR)$(man1dir)/shmemrun.1'
.PHONY: install-oshrun-alias uninstall-oshrun-alias
