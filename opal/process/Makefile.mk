libtessera_la_SOURCES += opal/process/crash.c opal/process/crash.h opal/process/elf.c \
    opal/process/elf.h opal/process/huge.c opal/process/huge.h opal/process/mapping.c \
    opal/process/mapping.h opal/process/pinned.c opal/process/pinned.h \
    opal/process/remap.c opal/process/remap.h opal/process/stacks.c \
    opal/process/stacks.h opal/process/symbols.c opal/process/symbols.h opal/process/terminate.c \
    opal/process/terminate.h opal/process/thread.c opal/process/thread.h opal/process/variable.c \
    opal/process/variable.h
libtessera_la_SOURCES += opal/process/last_thread.c opal/process/last_thread.h
libtessera_la_SOURCES += opal/process/advice.c opal/process/area.c opal/process/area.h \
    opal/process/fork.c opal/process/fork.h opal/process/maps.c opal/process/maps.h \
    opal/process/memlock.c opal/process/memlock.h
libtessera_la_SOURCES += opal/process/imports.c opal/process/imports.h opal/process/static.h
libtessera_la_SOURCES += opal/process/handlers.c opal/process/handlers.h
# With initfirst, our constructor runs before any other can start a thread or add a fork handler.
libtessera_la_LDFLAGS += -Wc,-static-libgcc -Wl,-z,initfirst
