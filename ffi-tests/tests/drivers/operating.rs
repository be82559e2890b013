//! What an operator can learn of programs, and do about them, without changing them.

use crate::site::{Site, assert_has, checkout};

/// It dies on one message, and a site's script starts it again.
const FRAGILE: &str = r#"
#include <descrip.h>
#include <errno.h>
#include <iqr.h>
#include <starlet.h>
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    static char bytes[HDR$K_SIZ + 100];
    $DESCRIPTOR(queue, "ORDERS");
    $DESCRIPTOR(buffer, bytes);
    HBKDEF hub = {0};
    int qidx;

    iqr_attach_h(&hub);
    iqr_connect_read(&hub, &queue, EFN$C_ENF, &qidx);
    iqr_modify_q(&hub, &queue, 50, 0, MQD$M_NOCHANGE, 0);
    while (iqr_read_q(&hub, &queue, &buffer, qidx) & 1) {
        if (bytes[HDR$K_SIZ] == '!')
            abort();
        printf("%c\n", bytes[HDR$K_SIZ]);
        fflush(stdout);
        iqr_ack_read(&hub, &queue, qidx);
    }
    errno = 77;
    iqr_status_text(1);
    printf("%d %s\n", errno, iqr_error_detail());
    sys$exit(1);
}
"#;

const WENT_THROUGH: &str = "77 the queue has no message to read\n";

fn fragile_site() -> Site {
    let site = Site::new();
    site.write("fragile.c", FRAGILE);
    site.ok("iqr-cc -w fragile.c -o fragile");
    site
}

#[test]
fn a_message_that_kills_its_reader_is_set_aside() {
    let site = fragile_site();
    for kind in ["", "--journaled"] {
        let session = format!(
            "exec 2>/dev/null; ulimit -c 0; iqr add orders {kind} --max-deliveries 3; iqr send orders a '!' b
             until ./fragile; do echo died; done
             iqr receive dead_letters --json | grep -o 'read .* on ORDERS'; iqr delete -y orders"
        );
        let expected = format!(
            "a\ndied\ndied\ndied\nb\n{WENT_THROUGH}read 3 times and not acknowledged, on ORDERS\n"
        );
        assert_eq!(site.ok(&session), expected);
    }
}

#[test]
fn a_trace_has_each_call_and_changes_nothing() {
    let site = fragile_site();
    site.ok("iqr add orders 2>&1");
    for setting in ["log", "0", "", "missing/log"] {
        let session = format!("iqr send orders secret; IQR_TRACE={setting} ./fragile");
        assert_eq!(site.ok(&session), format!("s\n{WENT_THROUGH}"));
    }
    let log = site.ok("cat log");
    let calls = Vec::from_iter(
        log.lines()
            .map(|line| line.split([' ', '(']).nth(3).unwrap()),
    );
    let expected = "iqr_attach_h iqr_connect_read iqr_modify_q iqr_read_q iqr_ack_read iqr_read_q \
        iqr_status_text iqr_error_detail sys$exit";
    assert_eq!(calls.join(" "), expected);
    assert_has(
        &log,
        &[
            "iqr_connect_read(name=\"ORDERS\", event_sync=128) = QUE_SUCCESS [qidx=",
            "iqr_read_q(name=\"ORDERS\", buffer=133 bytes, qidx=",
            "= QUE_NOMESS (the queue has no message to read) <0.",
            "sys$exit(code=1) ...\n",
        ],
    );
    assert!(!log.contains("secret"));
    let failing = site.ok("IQRHUB=none IQR_TRACE=1 ./fragile 2>&1");
    assert_has(
        &failing,
        &[
            "= QUE_BADHNAME (there is no hub NONE in ",
            "= QUE_INVALIDPEX",
        ],
    );
}

#[test]
fn fortran_and_messageq_programs_are_traced_too() {
    let session = format!(
        "cd '{}'; for source in examples-fortran/take_orders.f examples-c/messageq/client.c; do
             iqr-fc $source -o ~/$(basename ${{source%.*}}); done; cd
         iqr add orders 2>&1; iqr send orders a; export IQR_TRACE=log; echo | ./take_orders
         export DMQ_BUS_ID=1 DMQ_GROUP_ID=1; ./client 1 1 1 2>&1 || true; cat log",
        checkout().display()
    );
    assert_has(
        &Site::new().ok(&session),
        &[
            "order 1: a",
            "iqr_read_q(name=\"ORDERS\", buffer=8226 bytes, qidx=",
            "pams_attach_q(mode=",
            ") = PAMS__SUCCESS [attached=1.",
            "= PAMS__NOOBJECT",
        ],
    );
}

#[test]
fn both_of_messageqs_waiting_calls_are_traced_from_their_start() {
    let site = Site::new();
    let nulls = ["0L"; 17].join(", ");
    let calls = ["pams_get_msgw", "pams_rcv_msgw"].map(|call| format!("{call}({nulls});"));
    site.write("waits.c", format!("main() {{ {} }}", calls.concat()));
    let log = site.ok("iqr-cc -w waits.c -o waits; IQR_TRACE=log ./waits || true; cat log");
    assert_eq!(log.matches(") ...\n").count(), 2, "{log}");
}

/// It makes calls while a handler does too, and at the end gives standard error's number to its data.
const RESTLESS: &str = r#"
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <starlet.h>
#include <stdio.h>
#include <sys/time.h>
#include <unistd.h>

static volatile int handled;
static void *idle(void *nothing) { for (;;) pause(); return nothing; }
static void handle(int signal) { long long now; sys$gettim(&now); handled++; (void)signal; }

int main(void)
{
    struct itimerval often = {{0, 200}, {0, 200}};
    long long now;
    pthread_t thread;

    sys$gettim(&now);
    pthread_create(&thread, NULL, idle, NULL); /* now malloc takes locks */
    signal(SIGALRM, handle);
    setitimer(ITIMER_REAL, &often, NULL);
    while (handled < 2000)
        sys$gettim(&now);
    signal(SIGALRM, SIG_IGN);
    close(2);
    open("data", O_WRONLY | O_CREAT, 0600);
    sys$gettim(&now);
    puts("done");
    return 0;
}
"#;

#[test]
fn a_trace_neither_hangs_nor_kills_a_program_nor_writes_in_its_data() {
    let site = Site::new();
    site.write("restless.c", RESTLESS);
    let session = "cc -pthread -I$(dirname $(command -v iqr))/../include/iqr restless.c \
            $(dirname $(command -v iqr))/../lib/libiqr.a -lm -o restless
        (ulimit -f 1; IQR_TRACE=log ./restless)
        mkfifo pipe; exec 3<>pipe 4>pipe 3<&-; IQR_TRACE=1 ./restless 2>&4
        cat data";
    assert_eq!(site.ok(session), "done\ndone\n");
}
