/* With the argument "make" it fills the server's hub. Without, it checks a hub that a release has filled. */
#include "services_support.h"

static void reads(int stream, const char *records) {
    char record[2];
    size_t length;
    for (; *records; records++) {
        OK(iqr_recio_read, stream, record, sizeof record, &length);
        CHECK(length == 1 && record[0] == *records);
    }
}

static void make(int station) {
    int writer, reader, queue;
    OK(iqr_recio_open, open_string("enqueue", "people", ""), &writer);
    OK(iqr_recio_open, open_string("dequeue", "people", "empty_queue=restart"), &reader);
    for (int index = 0; index < 3; index++) OK(iqr_recio_write, writer, &"abc"[index], 1);
    reads(reader, "abca");
    OK(iqr_recio_close, reader);
    OK(iqr_recio_write, writer, "d", 1);

    iqr_sas_field header[] = {{"DESCRIPTOR", TEXT("stored")}, {"CORRELATOR", NUMBER(7)}};
    iqr_sas_attachment attachment = {"note", "a file", NULL, "text", 4};
    iqr_sas_value values[] = {TEXT("widgets"), NUMBER(-35.5)};
    OK(iqr_sas_open, station, "a/b %", "DELIVERY", "DYNPERM", &queue);
    OK(iqr_sas_send, queue, &(iqr_sas_message){-42, header, 2, &attachment, 1, values, 2});
}

static void check(int station) {
    int reader, queue;
    OK(iqr_recio_open, open_string("dequeue", "people", "empty_queue=restart"), &reader);
    reads(reader, "bcdabcda");

    iqr_sas_event event;
    const iqr_sas_message *found = &event.message;
    char text[8];
    double number;
    OK(iqr_sas_open, station, "a/b %", "FETCH", "POLL", &queue);
    OK(iqr_sas_query, queue, &event);
    CHECK(found->msgtype == -42 && found->header_count == 2 && found->attachment_count == 1);
    CHECK(!strcmp(found->header[0].name, "DESCRIPTOR") && !strcmp(found->header[0].value.text, "stored"));
    CHECK(found->header[1].value.number == 7);
    CHECK(!strcmp(found->attachments->name, "note") && !strcmp(found->attachments->description, "a file"));
    OK(iqr_sas_recv, queue, (iqr_sas_variable[]){{.text = text, .size = sizeof text}, {.number = &number}}, 2);
    CHECK(!strcmp(text, "widgets") && number == -35.5);
    OK(iqr_sas_accept, queue, 0, "note");
    shell("test $(cat note) = text");
}

int main(int argc, char **argv) {
    int station;
    start_server("");
    OK(iqr_sas_open_station, "Stored", at_server, &station);
    argc > 1 && !strcmp(argv[1], "make") ? make(station) : check(station);
    kill_now(server);
    return 0;
}
