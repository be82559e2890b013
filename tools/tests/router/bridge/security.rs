//! TLS, and each kind of credentials.

use std::fs;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use nkeys::KeyPair;
use serde_json::{Value, json};

use super::member::{Member, OUT};
use super::servers::Servers;
use crate::site::assert_shows;

/// With each of the `wrong` lines the message stays, and the cause says why. With the `right` ones it goes.
fn only_the_right_get_in(
    nats: &Servers,
    mill: Member,
    wrong: &[(&str, &str)],
    right: &str,
) -> Member {
    mill.write("Q", 0..1);
    let mut mill = mill;
    for (lines, cause) in wrong {
        mill = mill.bridged(&format!("{}{lines}\n{OUT}", nats.line()));
        assert_shows(&mill.await_lane("out:Q", "down").to_lowercase(), &[cause]);
        mill.stop_bridge();
    }
    assert_eq!(mill.depth("Q"), 1);
    let mill = mill.bridged(&format!("{}{right}\n{OUT}", nats.line()));
    mill.await_depth("Q", 0);
    mill
}

fn signed(issuer: &KeyPair, subject: &KeyPair, claims: Value) -> String {
    let header = json!({"typ": "JWT", "alg": "ed25519-nkey"});
    let body =
        json!({"iss": issuer.public_key(), "sub": subject.public_key(), "iat": 1, "nats": claims});
    let text = [header, body]
        .map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()))
        .join(".");
    format!(
        "{text}.{}",
        BASE64_URL_SAFE_NO_PAD.encode(issuer.sign(text.as_bytes()).unwrap())
    )
}

#[test]
fn a_credentials_file_opens_an_operators_account() {
    let (operator, system, account) = (
        KeyPair::new_operator(),
        KeyPair::new_account(),
        KeyPair::new_account(),
    );
    let unlimited = json!({"subs": -1, "conn": -1, "data": -1, "payload": -1, "wildcards": true});
    let mut with_streams = unlimited.clone();
    for key in ["mem_storage", "disk_storage", "streams", "consumer"] {
        with_streams[key] = json!(-1);
    }
    let claims = |limits| json!({"type": "account", "version": 2, "limits": limits});
    let settings = format!(
        "operator: {}\nsystem_account: {}\nresolver: MEMORY\nresolver_preload: {{ {1}: {}, {}: {} }}",
        signed(
            &operator,
            &operator,
            json!({"type": "operator", "version": 2})
        ),
        system.public_key(),
        signed(&operator, &system, claims(unlimited)),
        account.public_key(),
        signed(&operator, &account, claims(with_streams)),
    );
    let (nats, mill) = (Servers::start(1, &settings), Member::new("mill"));
    for (file, issuer) in [
        ("mill.creds", &account),
        ("other.creds", &KeyPair::new_account()),
    ] {
        let user = KeyPair::new_user();
        let jwt = signed(
            issuer,
            &user,
            json!({"type": "user", "version": 2, "subs": -1, "data": -1, "payload": -1}),
        );
        let text = format!(
            "\u{feff}-----BEGIN NATS USER JWT-----\n{jwt}\n------END NATS USER JWT------\n\n\
             -----BEGIN USER NKEY SEED-----\n{}\n------END USER NKEY SEED------",
            user.seed().unwrap()
        );
        fs::write(mill.path(file), text.replace('\n', "\r\n")).unwrap();
    }
    let wrong = [
        ("", "authorization"),
        ("Credentials=other.creds", "authorization"),
    ];
    only_the_right_get_in(&nats, mill, &wrong, "Credentials=mill.creds");
}

#[test]
fn seeds_passwords_and_tokens_open_their_servers_and_stay_out_of_the_log() {
    let user = KeyPair::new_user();
    let (seed, by_key) = (
        user.seed().unwrap(),
        format!("users: [{{nkey: {}}}]", user.public_key()),
    );
    for (rule, secret, lines) in [
        (&*by_key, &*seed, "Credentials=secret"),
        (
            "user: mill, password: \"s3cret ! #\"",
            "s3cret ! #",
            "User=mill\nPasswordFile=secret",
        ),
        ("token: t0ken", "t0ken", "TokenFile=secret"),
    ] {
        let (nats, mill) = (
            Servers::start(1, &format!("authorization {{ {rule} }}")),
            Member::new("mill"),
        );
        fs::write(mill.path("secret"), format!("{secret}\r\n")).unwrap();
        let mill = only_the_right_get_in(&nats, mill, &[("", "authorization")], lines);
        assert!(!mill.log().contains(secret));
    }
}

#[test]
fn a_missing_permission_is_named() {
    let rule = r#"authorization { users: [{user: mill, password: p, permissions: {publish: "$JS.API.>"}}] }"#;
    let (nats, mill) = (Servers::start(1, rule), Member::new("mill"));
    mill.ok("echo p >secret; iqr send Q kept");
    let mill = mill.bridged(&(nats.line() + "User=mill\nPasswordFile=secret\n" + OUT));
    assert_shows(
        &mill.await_lane("out:Q", "down").to_lowercase(),
        &["permissions violation", "iqr.q"],
    );
    assert_eq!(mill.texts("Q"), ["kept"]);
}

#[test]
fn tls_checks_both_ends() {
    let (mill, address) = (Member::new("mill"), Servers::free_address());
    mill.ok(&format!(
        "iqr certificates keys mill nats,{0}; iqr certificates others mill",
        address.ip()
    ));
    let pem = mill.path("keys/nats.pem");
    let nats = Servers::at(
        &[address],
        &format!("tls {{ cert_file: {pem:?}, key_file: {pem:?}, ca_file: {pem:?}, verify: true }}"),
    );
    let wrong = [
        (
            "Certificate=keys/mill.pem\nAuthority=others/mill.pem",
            "certificate",
        ),
        (
            "Certificate=others/mill.pem\nAuthority=keys/mill.pem",
            "cannot connect",
        ),
        ("Authority=keys/mill.pem", "cannot connect"),
    ];
    only_the_right_get_in(
        &nats,
        mill,
        &wrong,
        "Certificate=keys/mill.pem\nAuthority=keys/mill.pem",
    );
}

#[test]
fn a_bridge_that_wants_tls_never_goes_without() {
    only_the_right_get_in(
        &Servers::one(),
        Member::new("mill"),
        &[("Tls=Yes", "cannot connect")],
        "",
    );
}
