//! What can happen to a container's files.

use fastrand::Rng;

use crate::common::body_of;
use crate::scene::Files;

const SECTOR_BYTES: usize = 512;

#[derive(Debug, Clone)]
pub enum Harm {
    Flip {
        file: String,
        at: usize,
        bit: u8,
    },
    /// With zeros, or with garbage from a seed.
    Fill {
        file: String,
        at: usize,
        bytes: usize,
        garbage: Option<u64>,
    },
    /// A write that the disk put in the wrong place.
    Misplace {
        file: String,
        from: usize,
        to: usize,
    },
    Truncate {
        file: String,
        bytes: usize,
    },
    Delete(String),
    Swap(String, String),
}

pub fn used_bytes(bytes: &[u8]) -> usize {
    bytes
        .iter()
        .rposition(|&byte| byte != 0)
        .map_or(0, |last| last + 1)
}

impl Harm {
    /// Mostly to bytes that are in use.
    pub fn random(files: &Files, rng: &mut Rng) -> Self {
        let weight = |(name, bytes): (&String, &Vec<u8>)| {
            vec![name.clone(); 1 + (used_bytes(bytes) / 512).min(8)]
        };
        let names: Vec<String> = files.iter().flat_map(weight).collect();
        let file = rng.choice(&names).unwrap().clone();
        let reach = if rng.u8(..8) == 0 {
            files[&file].len()
        } else {
            used_bytes(&files[&file])
        };
        let at = rng.usize(..=reach);
        let sector = |at: usize| at / SECTOR_BYTES * SECTOR_BYTES;
        match rng.u8(..16) {
            0..=6 => Self::Flip {
                file,
                at,
                bit: rng.u8(..8),
            },
            7..=11 => Self::Fill {
                file,
                at: sector(at),
                bytes: SECTOR_BYTES << rng.u8(..4),
                garbage: rng.bool().then(|| rng.u64(..)),
            },
            12 => Self::Misplace {
                file,
                from: sector(at),
                to: sector(rng.usize(..=reach)),
            },
            13 => Self::Truncate { file, bytes: at },
            14 => Self::Delete(file),
            _ => Self::Swap(file, rng.choice(&names).unwrap().clone()),
        }
    }

    pub fn touches(&self, name: &str) -> bool {
        match self {
            Self::Flip { file, .. }
            | Self::Fill { file, .. }
            | Self::Misplace { file, .. }
            | Self::Truncate { file, .. }
            | Self::Delete(file) => file == name,
            Self::Swap(one, other) => one == name || other == name,
        }
    }

    /// Whether it can leave a journal that looks as if its last records were never written.
    pub fn can_erase(&self) -> bool {
        !matches!(
            self,
            Self::Flip { .. }
                | Self::Fill {
                    garbage: Some(_),
                    ..
                }
        )
    }

    pub fn apply(&self, files: &mut Files) -> Option<()> {
        match self {
            Self::Flip { file, at, bit } => *files.get_mut(file)?.get_mut(*at)? ^= 1 << bit,
            Self::Fill {
                file,
                at,
                bytes,
                garbage,
            } => {
                let filling = garbage.map_or(vec![0; *bytes], |seed| body_of(seed, *bytes));
                files
                    .get_mut(file)?
                    .iter_mut()
                    .skip(*at)
                    .zip(filling)
                    .for_each(|(old, new)| *old = new);
            }
            Self::Misplace { file, from, to } => {
                let sector = files.get(file)?.get(*from..from + SECTOR_BYTES)?.to_vec();
                files
                    .get_mut(file)?
                    .get_mut(*to..to + SECTOR_BYTES)?
                    .copy_from_slice(&sector);
            }
            Self::Truncate { file, bytes } => files.get_mut(file)?.truncate(*bytes),
            Self::Delete(file) => drop(files.remove(file)),
            Self::Swap(one, other) => {
                let (first, second) = (files.get(one)?.clone(), files.get(other)?.clone());
                files.extend([(one.clone(), second), (other.clone(), first)]);
            }
        }
        Some(())
    }
}
