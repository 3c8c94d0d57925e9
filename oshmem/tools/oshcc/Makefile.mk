bin_PROGRAMS += oshcc oshc++
dist_man_MANS += docs/man/oshcc.1 docs/man/oshc++.1

wrapper_flags = $(AM_CPPFLAGS) \
    -DWRAPPER_INCDIR="\"$$($(from_bindir) '$(includedir)')\"" \
    -DWRAPPER_LIBDIR="\"$$($(from_bindir) '$(libdir)')\"" \
    -DWRAPPER_DATADIR="\"$$($(from_bindir) '$(pkgdatadir)')\""
# What a program needs beside libtessera.a.
static_link_flags = -Wl,--export-dynamic $(PMIX_LIBS) $(HWLOC_LIBS) -ldl
compiler_wrapper_flags = $(wrapper_flags) -DWRAPPER_STATIC_FLAGS='"$(static_link_flags)"'
oshcc_SOURCES = oshmem/tools/oshcc/block_data.c oshmem/tools/oshcc/block_data.h \
    oshmem/tools/oshcc/compiler.c oshmem/tools/oshcc/compiler.h \
    oshmem/tools/oshcc/oshcc.c oshmem/tools/oshcc/words.c oshmem/tools/oshcc/words.h
oshcc_CPPFLAGS = $(compiler_wrapper_flags) -DWRAPPER_VARIABLE='"OSHMEM_CC"' \
    -DWRAPPER_COMPILER='"$(CC)"' -DWRAPPER_MPI='"mpicc"'
oshc___SOURCES = $(oshcc_SOURCES)
oshc___CPPFLAGS = $(compiler_wrapper_flags) -DWRAPPER_VARIABLE='"OSHMEM_CXX"' \
    -DWRAPPER_COMPILER='"$(CXX)"' -DWRAPPER_MPI='"mpicxx"'
oshfort_SOURCES = $(oshcc_SOURCES)
oshfort_CPPFLAGS = $(compiler_wrapper_flags) -DWRAPPER_VARIABLE='"OSHMEM_FC"' \
    -DWRAPPER_COMPILER='"$(FC)"' -DWRAPPER_MPI='"mpifort"' \
    -DWRAPPER_FORTRAN_FLAGS='"$(FORTRAN_WRAPPER_FLAGS)"'
if HAVE_FORTRAN
bin_PROGRAMS += oshfort
dist_man_MANS += docs/man/oshfort.1
fortran_wrapper_aliases = shmemfort oshf77 oshf90
endif

# The other names that build scripts look for. Without pages of their own, man would show Open MPI's.
cxx_wrapper_aliases = oshcxx oshCC shmemc++ shmemcxx shmemCC
INSTALL_HOOKS += install-wrapper-aliases
UNINSTALL_HOOKS += uninstall-wrapper-aliases
install-wrapper-aliases:
	$(MKDIR_P) '$(DESTDIR)$(bindir)' '$(DESTDIR)$(man1dir)'
	cd '$(DESTDIR)$(bindir)' && ln -sf oshcc shmemcc && \
	    for name in $(cxx_wrapper_aliases); do ln -sf oshc++ $$name || exit; done && \
	    for name in $(fortran_wrapper_aliases); do ln -sf oshfort $$name || exit; done
	for name in shmemcc $(cxx_wrapper_aliases) $(fortran_wrapper_aliases); do \
	    ln -sf oshcc.1 '$(DESTDIR)$(man1dir)'/$$name.1 || exit; done
uninstall-wrapper-aliases:
	for name in shmemcc $(cxx_wrapper_aliases) $(fortran_wrapper_aliases); do \
	    rm -f '$(DESTDIR)$(bindir)'/$$name '$(DESTDIR)$(man1dir)'/$$name.1; done
.PHONY: install-wrapper-aliases uninstall-wrapper-aliases
