libtessera_la_SOURCES += mca/spml/base/base.h mca/spml/base/completion.c \
    mca/spml/base/dispatch.c mca/spml/base/private.h mca/spml/base/select.c \
    mca/spml/base/ticket.c mca/spml/base/transfer.c
