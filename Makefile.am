ACLOCAL_AMFLAGS = -I build-aux

# One set of flags for all, so that a file is compiled once.
AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/core -I$(srcdir)/plugins -I$(srcdir)/tools/tomo -I$(srcdir)/tests \
	$(patsubst -I%,-isystem %,$(GLIB_CFLAGS) $(JSON_CFLAGS) $(OPENCL_CFLAGS) $(TIFF_CFLAGS)) \
	$(patsubst -I%,-isystem %,$(FORMATS_CFLAGS) $(CODECS_CFLAGS) $(ZMQ_CFLAGS) $(MPI_CFLAGS)) $(VKFFT_CFLAGS)
AM_CFLAGS = -std=c11 -fvisibility=hidden -fno-math-errno $(WARNINGS)

# Programs and libraries find each other from their own place, so that a prefix can be moved.
lib_from_bin = $(shell realpath -m -s --relative-to='$(bindir)' '$(libdir)')
FROM_BINDIR = -Wl,-rpath,'$$ORIGIN/$(lib_from_bin)'
FROM_LIBDIR = -Wl,-rpath,'$$ORIGIN'

bin_PROGRAMS =
lib_LTLIBRARIES =
noinst_LTLIBRARIES =
include_HEADERS =
EXTRA_DIST = LICENSE README.md bootstrap docs debian mypy.ini ruff.toml tests/fuzz tests/release tests/sanitize
EXTRA_DIST += pyproject.toml setup.py tools/wheel
CLEANFILES =

include core/core.am
include kernels/kernels.am
include plugins/plugins.am
include tools/tools.am
include data/data.am
include tests/tests.am

.PHONY: print-lint-flags
print-lint-flags:
	@echo '-std=c11 -DPACKAGE_VERSION="$(PACKAGE_VERSION)" $(subst -I$(srcdir),-I$(abs_srcdir),$(AM_CPPFLAGS))'
