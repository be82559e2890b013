//! Tables that are written as one string of words.

/// A last `*` of a word stands for anything.
pub fn is_among(words: &str, name: impl AsRef<[u8]>) -> bool {
    let name = name.as_ref();
    words
        .split_ascii_whitespace()
        .any(|word| match word.strip_suffix('*') {
            Some(start) => name.starts_with(start.as_bytes()),
            None => name == word.as_bytes(),
        })
}
