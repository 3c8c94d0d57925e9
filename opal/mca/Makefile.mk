libtessera_la_SOURCES += opal/mca/mca.h opal/mca/names.c \
    opal/mca/catalog.c opal/mca/catalog.h opal/mca/lines.c opal/mca/lines.h \
    opal/mca/listing.c opal/mca/listing.h opal/mca/params.c opal/mca/params.h \
    opal/mca/select.c opal/mca/select.h opal/mca/settings.c opal/mca/settings.h \
    opal/mca/size.c opal/mca/text.c opal/mca/text.h

# The library finds this file from its own folder. Installing again keeps a site's edits.
# Earlier installations kept it beside libdir, whatever sysconfdir was: such a file is taken over.
site_params = $(DESTDIR)$(sysconfdir)/tessera-mca-params.conf
earlier_site_params = $(DESTDIR)$(libdir)/../etc/tessera-mca-params.conf
EXTRA_DIST += opal/mca/tessera-mca-params.conf
INSTALL_HOOKS += install-site-params
UNINSTALL_HOOKS += uninstall-site-params
.PHONY: install-site-params uninstall-site-params

install-site-params:
	$(MKDIR_P) '$(DESTDIR)$(sysconfdir)'
	if test -e '$(site_params)'; then :; \
	elif test -e '$(earlier_site_params)'; then \
	    $(INSTALL_DATA) '$(earlier_site_params)' '$(site_params)'; \
	else $(INSTALL_DATA) $(top_srcdir)/opal/mca/tessera-mca-params.conf '$(site_params)'; fi

uninstall-site-params:
	if cmp -s $(top_srcdir)/opal/mca/tessera-mca-params.conf '$(site_params)'; then \
	    rm -f '$(site_params)'; fi
