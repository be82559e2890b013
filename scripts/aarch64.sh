#!/usr/bin/env bash
# Builds the library for 64-bit Arm.
set -euo pipefail
cd "$(dirname "$0")/.."

target=aarch64-unknown-linux-gnu
if [[ $(uname -m) != aarch64 ]]; then
    scripts/need.sh aarch64-linux-gnu-gcc
    export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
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
CARGO_PROFILE_DEV_OPT_LEVEL=0 cargo build --locked --target "$target" --lib
readelf --file-header "$CARGO_TARGET_DIR/$target/debug/libiqr.so" | grep AArch64
