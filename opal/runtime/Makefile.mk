libtessera_la_SOURCES += opal/runtime/launcher.c opal/runtime/launcher.h opal/runtime/pmix.c \
    opal/runtime/protocol.h opal/runtime/variables.c opal/runtime/variables.h
if HAVE_PMI
libtessera_la_SOURCES += opal/runtime/pmi.c opal/runtime/pmi.h opal/runtime/pmi1.c \
    opal/runtime/pmi1.h opal/runtime/pmi1_relay.c opal/runtime/pmi2.c
endif
