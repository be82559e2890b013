//! What must hold of a hub whatever has happened to its files.

use iqr::ErrorKind;
use iqr::hub::{Effect, Fate, Hub, RegionCheck, Salvaged, Severity, Subject, Verified};

use crate::common::HUB;
use crate::harm::{Harm, used_bytes};
use crate::scene::{Contents, Ending, Scene, read_files};

pub const NEW: &str = "NEW";

#[derive(Debug, Default)]
pub struct Counts {
    pub trials: u64,
    pub whole: u64,
    pub refused: u64,
    pub torn: u64,
    /// The last records were erased, and so was `synced`: the one loss that nothing can show.
    pub unseen: u64,
    pub salvaged: u64,
    pub saved: u64,
    pub listed: u64,
    /// Lost with their queue's definition, so the report can give neither name nor numbers.
    pub unnamed: u64,
}

pub fn verify(scene: &Scene, hub: &str) -> Verified {
    Hub::verify(&scene.site.location, hub, RegionCheck::IfIdle).unwrap()
}

/// Gives the report, and what the new hub holds.
pub fn salvage(scene: &Scene) -> (Salvaged, Contents) {
    let salvaged = Hub::salvage(&scene.site.location, HUB, NEW).unwrap();
    assert_eq!(verify(scene, NEW).findings, []);
    let saved = Contents::of(&Hub::attach(&scene.site.location, NEW).unwrap()).unwrap();
    let counts = saved
        .queues
        .iter()
        .map(|(name, queue)| (name.clone(), queue.messages.len() as u64));
    assert_eq!(
        (&salvaged.queues, salvaged.values),
        (&counts.collect(), saved.values.len() as u64)
    );
    (salvaged, saved)
}

pub fn effects(salvaged: &Salvaged) -> Vec<&Effect> {
    salvaged
        .findings
        .iter()
        .flat_map(|finding| &finding.effects)
        .collect()
}

fn assert_nothing_wrong(scene: &Scene, contents: &Contents) {
    for queue in contents.queues.values() {
        assert!(
            queue
                .messages
                .is_sorted_by(|one, next| one.header.sequence < next.header.sequence)
        );
        for message in &queue.messages {
            assert_eq!(
                scene
                    .every_message
                    .get(&(queue.id, message.header.sequence)),
                Some(message),
                "a wrong message"
            );
        }
    }
    for (key, value) in &contents.values {
        assert!(
            scene.every_value.contains(&(key.clone(), value.clone())),
            "a wrong value"
        );
    }
}

/// Each difference between what was saved and what was confirmed must be in the report.
fn assert_all_listed(scene: &Scene, salvaged: &Salvaged, saved: &Contents, counts: &mut Counts) {
    let effects = effects(salvaged);
    let is_listed = |subject: Subject, sequence: Option<u64>, fates: &[Fate]| {
        let covers = |effect: &Effect| {
            sequence
                .is_none_or(|number| effect.sequences.iter().any(|range| range.contains(&number)))
        };
        effects.iter().any(|effect| {
            effect.subject == subject && fates.contains(&effect.fate) && covers(effect)
        })
    };
    let losses = [Fate::Gone, Fate::PerhapsGone, Fate::GoneIfUnread];
    let lost_unnamed = is_listed(Subject::Unnamed, None, &losses);
    let unnamed = lost_unnamed || is_listed(Subject::Unnamed, None, &[Fate::MayRepeat]);
    for (name, queue) in &scene.confirmed.queues {
        let found = saved.queues.iter().find(|(_, saved)| saved.id == queue.id);
        assert!(
            lost_unnamed
                || found.is_some_and(|found| (found.0, &found.1.config) == (name, &queue.config)),
            "{name} changed: {salvaged:#?}"
        );
        let made_up = format!("LOST_{:08X}", queue.id as u32);
        let name = found.map_or(&made_up, |(name, _)| name);
        let is_unknown = found.is_none()
            && !effects
                .iter()
                .any(|effect| effect.subject == Subject::Messages(name.clone()));
        for message in &queue.messages {
            let is_gone = |fates| {
                is_listed(
                    Subject::Messages(name.clone()),
                    Some(message.header.sequence),
                    fates,
                )
            };
            if found.is_some_and(|(_, saved)| saved.messages.contains(message)) {
                assert!(
                    !is_gone(&losses),
                    "{name} {} is saved, and listed as gone: {salvaged:#?}",
                    message.header.sequence
                );
                counts.saved += 1;
            } else {
                assert!(
                    is_gone(&losses) || is_unknown,
                    "{name} {} went silently: {salvaged:#?}",
                    message.header.sequence
                );
                *(if is_gone(&losses) {
                    &mut counts.listed
                } else {
                    &mut counts.unnamed
                }) += 1;
            }
        }
    }
    for (name, queue) in &saved.queues {
        let Some(confirmed) = scene
            .confirmed
            .queues
            .values()
            .find(|confirmed| confirmed.id == queue.id)
        else {
            assert!(unnamed, "the deleted {name} is back: {salvaged:#?}");
            continue;
        };
        for message in queue
            .messages
            .iter()
            .filter(|message| !confirmed.messages.contains(message))
        {
            let sequence = message.header.sequence;
            assert!(
                is_listed(
                    Subject::Messages(name.clone()),
                    Some(sequence),
                    &[Fate::MayRepeat]
                ),
                "{name} {sequence} is back: {salvaged:#?}"
            );
        }
    }
    assert!(
        unnamed || saved.values == scene.confirmed.values,
        "{salvaged:#?}"
    );
}

