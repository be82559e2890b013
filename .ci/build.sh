#!/usr/bin/env bash
# What `make install` builds during a CI run: the library as it is released, and beside it the tools
# of the test build. A second build of the tools would take a quarter of the run.
set -euo pipefail
target=${CARGO_TARGET_DIR:-target}

cargo build --release --package iqr
if [[ -x $target/debug/iqr && ! $target/debug/iqr -ef $target/release/iqr ]]; then
    ln -f "$target/debug/iqr" "$target/release/iqr"
fi
