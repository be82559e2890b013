//! NATS's subjects and names, and those that stand for ours.

use crate::text_file::shown;

/// Servers make folders of these names, and a lane's must fit in a key of the hub.
const MAX_NAME_BYTES: usize = 64;
const MAX_SUBJECT_BYTES: usize = 255;

/// One token of a subject. No two names give the same.
pub fn token(name: &str) -> String {
    let spell = |byte: u8| match byte {
        b'.' => "~".into(),
        b'_' | b'-' | b'$' => char::from(byte).into(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).into(),
        _ => format!("%{byte:02X}"),
    };
    name.bytes().map(spell).collect()
}

/// A stream's or a consumer's name, from these words.
pub fn joined(words: &[&str]) -> String {
    let name = Vec::from_iter(words.iter().map(|word| token(word))).join("_");
    match name.len() <= MAX_NAME_BYTES {
        true => name,
        false => format!("{}{}", &name[..MAX_NAME_BYTES - 8], digest(&name)),
    }
}

pub fn digest(name: &str) -> String {
    format!("{:08X}", crc32fast::hash(name.as_bytes()))
}

/// Of a stream, a consumer or a domain.
pub fn name(text: &str) -> Result<String, String> {
    let is_allowed = |byte: u8| byte.is_ascii_graphic() && !br".*>/\".contains(&byte);
    match (1..=MAX_NAME_BYTES).contains(&text.len()) && text.bytes().all(is_allowed) {
        true => Ok(text.into()),
        false => Err(format!(
            "'{}' is not 1 to {MAX_NAME_BYTES} ASCII characters without blanks and . * > / \\",
            shown(text)
        )),
    }
}

/// One that may have wildcards.
pub fn filter(text: &str) -> Result<String, String> {
    let is_token = |token: &str| {
        let is_plain = |c: char| !c.is_whitespace() && !c.is_control() && !"*>".contains(c);
        token == "*" || !token.is_empty() && token.chars().all(is_plain)
    };
    let fixed = text.strip_suffix(".>").unwrap_or(text);
    match text.len() <= MAX_SUBJECT_BYTES && (text == ">" || fixed.split('.').all(is_token)) {
        true => Ok(text.into()),
        false => Err(format!(
            "'{}' is not a subject: words without blanks, joined by dots, in up to {MAX_SUBJECT_BYTES} bytes",
            shown(text)
        )),
    }
}

/// One to publish to.
pub fn subject(text: &str) -> Result<String, String> {
    match filter(text)? {
        wild if wild.contains(['*', '>']) => Err("only [INCOMING] may have a wildcard".into()),
        own if own.starts_with('$') || own.starts_with("_INBOX.") => {
            Err("subjects that start with $ or _INBOX are NATS's own".into())
        }
        plain => Ok(plain),
    }
}

/// Whether some subject matches both.
pub fn overlap(one: &str, other: &str) -> bool {
    let (mut ones, mut others) = (one.split('.'), other.split('.'));
    loop {
        match (ones.next(), others.next()) {
            (None, None) | (Some(">"), Some(_)) | (Some(_), Some(">")) => return true,
            (Some(a), Some(b)) if a == b || a == "*" || b == "*" => {}
            _ => return false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_gives_one_plain_token_of_its_own() {
        let names = [
            "A.B", "A~B", "A%2EB", "A B", "*", ">", "A/B", "é", "..", "A_B",
        ];
        let tokens = std::collections::BTreeSet::from_iter(names.map(token));
        assert_eq!(tokens.len(), names.len());
        assert!(tokens.iter().all(|token| name(token).is_ok()));
        let long = ["X", "Y"].map(|end| joined(&[&"/".repeat(48), end]));
        assert!(long[0] != long[1] && name(&long[0]).is_ok());
    }

    #[test]
    fn wildcards_overlap_as_in_nats() {
        for (one, other) in [("a.b", "a.*"), ("a.b.c", "a.>"), ("*.b", "a.*"), (">", "a")] {
            assert!(overlap(one, other) && overlap(other, one), "{one} {other}");
        }
        for (one, other) in [("a", "a.>"), ("a.b.c", "a.*"), ("a.b", "a.c"), ("a", "a.b")] {
            assert!(
                !overlap(one, other) && !overlap(other, one),
                "{one} {other}"
            );
        }
    }
}
