# One non-recursive build. Each folder adds to these variables in its own Makefile.mk.
ACLOCAL_AMFLAGS = -I config
AM_CFLAGS = -std=c11 -Wall -Wextra -fvisibility=hidden -fno-plt -falign-functions=64 -pthread

# Installed files find each other by relative paths, so that an installed tree can move.
from_bindir = realpath -ms --relative-to='$(bindir)'
from_libdir = realpath -ms --relative-to='$(libdir)'

# Components see the installed headers and their own folder, as an outside author's do.
SDK_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir)/include
AM_CPPFLAGS = $(SDK_CPPFLAGS) -I$(top_builddir)/include -I$(top_srcdir) -DTESSERA_NO_INLINE \
    $(PMIX_CFLAGS) $(HWLOC_CFLAGS) $(LIBEVENT_CFLAGS) \
    -DTSR_SYSCONFDIR="\"$$($(from_libdir) '$(sysconfdir)')\""
component_link_flags = -module -avoid-version -Wl,-z,defs
tool_link_flags = -Wl,-rpath,'$$ORIGIN'/"$$($(from_bindir) '$(libdir)')"
componentdir = $(libdir)/tessera

bin_PROGRAMS =
check_PROGRAMS =
component_LTLIBRARIES =
dist_man_MANS =
noinst_LTLIBRARIES =
BUILT_SOURCES =
CLEANFILES =
MAINTAINERCLEANFILES =
EXTRA_DIST = autogen.pl quickstart .ci .clang-format .clang-tidy
TESTS =
# Targets that folders hook into install and uninstall.
INSTALL_HOOKS =
UNINSTALL_HOOKS =

# The number in the soname. It rises only if old programs or plug-ins stop working.
abi_version = 0

lib_LTLIBRARIES = libtessera.la
libtessera_la_SOURCES =
nodist_libtessera_la_SOURCES =
libtessera_la_LIBADD = $(PMIX_LIBS) $(HWLOC_LIBS) -ldl
libtessera_la_LDFLAGS = -version-info $(abi_version):0:0 -Wl,-z,defs -Wl,-z,nodelete
EXTRA_libtessera_la_DEPENDENCIES =

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = tessera.pc
cmakedir = $(libdir)/cmake/Tessera
cmake_DATA = TesseraConfig.cmake TesseraConfigVersion.cmake
package_templates = config/tessera.pc.in config/TesseraConfig.cmake.in \
    config/TesseraConfigVersion.cmake.in
CLEANFILES += $(pkgconfig_DATA) $(cmake_DATA)
EXTRA_DIST += $(package_templates)

$(pkgconfig_DATA) $(cmake_DATA): $(package_templates) Makefile
	$(AM_V_GEN)sed -e "s|@PREFIX[@]|$$($(from_libdir) '$(prefix)')|" \
	    -e "s|@BINDIR[@]|$$($(from_libdir) '$(bindir)')|" \
	    -e "s|@INCLUDEDIR[@]|$$($(from_libdir) '$(includedir)')|" \
	    -e 's|@SONAME[@]|libtessera.so.$(abi_version)|' \
	    -e 's|@VERSION[@]|$(VERSION)|' $(srcdir)/config/$@.in >$@

include config/found.mk

# Components are relinked against the installed library, so it goes first.
install_components = install-componentLTLIBRARIES
$(install_components): install-libLTLIBRARIES

install-data-hook: $(INSTALL_HOOKS)

# Our own folders go too, unless a user has put files in them.
uninstall-hook: $(UNINSTALL_HOOKS)
	for folder in '$(componentdir)' '$(cmakedir)' '$(sdkdir)' '$(mppdir)' '$(pkgdatadir)' \
	    '$(docdir)' '$(datadir)/modulefiles'; do \
	    test ! -d '$(DESTDIR)'"$$folder" || \
	        find '$(DESTDIR)'"$$folder" -type d -empty -delete || exit; done

# Folders that are distributed whole bring along what tests and editors leave in them.
dist-hook:
	find '$(distdir)' \( -name '*.log' -o -name '*.trs' -o -name '*~' -o -name __pycache__ \
	    -o -name '*.l[ao]' -o -name .libs -o -name .deps -o -name .dirstamp \) \
	    -prune -exec rm -rf {} +
