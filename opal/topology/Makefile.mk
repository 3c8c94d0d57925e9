libtessera_la_SOURCES += opal/topology/topology.c
