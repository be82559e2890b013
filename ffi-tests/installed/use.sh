#!/bin/bash
# Builds the README's two programs in each way against the IQR in PATH, and runs them.
# They must be in the current folder, with the folder cmake.
set -euo pipefail

export IQRHUB=MILL
iqu /create
iqu /add=ORDERS /jrn

pass_one() {
    "$1/send_orders" "by $1" >/dev/null
    echo | "$1/take_orders"
}

mkdir drivers pkg-config
iqr-cc -o drivers/send_orders send_orders.c
iqr-fc -o drivers/take_orders take_orders.f
pass_one drivers

read -ra flags <<<"$(pkg-config --cflags --libs iqr)"
read -ra fortran <<<"$(pkg-config --variable=fflags iqr)"
cc -o pkg-config/send_orders send_orders.c "${flags[@]}"
gfortran -o pkg-config/take_orders take_orders.f "${fortran[@]}" "${flags[@]}"
pass_one pkg-config

(cd cmake && cmake . && make) >cmake.log || { cat cmake.log >&2 && exit 1; }
pass_one cmake
