#!/usr/bin/env bash
# `make bench`. Usage: run.sh ROUNDS SECONDS PATTERN JOURNAL_FOLDER RESULTS
set -euo pipefail
cd "$(dirname "$0")/.."

hub_disk=$4
results=$5
mkdir -p "$hub_disk" "$(dirname "$results")"
source scripts/scratch-install.sh
PATH=$PATH:$PWD/target/tools

common=(-std=gnu17 -D_GNU_SOURCE -Ibench/common bench/common/*.c)
"${CXX:-g++}" -O2 -DNDEBUG -Wall -Wextra -Werror -Ibench/common -Ibench/race \
    -c -o "$scratch/boost.o" bench/race/peers/boost.cpp
compile_c race "${common[@]}" -Ibench/race bench/race/*.c bench/race/peers/*.c "$scratch/boost.o" \
    -lhiredis -lsqlite3 -lzmq -lstdc++ -lrt -pthread
compile_c nats-race "${common[@]}" bench/nats/*.c -lnats
compile_c scale "${common[@]}" bench/scale/*.c -lm

describe_machine() {
    local processor boost redis
    processor=$(sed -n '/^model name/ { s/.*: //p; q }' /proc/cpuinfo)
    boost=$(printf '#include <boost/version.hpp>\nBOOST_LIB_VERSION\n' | "${CXX:-g++}" -E -P -x c++ - | tail -n 1)
    redis=$(redis-server --version | sed 's/.* v=\([^ ]*\).*/\1/')
    printf '# %s cores of %s, Linux %s, the journal on %s. ZeroMQ %s, Boost %s, SQLite %s, Redis %s, NATS %s with its C client %s.\n' \
        "$(nproc)" "${processor:-$(uname -m)}" "$(uname -r | cut -d. -f1,2)" \
        "$(df --output=fstype "$hub_disk" | tail -n 1)" "$(pkg-config --modversion libzmq)" \
        "$(tr _ . <<<"${boost//\"/}")" "$(pkg-config --modversion sqlite3)" "$redis" \
        "$(nats-server --version | sed 's/.* v//')" "$(pkg-config --modversion libnats)"
}

export DMQ_BUS_ID=1 DMQ_GROUP_ID=1
unset IQRHUB
{
    describe_machine
    echo "# Medians of $1 turns of $2 s, with the least and the greatest in brackets."
    race "$1" "$2" "$3"
    nats-race "$1" "$2" "$3"
    scale "$1" "$2" "$3"
} >"$results"
python3 -B bench/report "$results"
