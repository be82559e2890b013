#include "calls.h"

#include <stdio.h>
#include <string.h>

#include "support.h"

HBKDEF hub;

void fail_with_status(int status)
{
    fail("%s\n%s", iqr_status_text(status), iqr_error_detail());
}

void check_pams(int32 status)
{
    if (status & 1)
        return;
    char text[200] = "";
    pams_status_text(&status, NULL, text, &(int32){sizeof text}, NULL);
    fail("%s\n%s", text, iqr_error_detail());
}

void define_pams_queues(int count, long depth, char kind)
{
    shell("{ echo %%QCT; seq %d | sed 's/.*/RACE& & . %ld %s . %c 0 EO Y L N/'; echo %%EOS; } | "
          "iqr dmq load -",
          count, depth ? depth : 1, depth ? "Msg" : "None", kind);
}

static struct dsc$descriptor_s text(const char *name)
{
    return (struct dsc$descriptor_s){strlen(name), DSC$K_DTYPE_T, DSC$K_CLASS_S, (char *)name};
}

void attach(const char *hub_name)
{
    const struct dsc$descriptor_s name = text(hub_name);
    check(iqr_attach_h(&hub, &name));
}

void detach(void)
{
    check(iqr_disconnect_h(&hub));
}

void add_queue(const char *name, long depth, size_t message_bytes, int type)
{
    const struct dsc$descriptor_s queue = text(name);
    check(iqr_add_message_q(&hub, &queue, depth, 0, type, message_bytes));
}

void delete_queue(const char *name)
{
    const struct dsc$descriptor_s queue = text(name);
    check(iqr_delete_q(&hub, &queue));
}

struct connection connect_writer(const char *name)
{
    struct connection connection = {.name = text(name)};
    check(iqr_connect_write(&hub, &connection.name, &connection.index));
    return connection;
}

struct connection connect_reader(const char *name)
{
    struct connection connection = {.name = text(name)};
    check(iqr_connect_read(&hub, &connection.name, EFN_C_ENF, &connection.index));
    return connection;
}

/* Each has had a message, and every other one is journaled. */
void create_crowded_hub(const char *hub_name, int queues)
{
    shell("IQRHUB=%s iqu /create", hub_name);
    attach(hub_name);
    for (int number = 0; number < queues; number++) {
        char name[16], room[sizeof(HDRDEF) + sizeof number];
        snprintf(name, sizeof name, "IDLE%d", number);
        add_queue(name, 0, 0, number % 2 ? MQD_M_JOURNALED : 0);
        struct connection writer = connect_writer(name), reader = connect_reader(name);
        check(try_write(&writer, &number, sizeof number));
        read_into(&reader, room, sizeof room);
        acknowledge_read(&reader);
        check(iqr_disconnect_q(&hub, &writer.name, writer.index));
        check(iqr_disconnect_q(&hub, &reader.name, reader.index));
    }
    detach();
}
