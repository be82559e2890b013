//! Queues on several hosts that share one work queue.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use iqr::hub::{Outgoing, Reader, Select};
use nix::sys::signal::Signal;

use super::member::{IN, Member};
use super::servers::Servers;
use crate::host::{Host, numbers};
use crate::relay::{Harm, Relay};
use crate::site::{Site, wait_until};

const CLUSTER: &str = "[CLUSTER]\nQueueName=Q\n";

fn take(reader: &mut Reader) -> Option<u64> {
    let message = reader.read(&Select::FIRST).unwrap()?;
    reader.acknowledge(message.header.sequence).unwrap();
    Some(String::from_utf8(message.body).unwrap().parse().unwrap())
}

/// Each host's reader works until all `count` jobs have been seen; gives who did which.
fn work(hosts: &[Member], count: usize, meanwhile: impl FnOnce()) -> Vec<Vec<u64>> {
    let (seen, is_over) = (
        std::sync::Mutex::new(std::collections::BTreeSet::new()),
        AtomicBool::new(false),
    );
    let readers = Vec::from_iter(hosts.iter().map(|host| host.hub().reader("Q").unwrap()));
    thread::scope(|scope| {
        let worker = |mut reader: Reader| {
            let (mut done, start) = (Vec::new(), std::time::Instant::now());
            while !is_over.load(Ordering::Relaxed) && start.elapsed().as_secs() < 90 {
                let job = take(&mut reader);
                seen.lock().unwrap().extend(job);
                done.extend(job);
                thread::sleep(Duration::from_millis(1));
            }
            done
        };
        let workers = Vec::from_iter(
            readers
                .into_iter()
                .map(|reader| scope.spawn(move || worker(reader))),
        );
        meanwhile();
        wait_until(|| seen.lock().unwrap().len() >= count);
        is_over.store(true, Ordering::Relaxed);
        workers.into_iter().map(|it| it.join().unwrap()).collect()
    })
}

fn sorted(done: &[Vec<u64>]) -> Vec<u64> {
    let mut all = done.concat();
    all.sort();
    all
}

#[test]
fn each_job_is_done_once_by_some_host_whoever_has_written_it() {
    let nats = Servers::one();
    let hosts = ["a", "b", "c"].map(|name| Member::new(name).bridged(&(nats.line() + CLUSTER)));
    // The third host only writes.
    let done = work(&hosts[..2], 900, || {
        hosts[0].write("Q", 0..450);
        hosts[2].write("Q", 450..900);
    });
    assert_eq!(sorted(&done), Vec::from_iter(0..900));
    for jobs in &done {
        assert!(jobs.iter().any(|&job| job < 450) && jobs.iter().any(|&job| job >= 450));
    }
    nats.await_messages("IQR_CLUSTER_Q", 0);
}

#[test]
fn a_host_takes_only_its_prefetch_and_gives_it_back_when_its_reader_goes() {
    let nats = Servers::one();
    let hosts =
        ["a", "b"].map(|name| Member::new(name).bridged(&(nats.line() + CLUSTER + "Prefetch=3\n")));
    hosts[0].write("Q", 0..20);
    nats.await_messages("IQR_CLUSTER_Q", 20);
    assert_eq!(
        hosts[1].await_lane("in:Q", "waiting"),
        "queue Q has no reader"
    );

    let mut reader = hosts[1].hub().reader("Q").unwrap();
    hosts[1].receives("Q", &numbers(0..3));
    reader.read(&Select::FIRST).unwrap();
    hosts[1].receives("Q", &numbers(0..4));
    nats.await_messages("IQR_CLUSTER_Q", 16);
    drop(reader);
    hosts[1].await_depth("Q", 0);
    assert_eq!(sorted(&work(&hosts[..1], 20, || {})), Vec::from_iter(0..20));
}

#[test]
fn a_cluster_queue_works_on_its_host_while_the_servers_are_away() {
    let mut nats = Servers::one();
    let host = [Member::new("a").bridged(&(nats.line() + CLUSTER))];
    host[0].await_lane("out:Q", "up");
    nats.kill(0);
    host[0].await_lane("out:Q", "down");
    assert_eq!(
        work(&host, 50, || host[0].write("Q", 0..50)),
        [Vec::from_iter(0..50)]
    );
}

