//! Lists the points of death from the source, so that a new store cannot go without a scenario.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

const FOLDERS: [&str; 4] = ["src/hub", "src/journal", "src/queue", "src/region"];
const CHANGES: [&str; 13] = [
    ".set(",
    ".add(",
    ".subtract(",
    ".set_state(",
    ".reset(",
    "owner.store(",
    "owner()?.store(",
    "acquire(",
    "acquire_unless(",
    "lead_unless(",
    "acquire_at_once(",
    "mortal_point()",
    "point_with(",
];
/// Calls that are spelled like those, and change nothing shared themselves.
const LOOKALIKES: [&str; 11] = [
    "fn ",
    "tally.add(",
    "correction.add(",
    ".add(&mut",
    ".add(manifest",
    ".add(name",
    "cache.block.set(",
    "LOOKS.set(",
    "TRAIL.set(",
    "is_untidy.set(",
    "bytes.reset(",
];

fn add_points_of(path: &Path, points: &mut BTreeMap<String, String>) {
    let name = path.to_string_lossy();
    if ["tests", "death", "simulated", "rescue"]
        .iter()
        .any(|part| name.contains(part))
    {
        return;
    }
    if let Ok(entries) = fs::read_dir(path) {
        return entries.for_each(|entry| add_points_of(&entry.unwrap().path(), points));
    }
    // What such a function changes is named after its caller.
    let mut end_of_tracking = None;
    for (line, number) in fs::read_to_string(path).unwrap().lines().zip(1..) {
        let has_any = |words: &[&str]| words.iter().any(|word| line.contains(word));
        if let Some((indent, _)) = line.split_once("#[cfg_attr(test, track_caller)]") {
            end_of_tracking = Some(format!("{indent}}}"));
        } else if end_of_tracking.is_some() {
            end_of_tracking.take_if(|end| end == line);
        } else if has_any(&CHANGES) && !has_any(&LOOKALIKES) && !line.trim().starts_with("//") {
            points.insert(format!("{name}:{number}"), line.trim().into());
        }
    }
}

/// Each point's name, and its line of code.
pub fn points_in_the_source() -> BTreeMap<String, String> {
    let mut points = BTreeMap::new();
    for folder in FOLDERS {
        add_points_of(Path::new(folder), &mut points);
    }
    points
}
