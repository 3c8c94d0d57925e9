sdkdir = $(includedir)/tessera
sdk_HEADERS = include/tessera/atomic.h include/tessera/base.h include/tessera/component.h \
    include/tessera/copy.h include/tessera/decode.h include/tessera/group.h include/tessera/job.h \
    include/tessera/memheap.h include/tessera/pin.h include/tessera/publish.h \
    include/tessera/scoll.h include/tessera/spml.h include/tessera/topology.h \
    include/tessera/wait.h
sdk_HEADERS += include/tessera/records.h include/tessera/types.h

frameworkdir = $(sdkdir)/framework
framework_HEADERS = include/tessera/framework/atomic.h include/tessera/framework/records.h \
    include/tessera/framework/scoll.h include/tessera/framework/spml.h
