# Builds and installs IQR. Run from the top of the checkout; the Makefile includes this file.

PREFIX ?= /usr/local
DESTDIR ?=
CARGO ?= cargo
RELEASE_DIR = $(or $(CARGO_TARGET_DIR),target)/release

.PHONY: build built install install-library includes

# Always both: alone, the library's dependencies get other features, and cargo builds it again.
IQR_BUILD ?= $(CARGO) build --release --package iqr --package iqr-tools

build:
	$(IQR_BUILD)

# sudo seldom finds cargo, and should not leave root's files among the user's.
built:
	@if [ -n "$${SUDO_USER:-}" ] && [ -x '$(RELEASE_DIR)/iqr' ] && [ ! -O '$(RELEASE_DIR)/iqr' ]; then \
		echo "Installing what make has built"; else $(IQR_BUILD); fi

install: built
	packaging/install-library.sh '$(RELEASE_DIR)' '$(PREFIX)' '$(DESTDIR)'
	packaging/install-runtime.sh '$(PREFIX)' '$(DESTDIR)'
	packaging/install-tools.sh '$(RELEASE_DIR)' '$(PREFIX)' '$(DESTDIR)'

install-library: built
	packaging/install-library.sh '$(RELEASE_DIR)' '$(PREFIX)' '$(DESTDIR)'

# Refreshes the committed copies of what build.rs generates.
includes:
	IQR_REFRESH_GENERATED=1 $(CARGO) test --package iqr --lib committed_copies
