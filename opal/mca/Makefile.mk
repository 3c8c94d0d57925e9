libtessera_la_SOURCES += opal/mca/mca.h opal/mca/names.c \
    opal/mca/catalog.c opal/mca/catalog.h opal/mca/lines.c opal/mca/lines.h \
    opal/mca/listing.c opal/mca/listing.h opal/mca/params.c opal/mca/params.h \
    opal/mca/select.c opal/mca/select.h opal/mca/settings.c opal/mca/settings.h \
    opal/mca/text.c opal/mca/text.h

# The library finds this file from its own folder. Installing again keeps a site's edits.
site_params_folder = $(DESTDIR)$(libdir)/../etc
EXTRA_DIST += opal/mca/tessera-mca-params.conf
INSTALL_HOOKS += install-site-params
UNINSTALL_HOOKS += uninstall-site-params
.PHONY: install-site-params uninstall-site-params

install-site-params:
	$(MKDIR_P) '$(site_params_folder)'
	test -e '$(site_params_folder)/tessera-mca-params.conf' || \
	    $(INSTALL_DATA) $(top_srcdir)/opal/mca/tessera-mca-params.conf '$(site_params_folder)'

uninstall-site-params:
	if cmp -s $(top_srcdir)/opal/mca/tessera-mca-params.conf \
	    '$(site_params_folder)/tessera-mca-params.conf'; then \
	    rm -f '$(site_params_folder)/tessera-mca-params.conf'; fi
