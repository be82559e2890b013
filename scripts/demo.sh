#!/usr/bin/env bash
# `make demo`: the installation check, then a crash that loses nothing.
set -euo pipefail
cd "$(dirname "$0")/.."

step() {
    printf '\n==== %s\n\n' "$*"
}

show() {
    echo "\$ $*"
    "$@"
}

fail() {
    echo "The demo FAILED: $*" >&2
    exit 1
}

# Usage: expect_order NUMBER. Reads the reader's next line, from descriptor 4.
expect_order() {
    read -r -t 60 line <&4 || fail "order $1 did not arrive"
    echo "$line"
    [[ $line == "order $1: ${orders[$1]}" ]] || fail "expected order $1: ${orders[$1]}"
}

press_enter() {
    echo >&3
    echo "    (the operator presses Enter, and the reader acknowledges it)"
}

# The operator's keyboard is descriptor 3, and the screen descriptor 4.
start_reader() {
    echo "\$ take_orders"
    take_orders <"$scratch/keyboard" >"$scratch/screen" &
    reader=$!
    exec 3>"$scratch/keyboard" 4<"$scratch/screen"
}

# Usage: expect_depth COUNT
expect_depth() {
    screen=$(show dmpque)
    echo "$screen"
    [[ $(awk '$1 == "ORDERS" { print $3 }' <<<"$screen") == "$1" ]] ||
        fail "ORDERS should hold $1 messages"
}

step "1. Install IQR in a scratch folder, and compile the two example programs"
source scripts/scratch-install.sh
compile_c send_orders examples-c/send_orders.c
compile_fortran take_orders examples-fortran/take_orders.f
mkfifo "$scratch/keyboard" "$scratch/screen"
echo "send_orders, the writer, is examples-c/send_orders.c"
echo "take_orders, the reader, is examples-fortran/take_orders.f"

step "2. Run the installation check from the VMS manual"
scripts/installation-check.sh

step "3. The C program writes five orders to a journaled queue"
orders=([1]="heat slab" "roll slab" "cool coil" "weigh coil" "ship coil")
show export IQRHUB=MILL
show iqu /create
show iqu /add=ORDERS /jrn
echo "\$ send_orders ${orders[*]@Q}"
send_orders "${orders[@]}"

step "4. The Fortran program finishes two, and is killed in the middle of the third"
start_reader
for number in 1 2; do
    expect_order "$number"
    press_enter
done
expect_order 3
status=0
# Without the redirection, bash would announce the death in its own words.
{ show kill -KILL "$reader" && wait "$reader"; } 2>/dev/null || status=$?
((status == 128 + 9)) || fail "the reader ended with status $status before it could be killed"
exec 3>&- 4<&-

step "5. The hub's shared memory is thrown away, as a reboot would do"
show iqu /remove
[[ -z $(ls -A "$IQR_REGION_DIR") ]] || fail "the region is still there"
echo "The next command to attach rebuilds it from the journal. Three orders are left:"
expect_depth 3

step "6. A new reader starts with the order that was never acknowledged"
start_reader
for number in 3 4 5; do
    expect_order "$number"
    press_enter
done
exec 3>&-
[[ -z $(timeout 60 cat <&4) ]] || fail "an order arrived twice"
wait "$reader" || fail "the reader failed"
expect_depth 0

step "All five orders arrived, in order. Only the interrupted one came twice."
