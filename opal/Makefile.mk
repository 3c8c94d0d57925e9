libtessera_la_SOURCES += opal/message.c opal/message.h
