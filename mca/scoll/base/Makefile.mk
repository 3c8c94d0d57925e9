libtessera_la_SOURCES += mca/scoll/base/algorithms.c mca/scoll/base/base.h \
    mca/scoll/base/buffer_cache.c mca/scoll/base/buffer_cache.h mca/scoll/base/chain.c \
    mca/scoll/base/chain.h mca/scoll/base/override.c mca/scoll/base/rules.c
