//! Makes bytes safe for a terminal. Nothing is lost: bash's `printf %b` gives them back.

use std::fmt::Write;
use std::path::Path;

/// For a message: line ends and tabs stay.
pub fn text(bytes: &[u8]) -> String {
    let mut shown = String::with_capacity(bytes.len());
    for piece in pieces(bytes) {
        match piece {
            Ok('\\') => shown.push_str("\\\\"),
            Ok(character) => shown.push(character),
            Err(byte) => write!(shown, "\\x{byte:02x}").expect("a String takes any text"),
        }
    }
    shown
}

/// For a name or description, which must stay on its line.
pub fn field(bytes: impl AsRef<[u8]>) -> String {
    text(bytes.as_ref())
        .replace('\n', "\\x0a")
        .replace('\t', "\\x09")
}

pub fn path(path: &Path) -> String {
    field(path.as_os_str().as_encoded_bytes())
}

/// The reverse of [`field`]. `None` for a stray backslash, or a result that is not UTF-8.
pub fn restore(mut shown: &str) -> Option<String> {
    let mut bytes = Vec::new();
    while let Some((plain, rest)) = shown.split_once('\\') {
        bytes.extend(plain.bytes());
        let byte;
        (byte, shown) = match rest.strip_prefix('\\') {
            Some(rest) => (b'\\', rest),
            None => {
                let (digits, rest) = rest.strip_prefix('x')?.split_at_checked(2)?;
                (u8::from_str_radix(digits, 16).ok()?, rest)
            }
        };
        bytes.push(byte);
    }
    bytes.extend(shown.bytes());
    String::from_utf8(bytes).ok()
}

/// For our own sentences, which may quote anything and are not read back: backslashes stay.
pub fn prose(sentence: &str) -> String {
    text(sentence.as_bytes()).replace("\\\\", "\\")
}

/// For JSON, whose writer leaves the controls beyond ASCII's as they are.
pub fn json(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match is_harmless(character) {
            true => shown.push(character),
            false => shown += &format!("\\u{:04x}", character as u32),
        }
    }
    shown
}

/// One word that any POSIX shell expands to `bytes`, which must not hold a zero.
pub fn shell_word(bytes: &[u8]) -> String {
    let mut word = String::from("'");
    for piece in pieces(bytes) {
        match piece {
            Ok('\'') => word.push_str("'\\''"),
            Ok(character) => word.push(character),
            Err(byte) => word += &format!("'\"$(printf '\\{byte:03o}')\"'"),
        }
    }
    word + "'"
}

/// The same on one line, and with quotes only where they are needed.
pub fn argument(text: &str) -> String {
    let is_plain = |it: char| it.is_ascii_alphanumeric() || "_.-/".contains(it);
    match !text.is_empty() && text.chars().all(is_plain) {
        true => text.into(),
        false => shell_word(text.as_bytes()).replace(['\n', '\t'], "?"),
    }
}

/// The characters that may be shown, and the bytes of everything else.
fn pieces(bytes: &[u8]) -> impl Iterator<Item = Result<char, u8>> {
    bytes.utf8_chunks().flat_map(|chunk| {
        let valid = chunk.valid();
        let characters = valid.char_indices().flat_map(move |(at, character)| {
            let harmless = is_harmless(character);
            let hidden_bytes = if harmless { 0 } else { character.len_utf8() };
            let hidden = valid.as_bytes()[at..at + hidden_bytes].iter().copied();
            harmless
                .then_some(Ok(character))
                .into_iter()
                .chain(hidden.map(Err))
        });
        characters.chain(chunk.invalid().iter().copied().map(Err))
    })
}

fn is_harmless(character: char) -> bool {
    let reorders_text = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    matches!(character, '\n' | '\t') || !(character.is_control() || reorders_text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn controls_and_broken_characters_become_hexadecimal() {
        assert_eq!(text(b"a\x1b[2J\r\x7f\xff\\"), r"a\x1b[2J\x0d\x7f\xff\\");
        assert_eq!(text("é\u{9b}\u{202e}".as_bytes()), r"é\xc2\x9b\xe2\x80\xae");
    }

    #[test]
    fn only_a_message_keeps_its_lines() {
        assert_eq!(text(b"a\tb\n"), "a\tb\n");
        assert_eq!(field("a\tb\n"), r"a\x09b\x0a");
    }
}
