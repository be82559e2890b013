#!/bin/bash
# Usage: cluster.sh CHECKOUT
# The README's two programs, each on a hub of its own, share ORDERS through a NATS server.
set -euo pipefail
trap 'jobs -p | xargs -r kill' EXIT

iqr-cc -o send_orders "$1/examples-c/send_orders.c"
iqr-fc -o take_orders "$1/examples-fortran/take_orders.f"
nats-server --jetstream --store_dir . --addr 127.0.0.1 --port -1 --ports_file_dir . --log nats.log >&2 &
until server=$(grep -oh '127.0.0.1:[0-9]*' ./*.ports 2>/dev/null); do sleep 0.05; done

for hub in OFFICE MILL; do
    iqr create $hub
    iqr add ORDERS --journaled --hub $hub
    printf '[GLOBAL]\nHub=%s\nServers=%s\n[CLUSTER]\nQueueName=ORDERS\n' $hub "$server" >$hub.ini
done
# That reader connects only now and then.
echo NeedsReader=No >>MILL.ini
iqr bridge OFFICE.ini >&2 &
iqr bridge MILL.ini >&2 &

IQRHUB=OFFICE ./send_orders "heat slab" "roll slab" >&2
until [ "$(iqr peek ORDERS --hub MILL | grep -c slab)" = 2 ]; do sleep 0.05; done
printf '\n\n' | IQRHUB=MILL ./take_orders
