sdkdir = $(includedir)/tessera
sdk_HEADERS = include/tessera/atomic.h include/tessera/base.h include/tessera/component.h \
    include/tessera/copy.h include/tessera/decode.h include/tessera/group.h include/tessera/job.h \
    include/tessera/memheap.h include/tessera/publish.h \
    include/tessera/scoll.h include/tessera/spml.h include/tessera/topology.h \
    include/tessera/wait.h
