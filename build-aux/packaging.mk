# What is installed beside the binaries, and the ways to ship them (docs/reference/installing.md).

cmakedir = $(libdir)/cmake/cvmarkers
cmake_DATA = cvmarkers-config.cmake cvmarkers-config-version.cmake
CLEANFILES += $(cmake_DATA)

# configure would leave ${prefix} in the directories.
FILL_IN = sed -e 's|@libdir[@]|$(libdir)|' -e 's|@includedir[@]|$(includedir)|' \
	-e 's|@LIBS[@]|$(LIBS)|' -e 's|@VERSION[@]|$(VERSION)|' \
	-e 's|@POINTER_SIZE[@]|$(POINTER_SIZE)|'

cvmarkers-config.cmake: build-aux/cvmarkers-config.cmake.in Makefile
	$(AM_V_GEN)$(FILL_IN) $(srcdir)/build-aux/$@.in >$@.tmp && mv $@.tmp $@

cvmarkers-config-version.cmake: build-aux/cvmarkers-config-version.cmake.in Makefile
	$(AM_V_GEN)$(FILL_IN) $(srcdir)/build-aux/$@.in >$@.tmp && mv $@.tmp $@

man_MANS = docs/man/cvmarkers.3 docs/man/cvmarkers-providers.5

if VIEWER
man_MANS += docs/man/cvviz.1
completiondir = $(datadir)/bash-completion/completions
completion_DATA = build-aux/completion/cvviz

installcheck-local:
	$(srcdir)/tests/consumer/check '$(bindir)/cvviz' -Dcvmarkers_DIR='$(cmakedir)'
endif

# The page's NAME section has a line for each function.
LIST_FUNCTIONS = sed -n '/^\.SH NAME/,/^\\-/s/^\([cC][vV]_[A-Za-z_]*\),*$$/\1/p' \
	$(srcdir)/docs/man/cvmarkers.3

install-data-hook:
	for name in $$($(LIST_FUNCTIONS)); do \
		ln -sf cvmarkers.3 "$(DESTDIR)$(man3dir)/$$name.3" || exit; \
	done

uninstall-hook:
	for name in $$($(LIST_FUNCTIONS)); do rm -f "$(DESTDIR)$(man3dir)/$$name.3"; done

# EXTRA_DIST would take the built programs in these directories too.
dist-hook:
	(cd $(srcdir) && find examples tests/bench tests/fuzz tests/programs -type f -name '*.*' \
		! -path '*/.*' ! -name '*.[ao]' ! -name '*.l[ao]' ! -name '*.log' ! -name '*.trs' \
		! -name '*.replay' ! -name '*.fuzzer') | \
	while read -r file; do \
		test -e "$(distdir)/$$file" || { $(MKDIR_P) "$(distdir)/$${file%/*}" && \
			cp -p "$(srcdir)/$$file" "$(distdir)/$$file"; } || exit; \
	done
	find $(distdir) -name __pycache__ -prune -exec rm -r {} +
	rm -f $(distdir)/tests/*/*.log $(distdir)/tests/*/*.trs

AM_DISTCHECK_CONFIGURE_FLAGS = --disable-system-tests

deb: dist
	$(srcdir)/build-aux/build-debs $(distdir).tar.gz

CLEANFILES += libcvmarkers*.deb cvviz_*.deb

ABI_FILES = libcvmarkers/.libs/libcvmarkers.so $(srcdir)/include \
	$(srcdir)/libcvmarkers/libcvmarkers.abi

abi-check: libcvmarkers/libcvmarkers.la
	$(srcdir)/build-aux/abi check $(ABI_FILES)

abi-baseline: libcvmarkers/libcvmarkers.la
	$(srcdir)/build-aux/abi renew $(ABI_FILES)

# These build the project anew for each way to install it, which is too slow for make check.
# The driver's exit status does not tell whether a test failed.
check-installs:
	@$(AM_TESTS_ENVIRONMENT) $(LOG_DRIVER) --test-name installs --log-file installs.log \
		--trs-file installs.trs -- $(srcdir)/tests/system/installs.sh
	@grep -q '^:global-test-result: *\(PASS\|SKIP\)' installs.trs || { cat installs.log; exit 1; }

CLEANFILES += installs.log installs.trs

.PHONY: abi-baseline abi-check check-installs check-qemu deb
