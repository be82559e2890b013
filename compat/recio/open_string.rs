//! `dequeue(people, host=beta, empty_queue=block)`.

use crate::service::{Fault, Options, Result, Server, shown, trimmed};

const MAX_NAME_BYTES: usize = 200;
const EXAMPLE: &str = "as in enqueue(people, host=beta)";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EmptyAction {
    Eof,
    Block,
    ZeroLength,
    Restart,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Method {
    Enqueue,
    Dequeue(EmptyAction),
}

pub struct OpenString {
    pub method: Method,
    pub queue: String,
    pub server: Server,
}

impl EmptyAction {
    const ALL: [Self; 4] = [Self::Eof, Self::Block, Self::ZeroLength, Self::Restart];

    pub(super) fn name(self) -> &'static str {
        ["eof", "block", "zerolength", "restart"][self as usize]
    }

    pub(super) fn parse(text: &str) -> Result<Self> {
        let mut all = Self::ALL.into_iter();
        let found = all.find(|action| action.name().eq_ignore_ascii_case(text));
        found.ok_or_else(|| {
            let known = Self::ALL.map(Self::name).join(", ");
            Fault::invalid(format!(
                "the empty action {} is none of {known}",
                shown(text)
            ))
        })
    }
}

/// With no `/`, it cannot be that of a history or of another layer's queue.
pub(super) fn check_name(name: &str) -> Result<()> {
    let is_allowed = |byte: u8| byte.is_ascii_graphic() && byte != b'/';
    if (1..=MAX_NAME_BYTES).contains(&name.len()) && name.bytes().all(is_allowed) {
        return Ok(());
    }
    Err(Fault::invalid(format!(
        "queue name {} is not 1 to {MAX_NAME_BYTES} printable ASCII characters with no blank or /",
        shown(name)
    )))
}

impl OpenString {
    pub fn parse(text: &str) -> Result<Self> {
        let text = trimmed(text);
        let call = text.strip_suffix(';').unwrap_or(text).trim_end();
        let parts = call.strip_suffix(')').and_then(|it| it.split_once('('));
        let Some((method, list)) = parts else {
            let text = format!("{} is not an open string, {EXAMPLE}", shown(text));
            return Err(Fault::invalid(text));
        };
        let mut options = Options::parse(list)?;
        let (method, known) = match &*method.trim_end().to_ascii_lowercase() {
            "enqueue" => (Method::Enqueue, "enqueue takes host, port and patience"),
            "dequeue" => {
                // The manual's examples have the one, and its definition file the other.
                let action = options.take(&["empty_queue", "empty_action"])?;
                let action = action.map_or(Ok(EmptyAction::Eof), EmptyAction::parse)?;
                let known = "dequeue takes host, port, patience and empty_queue";
                (Method::Dequeue(action), known)
            }
            other => {
                let text = format!("{} is neither enqueue nor dequeue", shown(other));
                return Err(Fault::invalid(text));
            }
        };
        let missing = |what| Fault::invalid(format!("the open string names no {what}, {EXAMPLE}"));
        let queue = options.take_object().ok_or_else(|| missing("queue"))?;
        check_name(queue)?;
        let server = options.take_server()?.ok_or_else(|| missing("host"))?;
        options.finish(known)?;
        Ok(Self {
            method,
            queue: queue.into(),
            server,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parts(text: &str) -> (Method, String, String, u16) {
        let open = OpenString::parse(text).unwrap();
        (open.method, open.queue, open.server.host, open.server.port)
    }

    #[test]
    fn each_spelling_means_the_same() {
        let on_beta = |method| (method, "people".into(), "beta.example".into(), 60070);
        assert_eq!(
            parts("enqueue (people, host=beta.example)"),
            on_beta(Method::Enqueue)
        );
        let usual = Method::Dequeue(EmptyAction::Eof);
        assert_eq!(parts("dequeue(people,host=beta.example)"), on_beta(usual));
        for action in EmptyAction::ALL {
            let (name, upper) = (action.name(), action.name().to_uppercase());
            for text in [
                format!("dequeue (people, host=beta.example, empty_queue={name})"),
                format!("dequeue(people,host=beta.example,port=60070,empty_action='{name}');"),
                format!(
                    "\u{feff} DEQUEUE\t( \"people\" ,\r\n EMPTY_ACTION = {upper} , Host = “Beta.example”, )\r\n"
                ),
                format!("dequeue(people,empty_action={name},host=beta.example,empty_queue={name})"),
            ] {
                assert_eq!(parts(&text), on_beta(Method::Dequeue(action)), "{text}");
            }
        }
        let odd = (Method::Enqueue, "A,b=(c)".into(), "::1".into(), 7);
        assert_eq!(parts("enqueue('A,b=(c)', host=[::1], port=7)"), odd);
    }

    #[test]
    fn each_mistake_is_named() {
        let long = format!("enqueue({})", "x".repeat(5000));
        for (text, complaint) in [
            ("", "not an open string"),
            ("enqueue(q, host=a", "not an open string"),
            ("binary(q, host=a)", "neither enqueue nor"),
            ("enqueue(host=a)", "no queue"),
            ("enqueue(q)", "no host"),
            ("enqueue(q, host=)", "not a host's name"),
            ("enqueue(q, host=010.1.1.1)", "not a host's name"),
            ("enqueue(../q, host=a)", "no blank or /"),
            ("enqueue(q, host=a, port=0)", "from 1 to 65535"),
            ("enqueue(q, host=a, port=65536)", "from 1 to 65535"),
            ("enqueue(q, host=a, empty_queue=eof)", "out of place"),
            ("enqueue(q, r, host=a)", "\"r\" is out of place"),
            ("enqueue('q, host=a)", "not closed"),
            ("enqueue('q' host=a)", "comma is missing"),
            ("dequeue(q, host=a, empty_queue=wait)", "none of eof, block"),
            (
                "dequeue(q, host=a, empty_queue=eof, empty_action=block)",
                "both",
            ),
            (&long, "more than 4096"),
        ] {
            let fault = OpenString::parse(text).err().expect(text);
            assert!(fault.text.contains(complaint), "{text}: {}", fault.text);
        }
    }
}
