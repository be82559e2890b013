# Builds and installs IQR. Run from the top of the checkout; the Makefile includes this file.

PREFIX ?= /usr/local
DESTDIR ?=
CARGO ?= cargo
RELEASE_DIR = $(or $(CARGO_TARGET_DIR),target)/release
UTILITY_LINKS = iqu qit dqit dmpque tcpiqr tcpiqrstat rtrdbs dmprtr lstrtr iqr-cc iqr-fc

.PHONY: build install install-library includes

# Always both: alone, the library's dependencies get other features, and cargo builds it again.
build:
	$(CARGO) build --release --package iqr --package iqr-tools

install: build
	packaging/install-library.sh '$(RELEASE_DIR)' '$(PREFIX)' '$(DESTDIR)'
	packaging/install-runtime.sh '$(PREFIX)' '$(DESTDIR)'
	install -D -m 755 '$(RELEASE_DIR)/iqr' '$(DESTDIR)$(PREFIX)/bin/iqr'
	install -D -m 644 client/iqr_remote.c '$(DESTDIR)$(PREFIX)/share/iqr/iqr_remote.c'
	for link in $(UTILITY_LINKS); do ln -sf iqr '$(DESTDIR)$(PREFIX)/bin/'$$link || exit; done

install-library: build
	packaging/install-library.sh '$(RELEASE_DIR)' '$(PREFIX)' '$(DESTDIR)'

# Refreshes the committed copies of what build.rs generates.
includes:
	IQR_REFRESH_GENERATED=1 $(CARGO) test --package iqr --lib committed_copies
