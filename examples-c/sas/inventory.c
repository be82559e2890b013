/* From opening a station to closing it. Usage: inventory [hub=NAME | host=NAME,port=N] */
#include <iqr_sas.h>
#include <stdio.h>
#include <stdlib.h>

static void check(int rc)
{
    if (rc != IQR_RC_OK) {
        fprintf(stderr, "%s: %s\n", iqr_rc_name(rc), iqr_rc_error());
        exit(EXIT_FAILURE);
    }
}

static void send_order(int queue)
{
    iqr_sas_field header[] = {{"DESCRIPTOR", {.kind = IQR_SAS_CHARACTER, .text = "Add to inventory."}}};
    iqr_sas_value values[] = {
        {.kind = IQR_SAS_CHARACTER, .text = "widgets"},
        {.kind = IQR_SAS_NUMERIC, .number = 35},
        {.kind = IQR_SAS_CHARACTER, .text = "ADD"},
    };
    iqr_sas_message order = {.msgtype = 42, .header = header, .header_count = 1, .values = values, .value_count = 3};

    check(iqr_sas_send(queue, &order));
}

static void take_order(int queue)
{
    char code[40], action[9];
    double number;
    iqr_sas_variable variables[] = {
        {.text = code, .size = sizeof code},
        {.number = &number},
        {.text = action, .size = sizeof action},
    };
    iqr_sas_event event;

    check(iqr_sas_query(queue, &event));
    if (event.etype == IQR_SAS_NO_MESSAGE) {
        puts("no message");
    } else if (event.message.msgtype == 42) { /* both ends know what type 42 holds */
        check(iqr_sas_recv(queue, variables, 3));
        printf("%s %s %g %s\n", event.message.header[0].value.text, action, number, code);
    } else {
        check(iqr_sas_complete(queue)); /* throws it away */
    }
}

int main(int argc, char **argv)
{
    int station, delivery, fetch;

    check(iqr_sas_open_station("collectionName", argc > 1 ? argv[1] : NULL, &station));
    check(iqr_sas_open(station, "MyQueue", "DELIVERY", "DYNTEMP", &delivery));
    check(iqr_sas_open(station, "MyQueue", "FETCH", "POLL", &fetch));

    send_order(delivery);
    take_order(fetch);
    take_order(fetch);

    check(iqr_sas_close(delivery, NULL));
    check(iqr_sas_close(fetch, NULL));
    check(iqr_sas_close_station(station));
    return EXIT_SUCCESS;
}
