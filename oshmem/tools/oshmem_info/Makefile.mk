bin_PROGRAMS += oshmem_info
oshmem_info_SOURCES = oshmem/tools/oshmem_info/oshmem_info.c
oshmem_info_LDFLAGS = $(tool_link_flags)
oshmem_info_LDADD = libtessera.la

dist_man_MANS += docs/man/oshmem_info.1
EXTRA_DIST += oshmem/tools/oshmem_info/parameter_table.pl
