//! Two hosts in network namespaces, on which the manual's own commands are run.

use std::fs;

use crate::site::{Site, assert_shows};

const MANUAL: &str = include_str!("../../../docs/router.md");

/// `on HOST SCRIPT` runs in that host's home folder. All ends with the PID namespace.
const HOSTS: &str = r#"
mount -t tmpfs tmpfs /run
printf '192.0.2.1 alpha\n192.0.2.2 beta\n' >hosts
mount --bind hosts /etc/hosts
ip netns add alpha
ip netns add beta
ip link add wire netns alpha type veth peer name wire netns beta
for host in alpha:1 beta:2; do
    ip -n "${host%:*}" address add "192.0.2.${host#*:}/24" dev wire
    ip -n "${host%:*}" link set wire up
    ip -n "${host%:*}" link set lo up
    mkdir -p "${host%:*}/regions"
done
cat >bin/scp <<'END'
#!/bin/sh
exec cp "$1" "../${2%:}/"
END
chmod +x bin/scp
on() (
    cd "$1"
    unset IQRHUB
    IQR_QQQQ=$PWD/hubs IQR_REGION_DIR=$PWD/regions timeout 60 ip netns exec "$1" sh -ec "$2"
)
"#;

fn on_two_hosts(steps: &[(&str, &str)]) -> (String, String) {
    let (site, mut script) = (Site::empty(), String::from(HOSTS));
    for (number, (host, commands)) in steps.iter().enumerate() {
        fs::write(site.path(format!("step{number}")), commands).unwrap();
        script += &format!("on {host} \"$(cat step{number})\"\n");
    }
    fs::write(site.path("script"), script).unwrap();
    site.run(0, "PATH=$PATH:/usr/sbin:/sbin unshare --map-root-user --net --mount --pid --fork sh -e script")
}

/// The commands of a manual's section "Two hosts", each with its host.
fn walk_through(manual: &str) -> Vec<(&str, &str)> {
    let section = manual
        .split("\n## ")
        .find(|it| it.starts_with("Two hosts"))
        .unwrap();
    let blocks = section.split("```sh\n# On ").skip(1);
    let steps = Vec::from_iter(
        blocks.map(|block| block.split("```").next().unwrap().split_once('\n').unwrap()),
    );
    assert!(steps.len() >= 3);
    steps
}

#[test]
fn the_manual_joins_two_queue_managers_with_tls() {
    let mut steps = walk_through(include_str!("../../../docs/channels.md"));
    let until_running =
        "until echo 'DIS CHS(*) SECPROT' | runmqsc STORE >shown; do sleep 0.05; done";
    steps.extend([("beta", until_running), ("beta", "cat shown")]);
    let (shown, _) = on_two_hosts(&steps);
    let wanted = ["CHLTYPE(RCVR) CONNAME(192.0.2.1) RQMNAME(MILL) SECPROT(TLSV13) STATUS(RUNNING)"];
    assert_shows(&shown, &wanted);
}

#[test]
fn the_manual_joins_two_hosts_with_tls() {
    let (shown, _) = on_two_hosts(&walk_through(MANUAL));
    assert_shows(&shown, &["TCPIQR ROUTER on BETA::, port 3000, with TLS"]);
    assert_shows(
        &shown,
        &[
            "Source node name: ALPHA Destination node name: BETA",
            "Coil 4711",
        ],
    );
}

#[test]
fn other_hosts_are_refused_until_the_line_from_the_log_is_added() {
    let beta = r"export IQRHUB=store; iqu /create; iqu /add=q
        printf '[INCOMING]\nQueueName=Q\n[GLOBAL]\nStatusPeers=192.0.2.9\n' >r.ini
        tcpiqr r.ini 2>log & echo $! >pid
        until qit /node=192.0.2.2 /id=q own; do sleep 0.05; done";
    let add_line = r"until grep -o 'Allow=[0-9.]*' log >>r.ini; do sleep 0.05; done
        kill -HUP $(cat pid); until grep -q reloaded log; do sleep 0.05; done";
    let (shown, errors) = on_two_hosts(&[
        ("beta", beta),
        ("alpha", "qit /node=beta /id=q early || echo status $?"),
        ("beta", add_line),
        (
            "alpha",
            "qit /node=beta:: /id=q late; tcpiqrstat beta || echo status $?",
        ),
        ("beta", "dqit /hub=store /id=q"),
    ]);
    assert_shows(
        &errors,
        &[
            "192.0.2.1 has no certificate, and is not in an Allow line",
            "may not see the status",
        ],
    );
    assert_shows(&shown, &["status 6 status 6", "own", "late"]);
    assert!(!shown.contains("early"));
}
