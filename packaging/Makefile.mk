# How builds and sites find Tessera: other libraries' names, libtessera.a, and the module file.
EXTRA_DIST += config/static.sh debian packaging/spack packaging/tessera.lua.in packaging/tessera.spec

# Builds that name another OpenSHMEM library get links to ours. A name that another package has in
# this prefix is left to it. Those builds compare versions with the specification's.
library_aliases = liboshmem.so libsma.so libopenshmem.so libshmem.so
pkgconfig_aliases = oshmem.pc oshmem-c.pc oshmem-cxx.pc oshmem-fort.pc sandia-openshmem.pc \
    osss-ucx.pc cray-sma.pc openshmem.pc
aliasdir = $(pkgconfigdir)
alias_DATA = tessera-openshmem.pc
tessera-openshmem.pc: tessera.pc
	$(AM_V_GEN)sed 's/^Version: .*/Version: 1.6/' tessera.pc >$@

# $(call link_aliases,FOLDER,TARGET,NAMES)
link_aliases = $(MKDIR_P) '$(DESTDIR)$(1)' && cd '$(DESTDIR)$(1)' && for name in $(3); do \
    if test "$$(readlink $$name)" = $(2); then :; \
    elif test -e $$name || test -L $$name; then echo "Leaving $(1)/$$name, which is not Tessera's."; \
    else ln -s $(2) $$name || exit; fi; done
unlink_aliases = for name in $(3); do \
    test "$$(readlink '$(DESTDIR)$(1)'/$$name)" != $(2) || rm '$(DESTDIR)$(1)'/$$name || exit; done
install-aliases:
	$(call link_aliases,$(libdir),libtessera.so,$(library_aliases))
	$(call link_aliases,$(pkgconfigdir),tessera-openshmem.pc,$(pkgconfig_aliases))
uninstall-aliases:
	$(call unlink_aliases,$(libdir),libtessera.so,$(library_aliases))
	$(call unlink_aliases,$(pkgconfigdir),tessera-openshmem.pc,$(pkgconfig_aliases))
INSTALL_HOOKS += install-aliases
UNINSTALL_HOOKS += uninstall-aliases
.PHONY: install-aliases uninstall-aliases

# The network components stay shared objects: each loads its network's library only when needed.
built_in = $(filter-out %_ucx.la %_ofi.la %_ucc.la,$(component_LTLIBRARIES))
objects_of = $(foreach object,$($(subst /,_,$(subst .,_,$(1)))_OBJECTS), \
    $(dir $(object)).libs/$(notdir $(object:.lo=.o)))
libtessera.a: libtessera.la $(component_LTLIBRARIES) config/static.sh
	$(AM_V_GEN)CC='$(CC)' OBJCOPY='$(OBJCOPY)' AR='$(AR)' $(SHELL) $(srcdir)/config/static.sh $@ \
	    $(foreach part,libtessera.la $(filter %.la,$(libtessera_la_LIBADD)),$(call objects_of,$(part))) \
	    $(foreach component,$(built_in), \
	    : $(patsubst mca_%.la,%,$(notdir $(component))) $(call objects_of,$(component)))
# An empty library with our soname: see opal/mca/catalog.c.
stand-in.so: Makefile
	$(AM_V_CCLD)$(CC) $(LDFLAGS) -shared -Wl,-soname,libtessera.so.$(abi_version) -x c /dev/null -o $@
if STATIC
stand_indir = $(componentdir)/static
stand_in_DATA = stand-in.so
archivedir = $(libdir)
archive_DATA = libtessera.a
endif

moduledir = $(datadir)/modulefiles/tessera
module_DATA = $(VERSION).lua
$(VERSION).lua: packaging/tessera.lua.in Makefile
	$(AM_V_GEN)sed -e "s|@LIBDIR[@]|$$(realpath -ms --relative-to='$(moduledir)' '$(libdir)')|" \
	    -e "s|@PREFIX[@]|$$($(from_libdir) '$(prefix)')|" \
	    -e "s|@BINDIR[@]|$$($(from_libdir) '$(bindir)')|" \
	    -e "s|@MANDIR[@]|$$($(from_libdir) '$(mandir)')|" \
	    -e 's|@VERSION[@]|$(VERSION)|' $(srcdir)/packaging/tessera.lua.in >$@

CLEANFILES += $(alias_DATA) $(module_DATA) libtessera.a stand-in.so
