//! The page of `iqr web`, in headless Chromium that can reach nothing else.

use std::io::{BufRead, BufReader};
use std::net::{Ipv4Addr, SocketAddr};

use iqr::hub::{Outgoing, QueueConfig};
use serde_json::{Value, json};

use crate::http::{Web, exchange};
use crate::mishaps::{CONTROLS, HOSTILE, holder};
use crate::site::{Running, Site, assert_shows, wait_until};

struct Browser {
    _driver: Running,
    address: SocketAddr,
    session: String,
}

impl Browser {
    fn start(site: &Site) -> Self {
        let mut driver = site.start("env HOME=$PWD TMPDIR=$PWD chromedriver --port=0");
        let mut lines = BufReader::new(driver.0.stdout.as_mut().unwrap()).lines();
        let port = lines.find_map(|line| {
            let line = line.unwrap();
            line.split_once("successfully on port ")?
                .1
                .trim_end_matches('.')
                .parse()
                .ok()
        });
        let mut browser = Self {
            _driver: driver,
            address: (Ipv4Addr::LOCALHOST, port.unwrap()).into(),
            session: String::new(),
        };
        let mut arguments = vec![
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            "--window-size=1200,900",
        ];
        arguments.extend(nix::unistd::geteuid().is_root().then_some("--no-sandbox"));
        let wanted = json!({"goog:chromeOptions": {"args": arguments}, "goog:loggingPrefs": {"browser": "ALL"}});
        let opened = browser.call("POST", "", json!({"capabilities": {"alwaysMatch": wanted}}));
        browser.session = format!("/{}", opened["sessionId"].as_str().unwrap());
        browser
    }

    fn call(&self, method: &str, path: &str, body: Value) -> Value {
        let (body, session) = (body.to_string(), &self.session);
        let head = format!(
            "{method} /session{session}{path} HTTP/1.1\r\nHost: {}",
            self.address
        );
        let answer = exchange(
            self.address,
            &format!("{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len()),
        );
        assert!(
            answer.status == 200 || std::thread::panicking(),
            "{path}: {}",
            answer.body
        );
        answer.body.parse::<Value>().unwrap()["value"].take()
    }

    fn evaluate(&self, expression: &str) -> Value {
        self.call(
            "POST",
            "/execute/sync",
            json!({"script": format!("return {expression}"), "args": []}),
        )
    }

    #[track_caller]
    fn await_text(&self, wanted: &str) -> String {
        let mut text = String::new();
        wait_until(|| {
            let shown = self.evaluate("document.body?.innerText ?? ''");
            text = Vec::from_iter(shown.as_str().unwrap().split_whitespace()).join(" ");
            text.contains(wanted)
        });
        text
    }

    /// Nothing that a user wrote has become an element, or has run.
    fn assert_is_inert(&self) {
        let found = self
            .evaluate("[document.querySelectorAll('img, main script').length, window.ran ?? 0]");
        assert_eq!(found, json!([0, 0]));
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        self.call("DELETE", "", json!({}));
    }
}

#[test]
fn the_page_is_live_and_shows_names_and_bodies_as_text() {
    let site = Site::with_queue("/jrn /cntmax=4");
    let config = QueueConfig {
        description: format!("\"><script>window.ran=1</script>{CONTROLS}"),
        ..QueueConfig::default()
    };
    site.hub().add_queue(HOSTILE, &config).unwrap();
    let body = format!("</td>{HOSTILE}{CONTROLS}");
    site.hub()
        .writer(HOSTILE)
        .unwrap()
        .write(&Outgoing::new(body.as_bytes()))
        .unwrap();
    site.ok("iqr send q one");
    let (web, browser) = (Web::start(&site, "--bodies"), Browser::start(&site));
    browser.call(
        "POST",
        "/url",
        json!({"url": format!("http://{}/", web.address)}),
    );
    assert_shows(
        &browser.await_text("Q 1 / 4"),
        &["PLANT 2 queues", "2 waiting", "<img src=x onerror="],
    );
    browser.evaluate("window.kept = document.querySelector('input').value = 'onerror'");

    site.ok("iqr send q two three four");
    let reader = holder(&site);
    let text = browser.await_text(&format!("4 0 dqit ({}) journaled", reader.0.id()));
    assert_shows(
        &text,
        &[
            "problem PLANT/Q: full at 4 messages",
            "5 waiting",
            "Q 4 / 4",
        ],
    );
    let drawn =
        "[...document.querySelectorAll('.chart polyline')].map(line => line.getBBox().height > 0)";
    assert_eq!(browser.evaluate(drawn), json!([true, true, true]));
    assert_eq!(
        browser.evaluate("document.querySelector('input').value"),
        browser.evaluate("window.kept")
    );
    browser.assert_is_inert();

    browser.evaluate("document.querySelector('form').submit()");
    wait_until(|| browser.evaluate("document.querySelectorAll('tbody tr').length") == 1);
    browser.evaluate("document.querySelector('td a').click()");
    let text = browser.await_text("The oldest messages");
    assert_shows(
        &text,
        &[
            "<script>window.ran=1</script>\\x1b]0;",
            "</td><img src=x",
            "\\xe2\\x80\\xae\\x1b]0;title",
        ],
    );
    browser.assert_is_inert();
    browser.call("POST", "/window/rect", json!({"width": 500, "height": 800}));
    assert_eq!(
        browser.evaluate("document.documentElement.scrollWidth <= innerWidth"),
        true
    );
    let elsewhere =
        "performance.getEntriesByType('resource').filter(it => !it.name.startsWith(origin))";
    assert_eq!(browser.evaluate(elsewhere), json!([]));
    assert_eq!(
        browser.call("POST", "/se/log", json!({"type": "browser"})),
        json!([])
    );

    drop(web);
    browser.await_text("The server does not answer");
}
