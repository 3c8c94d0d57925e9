libtessera_la_SOURCES += mca/scoll/base/base.h mca/scoll/base/chain.c mca/scoll/base/chain.h \
    mca/scoll/base/rules.c mca/scoll/base/steer.c mca/scoll/base/ways.c
libtessera_la_SOURCES += mca/scoll/base/spare.c mca/scoll/base/spare.h
