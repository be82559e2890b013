/* Runs a script beside a server, whose address is in $HOST and $PORT. */
#include "services_support.h"

int main(int argc, char **argv) {
    char host[20], port[8];
    start_server("");
    CHECK(argc == 2 && sscanf(at_server, "host=%19[^,], port=%7s", host, port) == 2);
    CHECK(setenv("HOST", host, 1) == 0 && setenv("PORT", port, 1) == 0);
    shell(argv[1]);
    return 0;
}
