#!/usr/bin/env bash
# Usage: aarch64.sh [test]
# Builds the library for 64-bit Arm. With `test`, also runs the core's tests under emulation,
# which shows Arm's instructions and types but not its memory ordering.
set -euo pipefail
cd "$(dirname "$0")/.."

target=aarch64-unknown-linux-gnu
if [[ $(uname -m) != aarch64 ]]; then
    scripts/need.sh aarch64-linux-gnu-gcc
    export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
    export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER='qemu-aarch64 -L /usr/aarch64-linux-gnu'
    [[ ${1-} != test ]] || scripts/need.sh qemu-aarch64
fi

toolchain=$PWD/target/aarch64-rust
version=1.94.0
if [[ -d $(rustc --print sysroot)/lib/rustlib/$target ]]; then
    :
elif command -v micromamba >/dev/null; then
    # This way works where rustup cannot download. The library must match its compiler.
    [[ -x $toolchain/bin/rustc ]] || micromamba create -q -y -p "$toolchain" -c conda-forge --no-deps \
        "rust=$version" "rust-std-$target=$version" "rust-std-$(uname -m)-unknown-linux-gnu=$version"
    export RUSTC=$toolchain/bin/rustc
else
    rustup target add "$target"
fi

export CARGO_TARGET_DIR=target/aarch64
if [[ ${1-} == test ]]; then
    cargo test --locked --target "$target" --test queues --test layers --test model --test format
else
    CARGO_PROFILE_DEV_OPT_LEVEL=0 cargo build --locked --target "$target" --lib
    readelf --file-header "$CARGO_TARGET_DIR/$target/debug/libiqr.so" | grep AArch64
fi
