# `make` builds the filter, and `make check` tests it. To use it, put this folder on BEAMFLOW_PLUGIN_PATH, or
# `make install` it among Beamflow's own plugins. `make install plugindir=FOLDER` puts it elsewhere.

# Beamflow is looked for on PKG_CONFIG_PATH, by the program on the PATH, and where it was when it wrote this.
first_libdir = @LIBDIR@
pkg_config = PKG_CONFIG_PATH="$(PKG_CONFIG_PATH):$$(beamflow --libdir 2>/dev/null)/pkgconfig":$(first_libdir)/pkgconfig \
	pkg-config beamflow

# pkg-config escapes these for the shell.
plugindir = $(shell $(pkg_config) --variable=plugindir)
launcher = $(shell $(pkg_config) --variable=bindir)/beamflow

CFLAGS ?= -O2 -g -Wall -Wextra
compile = $(CC) $(shell $(pkg_config) --cflags) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS)
libraries = $(shell $(pkg_config) --libs) -lm

@NAME@.so: filter.c
	$(compile) -shared -fPIC -fvisibility=hidden -o $@ $^ $(libraries)

run-test: test.c
	$(compile) -o $@ $^ $(libraries) $(subst -L/,-Xlinker -rpath -Xlinker /,$(shell $(pkg_config) --libs-only-L))

check: @NAME@.so run-test
	BEAMFLOW_PLUGIN_PATH=. ./run-test
	BEAMFLOW_PLUGIN_PATH=. $(launcher) check-filter @NAME@

install: @NAME@.so
	install -d $(DESTDIR)$(plugindir)
	install -m 644 @NAME@.so @NAME@.cl $(DESTDIR)$(plugindir)

clean:
	$(RM) @NAME@.so run-test

.PHONY: check install clean
