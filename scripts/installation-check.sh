#!/usr/bin/env bash
# The installation check from section 3.7 of the IQR manual, on the utilities in PATH.
set -euo pipefail

# Usage: expect WHAT EXPECTED FOUND
expect() {
    [[ $2 == "$3" ]] && return
    echo "The installation check FAILED. $1: expected '$2', found '$3'." >&2
    exit 1
}

# Usage: write QUEUE NUMBER...
write() {
    for number in "${@:2}"; do
        echo "Writing to message queue: $1"
        qit /id="$1" /hub=test_hub "this is test message$number"
    done
}

# Usage: read_back QUEUE NUMBERS
read_back() {
    printf '\nRead from message queue: %s\n' "$1"
    screen=$(dqit /id="$1" /hub=test_hub)
    echo "$screen"
    expect "Sequence numbers on $1" "$2" "$(sed -n 's/^Sequence number: *//p' <<<"$screen" | xargs)"
    expect "Messages on $1" "$2" "$(sed -n 's/^this is test message//p' <<<"$screen" | xargs)"
    expect "Last condition on $1" %IQRSRV-W-NOMESS "$(sed -n '$s/,.*//p' <<<"$screen")"
}

echo "++++ IQR installation verification procedure ++++"
echo "Creating TEST_HUB test container"
iqu /create test_hub
trap 'iqu /remove /erase test_hub' EXIT
iqu /install test_hub

echo "Creating message queues"
iqu /add=TESTMID1 /vol /cntmax=2 test_hub
iqu /add=TESTMID2 /cntmax=20 test_hub

echo "Writing messages to message queues"
write TESTMID1 1 2 3 4
write TESTMID2 1 2

screen=$(dmpque test_hub)
printf '\n%s\n' "$screen"
expect "Messages on each queue" "2 2" "$(awk '/^TESTMID/ { print $3 }' <<<"$screen" | xargs)"

read_back TESTMID1 "3 4"
read_back TESTMID2 "1 2"

printf '\nRemoving TEST_HUB from memory and disk\n'
trap - EXIT
iqu /remove /erase test_hub
echo "**** Verification procedure complete ****"
