# The Fortran interface: see docs/fortran.md. Its entry points are C, and are in every build, so
# that the library's exports do not depend on a Fortran compiler.
api_description += $(srcdir)/oshmem/api/description/fortran.api
api_definitions += oshmem/api/fortran.c
api_manual += oshmem/api/manual/fortran.txt
libtessera_la_SOURCES += oshmem/fortran/entries.c oshmem/fortran/entry.h oshmem/fortran/lock.c \
    oshmem/fortran/lock.h oshmem/fortran/real128.c oshmem/fortran/real128.h oshmem/fortran/special.c

fortran_generated = oshmem/fortran/entries.c oshmem/fortran/shmem.fh \
    oshmem/fortran/constants/shmem.fh oshmem/fortran/types/shmem.fh oshmem/fortran/shmem.f90
fortran_generators = oshmem/api/generator/Fortran.pm oshmem/api/generator/FortranModule.pm \
    oshmem/api/generator/Constants.pm
$(fortran_generated): $(api_model) $(fortran_generators) include/shmem.h
oshmem/fortran/entries.c oshmem/fortran/shmem.fh:
	$(api_generate) Fortran $@ $(api_description)
oshmem/fortran/constants/shmem.fh oshmem/fortran/types/shmem.fh:
	$(api_generate) Fortran $(@D)/$(notdir $(@D)).fh $(api_description) && \
	    mv $(@D)/$(notdir $(@D)).fh $@
oshmem/fortran/shmem.f90:
	$(api_generate) FortranModule $@ $(api_description)
MAINTAINERCLEANFILES += $(fortran_generated)
EXTRA_DIST += $(fortran_generated) $(fortran_generators) oshmem/fortran/shmemx.fh

# The module has no code, so only its .mod is kept.
oshmem/fortran/shmem.mod: oshmem/fortran/shmem.f90
	$(AM_V_GEN)$(MKDIR_P) $(@D) && cd $(@D) && $(FC) $(FCFLAGS) -c $(abspath $<) -o module.o && \
	    rm module.o && touch shmem.mod
CLEANFILES += oshmem/fortran/shmem.mod

if HAVE_FORTRAN
fortran_headers = oshmem/fortran/shmem.fh oshmem/fortran/shmemx.fh
fortrandir = $(includedir)
fortran_DATA = $(fortran_headers) oshmem/fortran/shmem.mod
fortran_mppdir = $(mppdir)
fortran_mpp_DATA = $(fortran_headers)
fortran_sourcedir = $(sdkdir)/fortran
fortran_source_DATA = oshmem/fortran/shmem.f90
# For BLOCK DATA, which may hold no interface.
fortran_constantsdir = $(sdkdir)/fortran/constants
fortran_constants_DATA = oshmem/fortran/constants/shmem.fh
fortran_constants_mppdir = $(sdkdir)/fortran/constants/mpp
fortran_constants_mpp_DATA = oshmem/fortran/constants/shmem.fh
fortran_typesdir = $(sdkdir)/fortran/types
fortran_types_DATA = oshmem/fortran/types/shmem.fh
fortran_types_mppdir = $(sdkdir)/fortran/types/mpp
fortran_types_mpp_DATA = oshmem/fortran/types/shmem.fh
endif
