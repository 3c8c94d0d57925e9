component_LTLIBRARIES += mca/memheap/tlsf/mca_memheap_tlsf.la
mca_memheap_tlsf_mca_memheap_tlsf_la_SOURCES = mca/memheap/tlsf/tlsf.c mca/common/blocks/blocks.h
mca_memheap_tlsf_mca_memheap_tlsf_la_CPPFLAGS = $(SDK_CPPFLAGS)
mca_memheap_tlsf_mca_memheap_tlsf_la_LDFLAGS = $(component_link_flags)
mca_memheap_tlsf_mca_memheap_tlsf_la_LIBADD = libtessera.la