#[test]
fn a_silent_server_keeps_one_message_from_the_hosts_own_reader() {
    let nats = Servers::one();
    let relay = Relay::to(nats.addresses[0]);
    let host = [Member::new("a").bridged(&format!("Servers={relay}\nTimeout=60\n{CLUSTER}"))];
    host[0].await_lane("out:Q", "up");
    relay.harm(Harm::BlackHole);
    assert!(work(&host, 299, || host[0].write("Q", 0..300))[0].len() >= 299);
}

#[test]
fn a_full_hub_drains_its_cluster_queue() {
    let nats = Servers::one();
    let host = Member::on(Host::on(Site::in_memory(), "a"));
    host.ok("iqr create --max-memory 2M; iqr add Q --max-messages 0");
    let (writer, body) = (host.hub().writer("Q").unwrap(), [b'x'; 4000]);
    let host = host.bridged(&(nats.line() + CLUSTER));
    host.await_lane("out:Q", "up");
    host.await_lane("in:Q", "waiting");
    host.signal(Signal::SIGSTOP);
    let written = (0..)
        .take_while(|_| writer.write(&Outgoing::new(&body)).is_ok())
        .count();
    host.signal(Signal::SIGCONT);
    nats.await_messages("IQR_CLUSTER_Q", written as u64);
    host.await_depth("Q", 0);
    wait_until(|| host.hub().reader("Q").is_ok());
}

#[test]
fn a_cluster_queue_keeps_its_limits_on_deliveries_and_age() {
    let nats = Servers::one();
    let host = Member::with_queue("a", "--max-deliveries 2 --expire 1h");
    host.write("Q", 0..2);
    host.hub()
        .reader("Q")
        .unwrap()
        .read(&Select::FIRST)
        .unwrap();
    let host = host.bridged(&(nats.line() + CLUSTER));
    nats.await_messages("IQR_CLUSTER_Q", 1);
    let (headers, body) = nats.message("IQR_CLUSTER_Q", 1);
    assert!(body == b"1" && headers[0].starts_with("Iqr-Expires"));
    assert_eq!(host.texts("Q"), ["0"]);
}

#[test]
fn a_bridge_that_dies_before_its_acknowledgements_sends_them_when_it_is_back() {
    let nats = Servers::one();
    let relay = Relay::to(nats.addresses[0]);
    let entry = "Retention=WorkQueue\nShared=Yes\nNeedsReader=No\nAckWait=1h\n";
    let mut host = Member::new("a").bridged(&format!("Servers={relay}\n{IN}{entry}"));
    host.await_lane("in:Q", "up");
    relay.harm(Harm::LostReceipts);
    nats.publish("iqr.Q", &[], &numbers(0..1));
    host.await_depth("Q", 1);
    host.kill_bridge();
    nats.await_messages("IQR_Q", 1);
    host.start_bridge();
    nats.await_messages("IQR_Q", 0);
    assert_eq!(host.texts("Q"), numbers(0..1));
}

#[test]
fn no_job_is_lost_when_bridges_are_killed() {
    let nats = Servers::one();
    let file = nats.line() + CLUSTER + "AckWait=1s\n";
    let hosts = ["a", "b"].map(Member::new);
    hosts.iter().for_each(|host| host.configure(&file));
    let mut random = fastrand::Rng::with_seed(1);
    let start = |host: &Member| host.start("iqr bridge bridge.ini 2>>log");
    let mut bridges = hosts.each_ref().map(start);
    let done = work(&hosts, 2000, || {
        for round in 0..20 {
            hosts[round % 2].write("Q", round as u64 * 100..(round as u64 + 1) * 100);
            thread::sleep(Duration::from_millis(random.u64(20..100)));
            let victim = random.usize(0..2);
            bridges[victim].0.kill().unwrap();
            bridges[victim] = start(&hosts[victim]);
        }
    });
    let mut all = sorted(&done);
    all.dedup();
    assert_eq!(all, Vec::from_iter(0..2000));
}
