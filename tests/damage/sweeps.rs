//! Every kind of harm to every file, after each way that a hub can end.

use fastrand::Rng;

use crate::harm::{Harm, used_bytes};
use crate::oracle::{Counts, try_harms};
use crate::scene::{ENDINGS, Scene};
use crate::{Trial, is_soak, seeds};

fn report(what: &str, counts: &Counts) {
    assert!(
        counts.whole != 0 && counts.refused != 0 && counts.saved != 0 && counts.listed != 0,
        "{counts:?}"
    );
    let Counts {
        trials,
        whole,
        refused,
        torn,
        unseen,
        salvaged,
        saved,
        listed,
        unnamed,
    } = counts;
    if is_soak() {
        println!(
            "soak: damage, {what}: {trials} containers ({whole} whole, {refused} refused, {torn} cut as torn, {unseen} with their last records and `synced` both erased); {salvaged} salvaged, with {saved} messages saved, {listed} listed as gone and {unnamed} lost with a queue that the report cannot name"
        );
    }
}

fn try_one(scene: &Scene, harm: Harm, counts: &mut Counts) {
    let _trial = Trial(format!("{:?}, {harm:?}", scene.ending));
    try_harms(scene, &[harm], counts);
}

/// In the soak the endings take turns over the bytes in use. The zeros behind them are sampled.
#[test]
fn a_bit_of_any_byte_may_flip() {
    let mut counts = Counts::default();
    for (turn, scene) in ENDINGS.map(Scene::small).iter().enumerate() {
        for (file, bytes) in &scene.files {
            let used = used_bytes(bytes) + 8;
            let (dense, sparse) = if is_soak() {
                (ENDINGS.len(), 61)
            } else {
                (53, 2999)
            };
            let in_use = (turn % dense..used.min(bytes.len())).step_by(dense);
            for at in in_use.chain((used + turn..bytes.len()).step_by(sparse)) {
                try_one(
                    scene,
                    Harm::Flip {
                        file: file.clone(),
                        at,
                        bit: ((at + at / 8 + turn) % 8) as u8,
                    },
                    &mut counts,
                );
            }
        }
    }
    report("single bits", &counts);
}

#[test]
fn any_file_may_be_cut_deleted_or_swapped() {
    let mut counts = Counts::default();
    for seed in seeds(4, 16) {
        let (_trial, scene) = (
            Trial(format!("seed {seed}")),
            Scene::varied(seed, ENDINGS[seed as usize % 4]),
        );
        for (file, contents) in &scene.files {
            try_one(&scene, Harm::Delete(file.clone()), &mut counts);
            let used = used_bytes(contents);
            for bytes in [
                0,
                used / 2,
                used.saturating_sub(1),
                contents.len().saturating_sub(1),
            ] {
                try_one(
                    &scene,
                    Harm::Truncate {
                        file: file.clone(),
                        bytes,
                    },
                    &mut counts,
                );
            }
            for other in scene
                .files
                .keys()
                .filter(|other| *other < file)
                .rev()
                .take(if is_soak() { 99 } else { 2 })
            {
                try_one(&scene, Harm::Swap(file.clone(), other.clone()), &mut counts);
            }
        }
    }
    report("each file cut, deleted and swapped", &counts);
}

#[test]
fn several_things_may_go_wrong_at_once() {
    let mut counts = Counts::default();
    for seed in seeds(16, 160) {
        let (scene, mut rng) = (
            Scene::varied(seed, ENDINGS[seed as usize % 4]),
            Rng::with_seed(seed),
        );
        for _ in 0..if is_soak() { 40 } else { 12 } {
            let harms: Vec<_> = (0..rng.usize(1..5))
                .map(|_| Harm::random(&scene.files, &mut rng))
                .collect();
            let _trial = Trial(format!("seed {seed}, {:?}, {harms:?}", scene.ending));
            try_harms(&scene, &harms, &mut counts);
        }
    }
    report("one to four flips, bad sectors and lost files", &counts);
}
