/* Readers that look while a transaction's messages go back. */
#include "support.h"

#include <pthread.h>
#include <stdbool.h>

enum { RACES = 100, IDLE_READERS = 20 };

static bool is_shared;

/* Reads until the first message is back. */
static void *expect_the_first_first(void *link) {
    Link *from = link;
    for (;;) {
        Message message;
        int status = iqr_read_q(from->hub, &from->name, WHOLE(message), from->index);
        if (status == QUE_SUCCESS && message.body[0] == '1')
            return NULL;
        CHECK(is_shared ? status == QUE_SUCCESS && message.body[0] == '2' : status == QUE_NOMESS);
    }
}

static void race_with(int (*end)(), Link from, Link rival) {
    pthread_t thread;
    is_shared = from.index == rival.index;
    OK(iqr_begin_h(from.hub));
    take(from, "1"), get(from, "2");
    CHECK(pthread_create(&thread, NULL, expect_the_first_first, &rival) == 0);
    usleep(300);
    CHECK(end(from.hub) == QUE_SUCCESS);
    CHECK(pthread_join(thread, NULL) == 0);
    OK(iqr_backup_rna(rival.hub, &rival.name, rival.index));
}

static void another_reader_sees_no_half_of_a_detach(Link rival) {
    for (int race = 0; race < RACES; race++) {
        HBKDEF leaving = {0};
        Link own = {&leaving, rival.name, 0};
        OK(iqr_attach_h(&leaving));
        OK(iqr_connect_read(&leaving, &own.name, EFN_C_ENF, &own.index));
        race_with(iqr_disconnect_h, own, rival);
    }
}

static void another_thread_sees_no_half_of_a_rollback(Link shared) {
    /* They give the rollback more to do after it has taken the held message. */
    for (char name[] = "IDLE_A"; name[5] < 'A' + IDLE_READERS; name[5]++)
        add_queue(name, 0, 0), reader(name);
    for (int race = 0; race < RACES; race++)
        race_with(iqr_rollback_h, shared, shared);
}

int main(void) {
    attach();
    add_queue("RACED", 0, MQD_M_DUALREAD);
    Link to = writer("RACED"), from = reader("RACED");
    put(to, "1"), put(to, "2");
    another_reader_sees_no_half_of_a_detach(from);
    put(to, "3");
    another_thread_sees_no_half_of_a_rollback(from);
    return 0;
}
