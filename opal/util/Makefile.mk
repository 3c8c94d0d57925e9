libtessera_la_SOURCES += opal/util/binding.h opal/util/clock.h opal/util/dying.h opal/util/copy.c opal/util/format.c opal/util/format.h \
    opal/util/message.c opal/util/message.h
