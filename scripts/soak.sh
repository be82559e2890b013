#!/usr/bin/env bash
# Usage: soak.sh [PART...]
# Runs the fault tests at full length, and prints the figures of docs/guarantees.md.
set -euo pipefail
cd "$(dirname "$0")/.."
export IQR_SOAK=1

soak() {
    cargo test --profile soak "$@" --nocapture
}

run_part() {
    case $1 in
    deaths) soak --lib -- queue::death_tests --skip deep ;;
    survivors) soak --lib -- queue::death_tests::deep --test-threads 1 ;;
    kills) soak --test kill -- --test-threads 4 ;;
    storage) soak --lib -- storage_tests ;;
    damage) soak --test damage -- ;;
    scribbles) soak --test scribbles -- ;;
    backups) cargo test -p iqr-tools --test utilities -- backups_under_load --nocapture ;;
    deployments) cargo test -p iqr-ffi-tests --test ffi -- deployments --nocapture ;;
    router) soak -p iqr-tools --bin iqr --test router -- faults:: frame_tests:: --skip bridge ;;
    server) cargo test -p iqr-ffi-tests --test ffi -- services::random_kills --nocapture ;;
    bridge) soak -p iqr-tools --test router -- bridge::faults ;;
    ordering) soak --test ordering -- ;;
    arm) scripts/aarch64.sh ;;
    *)
        echo "There is no part named $1."
        return 1
        ;;
    esac
}

(($#)) || set -- deaths survivors kills storage damage scribbles backups deployments router bridge server ordering arm
mkdir -p target/soak-logs
failed=0
for part; do
    log=target/soak-logs/${part//\//_}.log
    start=$SECONDS
    if run_part "$part" &>"$log"; then
        echo "$part passed in $((SECONDS - start)) s"
        sed -n 's/.*soak: /  /p' "$log"
    else
        echo "$part FAILED; this is the end of $log"
        tail -n 20 "$log"
        failed=1
    fi
done
exit "$failed"
