libtessera_la_SOURCES += opal/copy.c opal/crash.c opal/crash.h opal/stacks.c opal/stacks.h \
    opal/huge.c opal/huge.h opal/thread.h opal/variable.c opal/variable.h \
    opal/elf.c opal/elf.h opal/launcher.c opal/launcher.h opal/mapping.c \
    opal/mapping.h opal/message.c opal/message.h opal/remap.c opal/remap.h \
    opal/symbols.c opal/symbols.h opal/terminate.c opal/terminate.h opal/thread.c opal/wait.c opal/wait.h
libtessera_la_LDFLAGS += -Wc,-static-libgcc
