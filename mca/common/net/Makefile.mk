# The network engine. Each driver's library has a copy, bound to that driver by the linker.
noinst_LTLIBRARIES += mca/common/net/libnet.la
mca_common_net_libnet_la_SOURCES = mca/common/net/bias.c mca/common/net/bias.h \
    mca/common/net/chunk.h mca/common/net/shortcut.h \
    mca/common/net/completion.c mca/common/net/driver.h mca/common/net/engine.c \
    mca/common/net/engine.h mca/common/net/liveness.c mca/common/net/memory.c \
    mca/common/net/packet.h mca/common/net/private.h mca/common/net/progress.c \
    mca/common/net/receive.c mca/common/net/send.c mca/common/net/transfer.c \
    mca/common/net/worker.c
mca_common_net_libnet_la_CPPFLAGS = $(SDK_CPPFLAGS) $(LIBEVENT_CFLAGS)
mca_common_net_libnet_la_LIBADD = $(LIBEVENT_LIBS)

noinst_LTLIBRARIES += mca/common/net/libcomponent.la
mca_common_net_libcomponent_la_SOURCES = mca/common/net/component.c mca/common/net/component.h
mca_common_net_libcomponent_la_CPPFLAGS = $(SDK_CPPFLAGS)
mca_common_net_libcomponent_la_LIBADD = -ldl
