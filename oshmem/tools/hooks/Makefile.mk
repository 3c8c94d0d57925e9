# What oshcc --races links into a program. It is an archive, so a hook is a direct call, and no
# library mistakes the program for one that has the thread sanitizer.
lib_LIBRARIES = libtessera_races.a
libtessera_races_a_SOURCES = oshmem/tools/hooks/accesses.c oshmem/tools/hooks/accesses.h \
    oshmem/tools/hooks/atomics.c \
    oshmem/tools/hooks/fortran.c oshmem/tools/hooks/hooks.h \
    oshmem/tools/hooks/openmp.c oshmem/tools/hooks/pthreads.c \
    oshmem/tools/hooks/atomics.h oshmem/tools/hooks/wide.c oshmem/tools/hooks/guards.c \
    oshmem/tools/hooks/cxx.c oshmem/tools/hooks/view.h oshmem/tools/hooks/wrapped.h
libtessera_races_a_CFLAGS = $(AM_CFLAGS) -fPIC -fexceptions
libtessera_races_a_AR = $(AR) cr
