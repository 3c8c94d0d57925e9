# Tests are bash scripts that print TAP (see test/lib.sh). They use an installed tree, which
# `make stage` puts in the build folder, so they see what users see.
TEST_EXTENSIONS = .test
TEST_LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/config/aux/tap-driver.sh
# A failed check is counted once, and a script that ends early prints no plan.
AM_TEST_LOG_DRIVER_FLAGS = --ignore-exit
TEST_LOG_COMPILER = bash
EXTRA_DIST += test

stage: all
	@$(MAKE) $(AM_MAKEFLAGS) $(check_LTLIBRARIES)
	$(AM_V_GEN)$(MAKE) $(AM_MAKEFLAGS) install DESTDIR='$(abs_builddir)/stage' >stage.log 2>&1 \
	    || { cat stage.log; exit 1; }
	@{ echo "SRC='$(abs_top_srcdir)'"; echo "PREFIX='$(abs_builddir)/stage$(prefix)'"; \
	   echo "TEST_CFLAGS='$(TEST_CFLAGS)'"; } >test-env.sh
.PHONY: stage

check_DATA = stage
CLEANFILES += stage.log test-env.sh
clean-local:
	rm -rf stage test-work
