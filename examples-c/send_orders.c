/* Writes each argument to the queue ORDERS, on the hub that IQRHUB names. */
#include <descrip.h>
#include <iqr.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check(int status)
{
    if (!(status & 1)) { /* odd is success, as on VMS */
        fprintf(stderr, "%s\n%s\n", iqr_status_text(status), iqr_error_detail());
        exit(EXIT_FAILURE);
    }
}

int main(int argc, char **argv)
{
    $DESCRIPTOR(queue, "ORDERS");
    $DESCRIPTOR(order, "");
    HBKDEF hub = {0};
    int qidx;

    check(iqr_attach_h(&hub));
    check(iqr_connect_write(&hub, &queue, &qidx));
    for (int i = 1; i < argc; i++) {
        order.dsc$a_pointer = argv[i];
        order.dsc$w_length = strnlen(argv[i], 65535);
        check(iqr_write_q(&hub, &queue, &order, qidx));
        printf("sent %s\n", argv[i]); /* on a journaled queue, it is on disk now */
    }
    check(iqr_disconnect_h(&hub));
    return EXIT_SUCCESS;
}
