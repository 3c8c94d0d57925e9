# One non-recursive build. Each folder adds to these variables in its own Makefile.mk.
ACLOCAL_AMFLAGS = -I config
AM_CFLAGS = -std=c11 -Wall -Wextra -fvisibility=hidden -fno-plt -falign-functions=64 -pthread

# Components see the installed headers and their own folder, as an outside author's do.
SDK_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir)/include
AM_CPPFLAGS = $(SDK_CPPFLAGS) -I$(top_builddir)/include -I$(top_srcdir) \
    $(PMIX_CFLAGS) $(HWLOC_CFLAGS) $(LIBEVENT_CFLAGS)
component_link_flags = -module -avoid-version -Wl,-z,defs
tool_link_flags = -Wl,-rpath,'$$ORIGIN/../lib'
componentdir = $(libdir)/tessera

bin_PROGRAMS =
check_PROGRAMS =
component_LTLIBRARIES =
dist_man_MANS =
noinst_LTLIBRARIES =
BUILT_SOURCES =
CLEANFILES =
MAINTAINERCLEANFILES =
EXTRA_DIST = autogen.pl
TESTS =
# Targets that folders hook into install and uninstall.
INSTALL_HOOKS =
UNINSTALL_HOOKS =

lib_LTLIBRARIES = libtessera.la
libtessera_la_SOURCES =
nodist_libtessera_la_SOURCES =
libtessera_la_LIBADD = $(PMIX_LIBS) $(HWLOC_LIBS) -ldl
libtessera_la_LDFLAGS = -version-info 0:0:0 -Wl,-z,defs -Wl,-z,nodelete
EXTRA_libtessera_la_DEPENDENCIES =

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = tessera.pc
CLEANFILES += tessera.pc
EXTRA_DIST += config/tessera.pc.in

# Its folders are relative to the file itself, so that an installed tree can move.
from_pkgconfigdir = realpath -ms --relative-to='$(pkgconfigdir)'
tessera.pc: config/tessera.pc.in Makefile
	$(AM_V_GEN)sed -e "s|@PREFIX[@]|$$($(from_pkgconfigdir) '$(prefix)')|" \
	    -e "s|@INCLUDEDIR[@]|$$($(from_pkgconfigdir) '$(includedir)')|" \
	    -e 's|@VERSION[@]|$(VERSION)|' $(srcdir)/config/tessera.pc.in >$@

include config/found.mk

# Components are relinked against the installed library, so it goes first.
install_components = install-componentLTLIBRARIES
$(install_components): install-libLTLIBRARIES

install-data-hook: $(INSTALL_HOOKS)
uninstall-hook: $(UNINSTALL_HOOKS)
