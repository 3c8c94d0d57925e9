libtessera_la_SOURCES += oshmem/core/rma/amo.c oshmem/core/rma/amo.h oshmem/core/rma/context.c \
    oshmem/core/rma/context.h oshmem/core/rma/rma.c oshmem/core/rma/rma.h \
    oshmem/core/rma/shortcut.c oshmem/core/rma/shortcut.h
libtessera_la_SOURCES += oshmem/core/rma/view.c oshmem/core/rma/view.h
libtessera_la_SOURCES += oshmem/core/rma/counting.c oshmem/core/rma/counting.h
