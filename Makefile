# make demo      build, run the manual's installation check, and survive a crash
# make test      every test, then the demo
# make soak      the fault tests at full length (docs/guarantees.md); SOAK=kills runs one part
# make bench     race against other queues, and try large hubs (docs/benchmarks.md)
# make bench-docs  put the last run's figures and chart in that page
# make lint      formatting, clippy, shellcheck, ruff and mypy
# make install   honours PREFIX and DESTDIR
# make deb       a Debian package, in DEB_DIR
#
# All but install get the programs that they lack, with apt or dnf.

.DEFAULT_GOAL := build
.PHONY: deb demo test soak bench bench-docs lint

BENCH_ROUNDS ?= 7
BENCH_SECONDS ?= 1
BENCH_ONLY ?= .
BENCH_DISK ?= target
BENCH_RESULTS ?= target/bench.tsv
export BENCH_ROUNDS BENCH_SECONDS BENCH_ONLY BENCH_DISK BENCH_RESULTS

DEB_DIR ?= target/deb
PYTHON_TOOLS = target/python
SHELL_SCRIPTS = .ci/run .ci/build.sh $(wildcard */*.sh packaging/debian/* ffi-tests/installed/*.sh)

include packaging/install.mk

deb: build
	@scripts/need.sh dpkg-shlibdeps gfortran
	packaging/debian/build.sh '$(RELEASE_DIR)' '$(DEB_DIR)'

demo:
	@scripts/need.sh gfortran pkg-config
	@scripts/demo.sh

test:
	@scripts/need.sh chromedriver chromium cmake dpkg-shlibdeps fish g++ gdb gfortran git ip mandoc \
		nats-server pip3 pkg-config promtool Python.h strace systemd-analyze valgrind zsh
	$(CARGO) test --workspace
	@scripts/demo.sh

soak:
	@scripts/need.sh gfortran nats-server pkg-config strace
	@scripts/soak.sh $(SOAK)

bench:
	@scripts/need.sh g++ nats-server pkg-config python3 redis-server \
		boost/version.hpp hiredis/hiredis.h nats/nats.h sqlite3.h zmq.h
	@bench/run.sh "$$BENCH_ROUNDS" "$$BENCH_SECONDS" "$$BENCH_ONLY" "$$BENCH_DISK" "$$BENCH_RESULTS"

bench-docs:
	python3 -B bench/report "$$BENCH_RESULTS" --page docs/benchmarks.md

$(PYTHON_TOOLS)/bin/mypy:
	@scripts/need.sh pip3
	pip3 install --quiet --upgrade --target $(PYTHON_TOOLS) ruff mypy

lint: $(PYTHON_TOOLS)/bin/mypy
	@scripts/need.sh clippy rustfmt shellcheck
	$(CARGO) fmt --all --check
	$(CARGO) check --workspace --locked --lib --bins --examples
	$(CARGO) clippy --workspace --all-targets -- --deny warnings
	shellcheck --external-sources $(SHELL_SCRIPTS)
	$(PYTHON_TOOLS)/bin/ruff check --no-cache bench ffi-tests
	PYTHONPATH=$(PYTHON_TOOLS) $(PYTHON_TOOLS)/bin/mypy --strict --cache-dir target/mypy bench/report
