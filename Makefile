# make demo      build, run the manual's installation check, and survive a crash
# make test      every test, then the demo
# make soak      the fault tests at full length (docs/guarantees.md); SOAK=kills runs one part
# make bench     race against POSIX message queues (docs/benchmarks.md)
# make lint      formatting, clippy, shellcheck and ruff
# make install   honours PREFIX and DESTDIR
#
# All but install get the programs that they lack, with apt or dnf.

.DEFAULT_GOAL := build
.PHONY: demo test soak bench lint

BENCH_ROUNDS ?= 7
BENCH_SECONDS ?= 1
BENCH_DISK ?= target

RUFF = target/ruff/bin/ruff
SHELL_SCRIPTS = .ci/run $(wildcard */*.sh)

include packaging/install.mk

demo:
	@scripts/need.sh gfortran pkg-config
	@scripts/demo.sh

test:
	@scripts/need.sh cmake g++ gdb gfortran pkg-config strace valgrind
	$(CARGO) test --workspace
	@scripts/demo.sh

soak:
	@scripts/need.sh gfortran pkg-config strace
	@scripts/soak.sh $(SOAK)

bench:
	@scripts/need.sh pkg-config
	@bench/run.sh '$(BENCH_ROUNDS)' '$(BENCH_SECONDS)' '$(BENCH_DISK)'

$(RUFF):
	@scripts/need.sh pip3
	pip3 install --quiet --target target/ruff ruff

lint: $(RUFF)
	@scripts/need.sh clippy rustfmt shellcheck
	$(CARGO) fmt --all --check
	$(CARGO) check --workspace --locked
	$(CARGO) clippy --workspace --all-targets -- --deny warnings
	shellcheck --external-sources $(SHELL_SCRIPTS)
	$(RUFF) check --no-cache ffi-tests
