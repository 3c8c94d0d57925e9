libtessera_la_SOURCES += opal/runtime/launcher.c opal/runtime/launcher.h \
    opal/runtime/variables.c opal/runtime/variables.h
