# Examples are built as users build them, with the installed oshcc: see test/install/examples.test.
exampledir = $(docdir)/examples
dist_example_DATA = examples/README.md examples/bucket_sort.c examples/collect.c \
    examples/cswap_race.c examples/global_ptr.c examples/halo.c examples/hello.c \
    examples/pshmem_wrapper.c examples/reductions.c examples/ring.c examples/strided.c
dist_example_DATA += examples/particles.c
dist_example_DATA += examples/tsp.c
dist_example_DATA += examples/graph_search.c examples/index_gather.c examples/random_updates.c \
    examples/workload.h
