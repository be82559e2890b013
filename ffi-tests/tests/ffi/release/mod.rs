//! Holds this build to what `release/` records of earlier ones. Nothing there is ever replaced.

mod generator;
mod interface;
mod stored;
