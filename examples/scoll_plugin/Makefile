# Builds the component against an installed Tessera. If pkg-config does not find it:
#     export PKG_CONFIG_PATH=PREFIX/lib/pkgconfig
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g -Wall -Wextra

mca_scoll_example.so: example.c
	@$(PKG_CONFIG) --print-errors --exists tessera
	$(CC) $(CPPFLAGS) $(CFLAGS) -fPIC -shared $(shell $(PKG_CONFIG) --cflags tessera) -o $@ \
	    example.c $(LDFLAGS) -Wl,-z,defs $(shell $(PKG_CONFIG) --libs tessera)

clean:
	rm -f mca_scoll_example.so

.PHONY: clean
