libtessera_la_SOURCES += opal/util/copy.c opal/util/message.c opal/util/message.h
