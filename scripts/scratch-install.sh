# shellcheck shell=bash
# Sourced from the top of the checkout. Installs IQR in the new folder $scratch, points the
# environment at it, and removes it, its hubs and any job still running when the script ends.
# Hubs go on the disk of the folder $hub_disk, if that is set.

scratch=$(mktemp -d)
temporary=("$scratch")

clean_up() {
    for job in $(jobs -rp); do
        kill -KILL "$job" || true
    done
    rm -rf "${temporary[@]}"
}
trap clean_up EXIT
trap 'exit 1' HUP INT PIPE TERM

IQR_QQQQ=$(mktemp -d "${hub_disk:-$scratch}/iqr-hubs.XXXXXX")
temporary+=("$IQR_QQQQ")
IQR_REGION_DIR=$(mktemp -d /dev/shm/iqr-regions.XXXXXX)
temporary+=("$IQR_REGION_DIR")

make --silent --no-print-directory install PREFIX="$scratch" DESTDIR=

export IQR_QQQQ IQR_REGION_DIR
export PATH=$scratch/bin:$PATH
export PKG_CONFIG_PATH=$scratch/lib/pkgconfig
export LD_LIBRARY_PATH=$scratch/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}

# Usage: compile_c PROGRAM SOURCE_OR_FLAG...
compile_c() {
    pkg-config --cflags --libs iqr |
        xargs "${CC:-cc}" -O2 -Wall -Wextra -Werror -o "$scratch/bin/$1" "${@:2}"
}

# Usage: compile_fortran PROGRAM SOURCE...
compile_fortran() {
    { pkg-config --variable=fflags iqr && pkg-config --libs iqr; } |
        xargs gfortran -O2 -Werror -o "$scratch/bin/$1" "${@:2}"
}
