bin_PROGRAMS += oshmem_netcheck
dist_man_MANS += docs/man/oshmem_netcheck.1

oshmem_netcheck_SOURCES = oshmem/tools/oshmem_netcheck/main.c \
    oshmem/tools/oshmem_netcheck/atomics.c oshmem/tools/oshmem_netcheck/buffers.c \
    oshmem/tools/oshmem_netcheck/checks.h oshmem/tools/oshmem_netcheck/groups.c \
    oshmem/tools/oshmem_netcheck/harness.c oshmem/tools/oshmem_netcheck/harness.h \
    oshmem/tools/oshmem_netcheck/memory.c oshmem/tools/oshmem_netcheck/ordering.c \
    oshmem/tools/oshmem_netcheck/progress.c oshmem/tools/oshmem_netcheck/ring.c \
    oshmem/tools/oshmem_netcheck/ring.h oshmem/tools/oshmem_netcheck/transfers.c \
    oshmem/tools/oshmem_verify/cli.c oshmem/tools/oshmem_verify/cli.h opal/mca/size.c
oshmem_netcheck_CPPFLAGS = $(AM_CPPFLAGS)
oshmem_netcheck_LDFLAGS = $(tool_link_flags)
oshmem_netcheck_LDADD = libtessera.la -lm
