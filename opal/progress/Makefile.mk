libtessera_la_SOURCES += opal/progress/wait.c opal/progress/wait.h
