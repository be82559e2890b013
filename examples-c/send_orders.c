/* Writes each line of standard input to the queue ORDERS, on the hub that IQRHUB names. */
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

int main(void)
{
    char line[256];
    $DESCRIPTOR(queue, "ORDERS");
    $DESCRIPTOR(order, line);
    HBKDEF hub = {0};
    int qidx;

    check(iqr_attach_h(&hub));
    check(iqr_connect_write(&hub, &queue, &qidx));
    while (scanf(" %255[^\n]", line) == 1) {
        order.dsc$w_length = strlen(line);
        check(iqr_write_q(&hub, &queue, &order, qidx));
        printf("sent %s\n", line); /* on a journaled queue, it is on disk now */
    }
    check(iqr_disconnect_h(&hub));
    return EXIT_SUCCESS;
}
