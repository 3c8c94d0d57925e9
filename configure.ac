AC_PREREQ([2.69])
AC_INIT([Tessera], [0.1.0], [], [tessera])
AC_CONFIG_AUX_DIR([config/aux])
AC_CONFIG_MACRO_DIRS([config])
AC_CONFIG_HEADERS([config.h])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

TSR_CHECK_FOLDERS

AC_PROG_CC
AC_PROG_CXX
AC_PROG_AWK
AC_PROG_LN_S
AM_PROG_AR
AC_PATH_PROG([PERL], [perl], [perl])
AC_CHECK_TOOL([OBJCOPY], [objcopy], [objcopy])

# Libtool's archive would lack the components, so --enable-static asks for ours instead.
AM_CONDITIONAL([STATIC], [test "x$enable_static" = xyes])
enable_static=no
LT_INIT([disable-static dlopen])

AC_COMPILE_IFELSE([AC_LANG_PROGRAM([[typedef char wide[sizeof(void *) == 8 ? 1 : -1];]])], [],
    [AC_MSG_ERROR([Tessera needs a 64-bit target])])

PKG_PROG_PKG_CONFIG
TSR_REQUIRE([PMIX], [pmix], [pmix >= 4], [PMIx 4 or later])
TSR_REQUIRE([LIBEVENT], [libevent], [libevent_core libevent_pthreads], [libevent])
TSR_REQUIRE([HWLOC], [hwloc], [hwloc >= 2], [hwloc 2 or later])

AC_ARG_WITH([ucx],
    [AS_HELP_STRING([--with-ucx=DIR], [use the UCX that is installed under DIR])
AS_HELP_STRING([--without-ucx], [build for one node only (default: use UCX if found)])])
have_ucx=no
AS_IF([test "x$with_ucx" != xno],
    [TSR_DEPENDENCY([UCX], [ucx], [ucx >= 1.13], [have_ucx=yes],
        [AS_IF([test -n "$with_ucx"],
            [AC_MSG_ERROR([UCX 1.13 or later was not found. On Debian: apt install libucx-dev; elsewhere give --with-ucx=DIR])],
            [AC_MSG_WARN([UCX was not found: jobs will run on one node only])])])])
AM_CONDITIONAL([HAVE_UCX], [test $have_ucx = yes])

AC_ARG_WITH([libfabric],
    [AS_HELP_STRING([--with-libfabric=DIR], [use the libfabric that is installed under DIR])
AS_HELP_STRING([--without-libfabric], [build no ofi components (default: use libfabric if found)])])
have_ofi=no
AS_IF([test "x$with_libfabric" != xno],
    [TSR_DEPENDENCY([LIBFABRIC], [libfabric], [libfabric >= 1.9], [have_ofi=yes],
        [AS_IF([test -n "$with_libfabric"],
            [AC_MSG_ERROR([libfabric 1.9 or later was not found. On Debian: apt install libfabric-dev; elsewhere give --with-libfabric=DIR])],
            [AC_MSG_NOTICE([libfabric was not found: Slingshot, EFA and Omni-Path need it])])])])
AM_CONDITIONAL([HAVE_OFI], [test $have_ofi = yes])

AC_ARG_WITH([ucc],
    [AS_HELP_STRING([--with-ucc=DIR], [use the UCC that is installed under DIR])
AS_HELP_STRING([--without-ucc], [build no scoll/ucc (default: use UCC if found)])])
have_ucc=no
AS_IF([test "x$with_ucc" != xno],
    [TSR_DEPENDENCY([UCC], [ucc], [ucc >= 1.8],
        [have_ucc=yes; UCC_FOLDER=`$PKG_CONFIG --variable=libdir ucc`],
        [AS_IF([test -n "$with_ucc"],
            [AC_MSG_ERROR([UCC 1.8 or later was not found. Give --with-ucc=DIR])],
            [AC_MSG_NOTICE([UCC was not found: collectives will not use switches])])])])
AC_SUBST([UCC_FOLDER], ["${UCC_FOLDER:+$UCC_FOLDER/}"])
AM_CONDITIONAL([HAVE_UCC], [test $have_ucc = yes])

TSR_CHECK_PMI
TSR_FORTRAN

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
