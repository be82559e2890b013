//! Really full file systems: a small tmpfs under the container, or under the region.

use std::process::Command;

use iqr::ErrorKind;
use iqr::hub::{Hub, HubConfig, Location, Outgoing, QueueConfig};

use crate::common::{HUB, body_of, drain, failure, journaled};

/// Runs this test again for each size, in a mount namespace of its own.
fn on_small_file_systems(test: &str, check: impl Fn(&Location)) {
    if let Some(folder) = std::env::var_os("SMALL_FILE_SYSTEM") {
        let roomy = tempfile::tempdir_in("/dev/shm").unwrap();
        return check(&Location {
            containers: folder.into(),
            regions: roomy.path().into(),
        });
    }
    for size in ["1m", "3m", "12m", "30m"] {
        let folder = tempfile::tempdir().unwrap();
        let output = Command::new("unshare")
            .args(["--map-root-user", "--mount", "sh", "-c"])
            .arg(r#"mount -t tmpfs -o size="$0" tmpfs "$SMALL_FILE_SYSTEM" && exec "$@""#)
            .arg(size)
            .arg(std::env::current_exe().unwrap())
            .args(["--exact", &format!("small_disks::{test}"), "--quiet"])
            .env("SMALL_FILE_SYSTEM", folder.path())
            .output()
            .unwrap();
        assert!(
            String::from_utf8_lossy(&output.stdout).contains("ok. 1 passed"),
            "on a file system of {size}; this test needs user namespaces: {output:?}"
        );
    }
}

fn fill_and_drain(location: &Location, config: &QueueConfig, refusal: ErrorKind) {
    // So small that a journaled backlog fills the region as well as the disk.
    let max_region_bytes = if config.journaled { 1 << 20 } else { 1 << 30 };
    Hub::create(
        location,
        HUB,
        &HubConfig {
            max_region_bytes,
            ..HubConfig::default()
        },
    )
    .unwrap();
    Hub::attach(location, HUB)
        .unwrap()
        .add_queue("Q", config)
        .unwrap();
    let filler = location.containers.join("filler");
    for body_bytes in [8000, 100, 50_000, 100, 8000] {
        let hub = Hub::attach(location, HUB).unwrap();
        let writer = hub.writer("Q").unwrap();
        let write = |seed| writer.write(&Outgoing::new(&body_of(seed, body_bytes)));
        let written = (0..).take_while(|&seed| write(seed).is_ok()).count() as u64;
        assert_eq!(failure(write(written)), refusal);
        assert!(
            written * body_bytes as u64 > 100_000,
            "only {written} of {body_bytes} bytes fitted"
        );
        drop((writer, hub));
        if config.journaled && body_bytes == 100 {
            Hub::remove_region(location, HUB).unwrap();
            // Another program takes whatever that set free.
            std::fs::write(&filler, vec![1; 32 << 20]).unwrap_err();
        }
        let bodies = drain(&Hub::attach(location, HUB).unwrap(), "Q");
        let _ = std::fs::remove_file(&filler);
        assert!(
            bodies
                .into_iter()
                .eq((0..written).map(|seed| body_of(seed, body_bytes)))
        );
    }
}

#[test]
fn a_full_disk() {
    on_small_file_systems("a_full_disk", |location| {
        fill_and_drain(location, &journaled(), ErrorKind::DiskFull)
    });
}

#[test]
fn full_shared_memory() {
    on_small_file_systems("full_shared_memory", |location| {
        let swapped = Location {
            containers: location.regions.clone(),
            regions: location.containers.clone(),
        };
        fill_and_drain(&swapped, &QueueConfig::default(), ErrorKind::RegionFull);
    });
}
