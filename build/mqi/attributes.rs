//! The attributes of MQ's objects, from `attributes.txt`.

use super::table::rows;
use crate::join;

const TABLE: &str = include_str!("../../compat/mqi/tables/attributes.txt");

fn choices(text: &str) -> (String, String) {
    let (ranges, words): (Vec<&str>, Vec<&str>) = text.split('|').partition(|it| it.contains(".."));
    let range = ranges.first().map_or("None".into(), |range| {
        format!("Some(({}))", range.replace("..", ", "))
    });
    let words = join(
        words.iter().enumerate(),
        ", ",
        |(position, word)| match word.split_once('=') {
            Some((word, number)) => format!("({word:?}, {number})"),
            None => format!("({word:?}, {position})"),
        },
    );
    (range, words)
}

fn shape(text: &str) -> String {
    match text.split_once(':') {
        Some(("text", length)) => format!("Text({length})"),
        Some(("flag", words)) => format!("Flag([{}])", choices(words).1),
        _ if text == "name" => "Name".into(),
        _ => {
            let (range, words) = choices(text);
            format!("Choice {{ range: {range}, words: &[{words}] }}")
        }
    }
}

fn row(line: &str) -> String {
    let columns = Vec::from_iter(line.split_whitespace());
    let [keyword, kinds, effect, selector, form, ref default @ ..] = columns[..] else {
        panic!("attributes.txt lacks a column in: {line}")
    };
    let (effect, harmless) = effect.split_once(':').unwrap_or((effect, ""));
    let effect = match effect {
        "works" => "Works",
        "kept" => "Kept",
        "shown" => "ReadOnly",
        "refused" => "Refused",
        _ => panic!("attributes.txt has an unknown effect in: {line}"),
    };
    let selector = if selector == "-" {
        "None".into()
    } else {
        format!("Some({selector})")
    };
    format!(
        "Attribute {{ keyword: {keyword:?}, kinds: {kinds:?}, effect: Effect::{effect}, harmless: &{:?}, \
         selector: {selector}, shape: Shape::{}, default: {:?} }}",
        Vec::from_iter(harmless.split_terminator('|')),
        shape(form),
        default.join(" "),
    )
}

pub fn source() -> String {
    format!(
        "static ATTRIBUTES: &[Attribute] = &[\n{}\n];\n",
        join(rows(TABLE), ",\n", row)
    )
}
