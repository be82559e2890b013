/* MessageQ's part of the released hub: with an argument it makes that, and otherwise reads it. */
#include "pams_support.h"

static void send_from_group_two(void) {
    setenv("DMQ_GROUP_ID", "2", 1);
    primary(OWNER);
    SAME(PAMS__SUCCESS, put_text(AT(1, ACTIVE), PDEL_MODE_WF_SAF, PDEL_UMA_DISC, "forwarded"));
}

static void leave_for_others(void) {
    primary(IDLE);
    post_recoverable(ACTIVE, "recoverable");
    SAME(PAMS__SUCCESS, put_text(AT(3, SHARED), PDEL_MODE_WF_SAF, PDEL_UMA_DISC, "stored"));
}

static void take_and_confirm(const char *text, int32 source) {
    await(0, TYPE);
    CHECK(HAS(text));
    SAME(CLASS, got.class), SAME(source, got.source.all);
    SAME(PAMS__POSSDUPL, got.psb.del_psb_status);
    confirm();
}

static void read_in_group_one(void) {
    q_address found;
    primary(ACTIVE);
    GIVES(SUCCESS, pams_locate_q(NAME("FAR_AWAY"), &found));
    SAME(AT(2, 1), found.all);
    take_and_confirm("forwarded", AT(2, OWNER));
    take_and_confirm("recoverable", AT(1, IDLE));
    EMPTY(0);
    post(SMALL, "its quota is one message");
    CHECK(put_text(SMALL, PDEL_MODE_WF_MEM, PDEL_UMA_DISC, "too many") != PAMS__SUCCESS ||
          sent.del_psb_status == PAMS__EXCEEDQUOTA);
}

static void read_in_group_three(void) {
    setenv("DMQ_GROUP_ID", "3", 1);
    attach_as(PSYM_ATTACH_MRQ, SHARED);
    await(0, TYPE);
    CHECK(HAS("stored") && got.source.all == AT(1, IDLE));
}

int main(int argc, char **argv) {
    (void)argv;
    setenv("DMQ_BUS_ID", "1", 1), setenv("DMQ_GROUP_ID", "1", 1), unsetenv("IQRHUB");
    if (argc > 1) {
        /* Group 2 must store its message first, to forward it later. */
        load_group(2), APART(send_from_group_two);
        load_group(1), APART(leave_for_others);
    } else {
        load_group(3);
        APART(read_in_group_one), APART(read_in_group_three);
    }
    return 0;
}
