libtessera_la_SOURCES += oshmem/core/diagnosis/describe.c oshmem/core/diagnosis/describe.h \
    oshmem/core/diagnosis/checker.c oshmem/core/diagnosis/checker.h \
    oshmem/core/diagnosis/peer_exit.c oshmem/core/diagnosis/peer_exit.h \
    oshmem/core/diagnosis/status_report.c oshmem/core/diagnosis/status_report.h
libtessera_la_SOURCES += oshmem/core/diagnosis/other_library.c oshmem/core/diagnosis/other_library.h
