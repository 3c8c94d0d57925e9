bin_PROGRAMS += oshrun
dist_man_MANS += docs/man/oshrun.1
dist_pkgdata_DATA = oshmem/tools/oshrun/lsan.supp
oshrun_SOURCES = oshmem/tools/oshrun/main.c opal/util/message.c
oshrun_SOURCES += oshmem/tools/oshrun/cmdline/binding.c oshmem/tools/oshrun/cmdline/binding.h \
    oshmem/tools/oshrun/cmdline/handover.c oshmem/tools/oshrun/cmdline/handover.h \
    oshmem/tools/oshrun/cmdline/hosts.c oshmem/tools/oshrun/cmdline/hosts.h \
    oshmem/tools/oshrun/cmdline/options.c oshmem/tools/oshrun/cmdline/options.h \
    oshmem/tools/oshrun/cmdline/preload.c oshmem/tools/oshrun/cmdline/preload.h \
    oshmem/tools/oshrun/cmdline/profile.c oshmem/tools/oshrun/cmdline/profile.h \
    oshmem/tools/oshrun/cmdline/settings.c oshmem/tools/oshrun/cmdline/settings.h \
    oshmem/tools/oshrun/cmdline/translate.c oshmem/tools/oshrun/cmdline/translate.h
oshrun_SOURCES += oshmem/tools/oshrun/job/descendants.c oshmem/tools/oshrun/job/descendants.h \
    oshmem/tools/oshrun/job/guard.c oshmem/tools/oshrun/job/guard.h oshmem/tools/oshrun/job/job.c \
    oshmem/tools/oshrun/job/job.h oshmem/tools/oshrun/job/output.c \
    oshmem/tools/oshrun/job/output.h oshmem/tools/oshrun/job/spawn.c \
    oshmem/tools/oshrun/job/spawn.h oshmem/tools/oshrun/job/status_report.c \
    oshmem/tools/oshrun/job/status_report.h
oshrun_SOURCES += oshmem/tools/oshrun/job/outlet.c oshmem/tools/oshrun/job/outlet.h
oshrun_SOURCES += oshmem/tools/oshrun/server/gate.c oshmem/tools/oshrun/server/gate.h \
    oshmem/tools/oshrun/server/pmi.c oshmem/tools/oshrun/server/pmi.h \
    oshmem/tools/oshrun/server/server.c oshmem/tools/oshrun/server/server.h \
    oshmem/tools/oshrun/server/service.c oshmem/tools/oshrun/server/service.h
oshrun_SOURCES += oshmem/tools/oshrun/cmdline/processors.c oshmem/tools/oshrun/cmdline/processors.h \
    oshmem/tools/oshrun/cmdline/rankfile.c oshmem/tools/oshrun/cmdline/rankfile.h
oshrun_SOURCES += oshmem/tools/oshrun/util/util.c oshmem/tools/oshrun/util/util.h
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
