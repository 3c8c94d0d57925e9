component_LTLIBRARIES += mca/memheap/buddy/mca_memheap_buddy.la
mca_memheap_buddy_mca_memheap_buddy_la_SOURCES = mca/memheap/buddy/buddy.c mca/common/blocks/blocks.h
mca_memheap_buddy_mca_memheap_buddy_la_CPPFLAGS = $(SDK_CPPFLAGS)
mca_memheap_buddy_mca_memheap_buddy_la_LDFLAGS = $(component_link_flags)
mca_memheap_buddy_mca_memheap_buddy_la_LIBADD = libtessera.la
