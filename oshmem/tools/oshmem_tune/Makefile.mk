bin_PROGRAMS += oshmem_tune
dist_man_MANS += docs/man/oshmem_tune.1

oshmem_tune_SOURCES = $(collective_tool_sources) oshmem/tools/oshmem_tune/main.c \
    oshmem/tools/oshmem_tune/measure.c oshmem/tools/oshmem_tune/measure.h \
    oshmem/tools/oshmem_tune/output.c oshmem/tools/oshmem_tune/output.h \
    oshmem/tools/oshmem_tune/stability.c oshmem/tools/oshmem_tune/stability.h
oshmem_tune_CPPFLAGS = $(AM_CPPFLAGS)
oshmem_tune_LDFLAGS = $(tool_link_flags)
oshmem_tune_LDADD = libtessera.la -lm
