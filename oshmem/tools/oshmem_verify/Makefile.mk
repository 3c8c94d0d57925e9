bin_PROGRAMS += oshmem_verify
dist_man_MANS += docs/man/oshmem_verify.1

# oshmem_tune uses these too. The library does not export its parser of sizes.
collective_tool_sources = oshmem/tools/oshmem_verify/call.c oshmem/tools/oshmem_verify/call.h \
    oshmem/tools/oshmem_verify/cli.c oshmem/tools/oshmem_verify/cli.h \
    opal/mca/size.c

oshmem_verify_SOURCES = $(collective_tool_sources) oshmem/tools/oshmem_verify/main.c \
    oshmem/tools/oshmem_verify/model.c oshmem/tools/oshmem_verify/model.h \
    oshmem/tools/oshmem_verify/plan.c oshmem/tools/oshmem_verify/plan.h \
    oshmem/tools/oshmem_verify/records.c oshmem/tools/oshmem_verify/records.h \
    oshmem/tools/oshmem_verify/trial.c oshmem/tools/oshmem_verify/trial.h
oshmem_verify_CPPFLAGS = $(AM_CPPFLAGS)
oshmem_verify_LDFLAGS = $(tool_link_flags)
oshmem_verify_LDADD = libtessera.la -lm
