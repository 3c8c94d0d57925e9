# TSR_DEPENDENCY(VARIABLE, NAME, MODULES, IF-FOUND, IF-MISSING)
# Asks pkg-config for MODULES, first under the DIR of --with-NAME=DIR. A library outside the
# system's folders has to be found at run time too, so each -L gets a run path.
AC_DEFUN([TSR_DEPENDENCY], [
tsr_saved_path=$PKG_CONFIG_PATH
AS_CASE([$with_$2], [''|yes], [],
    [no], [AC_MSG_ERROR([Tessera cannot be built without $2])],
    [tsr_folder=
     for tsr_file in "$with_$2"/lib*/pkgconfig/$2.pc "$with_$2"/lib/*/pkgconfig/$2.pc; do
         test -f "$tsr_file" && tsr_folder=`dirname "$tsr_file"` && break
     done
     AS_IF([test -z "$tsr_folder"],
         [AC_MSG_ERROR([--with-$2: there is no lib/pkgconfig/$2.pc under $with_$2. Name the prefix of an installation, or set $1_CFLAGS and $1_LIBS instead])])
     export PKG_CONFIG_PATH="$tsr_folder${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}"])
PKG_CHECK_MODULES([$1], [$3], [$4], [$5])
PKG_CONFIG_PATH=$tsr_saved_path
AS_IF([test "$cross_compiling" = no], [
    for tsr_flag in $$1_LIBS; do
        AS_CASE([$tsr_flag], [-L/*], [$1_LIBS="$$1_LIBS -Wl,-rpath,${tsr_flag@%:@-L}"])
    done])
])

# TSR_REQUIRE(VARIABLE, NAME, MODULES, TITLE)
AC_DEFUN([TSR_REQUIRE], [
AC_ARG_WITH([$2], [AS_HELP_STRING([--with-$2=DIR], [use the $2 that is installed under DIR])])
TSR_DEPENDENCY([$1], [$2], [$3], [],
    [AC_MSG_ERROR([$4 was not found. On Debian: apt install lib[]m4_bpatsubst([$2], [^lib])-dev; elsewhere give --with-$2=DIR])])
])

# Libtool splits folder names at spaces, the linker at commas and the loader at colons.
AC_DEFUN([TSR_CHECK_FOLDERS], [
AS_CASE([`pwd`], [*\ *],
    [AC_MSG_ERROR([cannot build in "$PWD": libtool takes no space in a folder's name. Move the source to a path without one.])])
for tsr_folder in "$prefix" "$exec_prefix" "$bindir" "$libdir" "$includedir" "$sysconfdir" \
    "$datarootdir" "$datadir"; do
    AS_CASE([$tsr_folder], [*[[\ \	,:\;\&\|\<\>\(\)\'\"\`\\\#\*\?]]*],
        [AC_MSG_ERROR([cannot install into "$tsr_folder": libtool takes no space or punctuation of the shell in a folder's name. Install elsewhere; the installed tree can then be moved to a name with spaces.])])
done
])

# PMI-1 needs no package. libpmi2 is loaded at run time, so only its header and folder matter here.
AC_DEFUN([TSR_CHECK_PMI], [
AC_ARG_WITH([pmi],
    [AS_HELP_STRING([--with-pmi=DIR], [use the libpmi2 of Slurm or Cray that is installed under DIR])
AS_HELP_STRING([--without-pmi], [start only under launchers with PMIx])])
tsr_header= tsr_folder= tsr_root=/usr
AS_CASE([$with_pmi], [''|yes|no], [], [
    tsr_root=$with_pmi
    for tsr_file in "$tsr_root"/lib*/libpmi2.so.0 "$tsr_root"/lib/*/libpmi2.so.0; do
        test -f "$tsr_file" && tsr_folder=`dirname "$tsr_file"`/ && break
    done
    AS_IF([test -z "$tsr_folder"],
        [AC_MSG_ERROR([--with-pmi: there is no lib/libpmi2.so.0 under $with_pmi])])])
for tsr_file in "$tsr_root"/include/pmi2.h "$tsr_root"/include/slurm/pmi2.h; do
    test -f "$tsr_file" && tsr_header=$tsr_file && break
done
AC_MSG_CHECKING([for PMI])
AS_IF([test "x$with_pmi" = xno], [AC_MSG_RESULT([no: only launchers with PMIx])], [
    AC_DEFINE([TSR_PMI], [1], [Whether jobs can start under PMI.])
    AS_IF([test -n "$tsr_header"], [
        AC_DEFINE_UNQUOTED([TSR_PMI2_HEADER], ["$tsr_header"], [The header of libpmi2.])
        AC_DEFINE_UNQUOTED([TSR_PMI2_FOLDER], ["$tsr_folder"], [Its folder, or nothing to search.])
        AC_MSG_RESULT([PMI-1, and PMI-2 by $tsr_header])],
        [test -n "$with_pmi"],
        [AC_MSG_ERROR([pmi2.h was not found under $tsr_root. On Debian: apt install libpmi2-0-dev])],
        [AC_MSG_RESULT([PMI-1; without libpmi2, PALS needs PMIx])])])
AM_CONDITIONAL([HAVE_PMI], [test "x$with_pmi" != xno])
])

# The Fortran interface is optional. Only a module without code is compiled, so libtool need not
# know the compiler.
AC_DEFUN([TSR_FORTRAN], [
AC_ARG_ENABLE([fortran],
    [AS_HELP_STRING([--disable-fortran], [leave out oshfort, shmem.fh and the module (default: build them if a compiler is found)])])
AC_ARG_VAR([FC], [Fortran compiler command])
AC_ARG_VAR([FCFLAGS], [Fortran compiler flags])
have_fortran=no
FORTRAN_WRAPPER_FLAGS=
AS_IF([test "x$enable_fortran" != xno], [
    AC_CHECK_TOOLS([FC], [gfortran], [false])
    AC_MSG_CHECKING([whether $FC compiles Fortran 2018 interfaces])
    printf '%s\n' 'interface' 'subroutine s(x) bind(C)' 'type(*) :: x(*)' 'end subroutine' \
        'end interface' 'end' >conftest.f90
    $FC $FCFLAGS -c conftest.f90 >&AS_MESSAGE_LOG_FD 2>&1 && have_fortran=yes
    AC_MSG_RESULT([$have_fortran])
    # Programs allocate through Cray pointers, and pass any type to one routine.
    for tsr_flag in -fcray-pointer -fallow-argument-mismatch; do
        $FC $FCFLAGS -Werror $tsr_flag -c conftest.f90 >&AS_MESSAGE_LOG_FD 2>&1 &&
            FORTRAN_WRAPPER_FLAGS="$FORTRAN_WRAPPER_FLAGS $tsr_flag"
    done
    rm -f conftest.f90 conftest.o
    AS_IF([test "$have_fortran/$enable_fortran" = no/yes],
        [AC_MSG_ERROR([no working Fortran compiler was found. On Debian: apt install gfortran; elsewhere set FC])])])
AC_SUBST([FORTRAN_WRAPPER_FLAGS])
AM_CONDITIONAL([HAVE_FORTRAN], [test $have_fortran = yes])
])