/// Also tells whether a torn tail is reported.
fn attach_and_read(scene: &Scene) -> iqr::Result<(Contents, bool)> {
    let hub = Hub::attach(&scene.site.location, HUB)?;
    Ok((Contents::of(&hub)?, !hub.info()?.torn_tails.is_empty()))
}

pub fn try_harms(scene: &Scene, harms: &[Harm], counts: &mut Counts) {
    let mut files = scene.files.clone();
    for harm in harms {
        harm.apply(&mut files);
    }
    scene.lay_out(&files);
    counts.trials += 1;
    let touched = |name| harms.iter().any(|harm| harm.touches(name));
    let has_witness = scene.ending != Ending::PowerCut && !touched("synced");
    let may_go_unseen = !has_witness && harms.iter().any(Harm::can_erase);

    let verified = verify(scene, HUB);
    // One flip among the zeros is much like another, and salvaging is most of the work.
    let is_dull = matches!(harms, [Harm::Flip { file, at, .. }] if *at > used_bytes(&scene.files[file]) + 64 && at % 16 != 0);
    let salvaged = (!verified.findings.is_empty() && !is_dull).then(|| salvage(scene));
    let mut after = read_files(&scene.folder());
    // The index is part of the region, whose locks are repaired by whoever takes them.
    after
        .entry("index".into())
        .and_modify(|index| index.clone_from(&files["index"]));
    assert!(after == files, "verify or salvage changed the original");
    if let Some((salvaged, saved)) = &salvaged {
        counts.salvaged += 1;
        assert_nothing_wrong(scene, saved);
        if !may_go_unseen {
            assert_all_listed(scene, salvaged, saved, counts);
        }
    }

    let is_damaged = verified.worst() == Some(Severity::Damage);
    let mut outcome = attach_and_read(scene);
    if let (Ok((contents, _)), true) = (&outcome, verified.has_region) {
        assert!(
            *contents == scene.confirmed || touched("index"),
            "the region gave something else"
        );
        // A program need not notice damage to the journal until the region is built again.
        scene.site.lose_region();
        outcome = attach_and_read(scene);
    }
    match outcome {
        Err(error) => {
            assert!(
                matches!(
                    error.kind(),
                    ErrorKind::ContainerDamaged | ErrorKind::RegionDamaged
                ),
                "{error:?}"
            );
            assert!(is_damaged, "{error:?}, but {verified:#?}");
            assert!(error.to_string().contains("iq"), "no advice in {error:?}");
            counts.refused += 1;
        }
        Ok((contents, is_torn)) => {
            assert_nothing_wrong(scene, &contents);
            // A region vouches for more than the files do, and has an index that can be damaged.
            assert!(
                !is_damaged || verified.has_region,
                "it attached, but {verified:#?}"
            );
            assert!(
                is_damaged || is_torn == (verified.worst() == Some(Severity::Torn)),
                "{verified:#?}"
            );
            if contents == scene.confirmed {
                counts.whole += 1;
            } else {
                assert!(
                    !has_witness && (is_torn || may_go_unseen),
                    "confirmed work is gone: {verified:#?}"
                );
                *(if is_torn {
                    &mut counts.torn
                } else {
                    &mut counts.unseen
                }) += 1;
            }
        }
    }
}
