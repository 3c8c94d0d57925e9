libtessera_la_SOURCES += opal/process/crash.c opal/process/crash.h opal/process/elf.c \
    opal/process/elf.h opal/process/huge.c opal/process/huge.h opal/process/mapping.c \
    opal/process/mapping.h opal/process/pinned.c opal/process/pinned.h \
    opal/process/remap.c opal/process/remap.h opal/process/stacks.c \
    opal/process/stacks.h opal/process/symbols.c opal/process/symbols.h opal/process/terminate.c \
    opal/process/terminate.h opal/process/thread.c opal/process/thread.h opal/process/variable.c \
    opal/process/variable.h
libtessera_la_LDFLAGS += -Wc,-static-libgcc
