/* Attaching, hub time and the texts of conditions. */
#include "support.h"

#include <time.h>

static const long long SECOND = 10000000, UNIX_EPOCH = 3506716800LL * 10000000;

static void names(void) {
    HBKDEF block;
    OK(iqr_attach_h(&block, TEXT("test    "), 5));
    EXPECT(QUE_PREATT, iqr_attach_h(&block));
    OK(iqr_reset_stat_h(&block));
    OK(iqr_disconnect_h(&block));
    OK(IQR_ATTACH_H(&block, TEXT("  ")));
    OK(IQR_DISCONNECT_H(&block));

    EXPECT(QUE_BADHNAME, iqr_attach_h(&block, TEXT("OTHER")));
    CHECK(strstr(iqr_error_detail(), "OTHER"));
    const char *bad[] = {"NINECHARS", "..", "../TEST", "/tmp", "A B", "A\nB"};
    for (size_t at = 0; at < sizeof bad / sizeof *bad; at++)
        EXPECT(QUE_INVHNAME, iqr_attach_h(&block, TEXT(bad[at])));

    unsetenv("IQRHUB");
    EXPECT(QUE_DEFHNAME, iqr_attach_h(&block));
    setenv("IQRHUB", "test", 1);
}

static void detaching_ends_every_connection(void) {
    attach();
    add_queue("Q", 0, 0);
    Link in = reader("Q");
    put(writer("Q"), "held");
    get(in, "held");
    HBKDEF stale = hub;
    OK(iqr_disconnect_h(&hub));
    attach();
    EXPECT(QUE_INVALIDPEX, iqr_reset_stat_h(&stale));
    EXPECT(QUE_INVQIDX, iqr_ack_read(&hub, &in.name, in.index));
    take(reader("Q"), "held");
}

/* The harness puts us five hours behind UTC. */
static void expect_clock_ahead(long long seconds) {
    long long now, before = time(NULL);
    OK(iqr_time(&hub, &now));
    long long utc = (now - UNIX_EPOCH) / SECOND + 5 * 3600 - seconds;
    CHECK(utc >= before - 1 && utc <= time(NULL) + 1);
}

static void see_an_hour_ahead(void) { expect_clock_ahead(3600); }

static void hub_time(void) {
    expect_clock_ahead(0);
    OK(iqr_set_dtime(&hub, &(long long){-3600 * SECOND}));
    finish(start(see_an_hour_ahead));

    long long before, written, read, after;
    add_queue("TIMES", 0, 0);
    OK(iqr_time(&hub, &before));
    put(writer("TIMES"), "when");
    Message message = take(reader("TIMES"), "when");
    OK(iqr_time(&hub, &after));
    memcpy(&written, message.header.hdr$q_onqt, 8);
    memcpy(&read, message.header.HDR$Q_OFFQT, 8);
    CHECK(before - SECOND < written && written <= read && read < after + SECOND);

    EXPECT(QUE_INVARG, iqr_set_dtime(&hub, &after));
    OK(iqr_set_dtime(&hub, &(long long){60 * SECOND}));
    expect_clock_ahead(-60);
}

static void texts(void) {
    const char *nomess = "%IQRSRV-W-NOMESS, No message for the specified message queue";
    char text[100], little[7];
    unsigned short length;
    CHECK(strcmp(iqr_status_text(QUE$_NOMESS), nomess) == 0);
    CHECK(strstr(iqr_status_text(0x7654322), "NOMSG"));
    OK(iqr_get_text(QUE_NOMESS, WHOLE(text), &length));
    CHECK(length == strlen(nomess) && memcmp(text, nomess, length) == 0 && text[99] == ' ');
    EXPECT(QUE_USRBUFSML, iqr_get_text(QUE_NOMESS, WHOLE(little)));
    CHECK(memcmp(little, "%IQRSRV", 7) == 0);

    EXPECT(QUE_NOTFOUND, iqr_delete_q(&hub, TEXT("missing")));
    EXPECT(QUE_USRBUFSML, iqr_get_detail(WHOLE(little)));
    OK(iqr_get_detail(WHOLE(text), &length));
    CHECK(length == strlen(iqr_error_detail()) && memmem(text, length, "MISSING", 7));
}

int main(void) {
    names();
    detaching_ends_every_connection();
    hub_time();
    texts();
    OK(iqr_disconnect_h(&hub));
}
