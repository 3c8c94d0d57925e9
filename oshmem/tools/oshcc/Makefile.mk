bin_PROGRAMS += oshcc oshc++
dist_man_MANS += docs/man/oshcc.1 docs/man/oshc++.1

wrapper_flags = $(AM_CPPFLAGS) \
    -DWRAPPER_INCDIR="\"$$($(from_bindir) '$(includedir)')\"" \
    -DWRAPPER_LIBDIR="\"$$($(from_bindir) '$(libdir)')\"" \
    -DWRAPPER_DATADIR="\"$$($(from_bindir) '$(pkgdatadir)')\""
oshcc_SOURCES = oshmem/tools/oshcc/oshcc.c
oshcc_CPPFLAGS = $(wrapper_flags) -DWRAPPER_VARIABLE='"OSHMEM_CC"' -DWRAPPER_COMPILER='"$(CC)"'
oshc___SOURCES = oshmem/tools/oshcc/oshcc.c
oshc___CPPFLAGS = $(wrapper_flags) -DWRAPPER_VARIABLE='"OSHMEM_CXX"' -DWRAPPER_COMPILER='"$(CXX)"'

# The other names that build scripts look for. Without pages of their own, man would show Open MPI's.
cxx_wrapper_aliases = oshcxx oshCC shmemc++ shmemcxx shmemCC
INSTALL_HOOKS += install-wrapper-aliases
UNINSTALL_HOOKS += uninstall-wrapper-aliases
install-wrapper-aliases:
	$(MKDIR_P) '$(DESTDIR)$(bindir)' '$(DESTDIR)$(man1dir)'
	cd '$(DESTDIR)$(bindir)' && ln -sf oshcc shmemcc && \
	    for name in $(cxx_wrapper_aliases); do ln -sf oshc++ $$name || exit; done
	for name in shmemcc $(cxx_wrapper_aliases); do \
	    ln -sf oshcc.1 '$(DESTDIR)$(man1dir)'/$$name.1 || exit; done
uninstall-wrapper-aliases:
	for name in shmemcc $(cxx_wrapper_aliases); do \
	    rm -f '$(DESTDIR)$(bindir)'/$$name '$(DESTDIR)$(man1dir)'/$$name.1; done
.PHONY: install-wrapper-aliases uninstall-wrapper-aliases
