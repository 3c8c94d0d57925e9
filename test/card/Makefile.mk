# The test card, which is never installed. Without -rpath, libtool would make an archive of it.
check_LTLIBRARIES = test/card/mca_atomic_card.la test/card/mca_spml_card.la
card_link_flags = $(component_link_flags) -rpath '$(componentdir)' -Wl,-z,nodelete
test_card_mca_spml_card_la_SOURCES = test/card/card.h test/card/driver.c test/card/memory.c \
    test/card/private.h test/card/spml.c test/card/target.c test/card/wire.c
test_card_mca_spml_card_la_LDFLAGS = $(card_link_flags)
test_card_mca_spml_card_la_LIBADD = mca/common/net/libnet.la libtessera.la -ldl
test_card_mca_atomic_card_la_SOURCES = test/card/atomic.c
test_card_mca_atomic_card_la_LDFLAGS = $(card_link_flags)
test_card_mca_atomic_card_la_LIBADD = libtessera.la -ldl
