//! The lines of `[GLOBAL]` that say how to reach the servers. No remark quotes a secret.

use std::path::{Path, PathBuf};
use std::time::Duration;

use async_nats::ConnectOptions;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

use crate::bridge::names;
use crate::bridge::plan::{Access, Secret};
use crate::ini::Block;
use crate::router::config::{Node, values};
use crate::text_file::{self, Remarks, is_blank};

const USUAL_PORT: u16 = 4222;
const USUAL_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_SECRET_FILE_BYTES: u64 = 1 << 20;

pub fn read(global: &Block<'_>, folder: &Path, remarks: &mut Remarks) -> Access {
    let (mut servers, mut says_tls) = (Vec::new(), false);
    for setting in global.all("Servers") {
        for item in values::items(setting.value) {
            says_tls |= item.to_ascii_lowercase().starts_with("tls://");
            servers.extend(remarks.check(setting.line, server(item)));
        }
    }
    if servers.is_empty() && remarks.is_empty() {
        remarks.refuse(1, "no server is named; put Servers=HOST, … under [GLOBAL]");
    }
    let authority = global.get("Authority", remarks, |name| certificates(folder, name));
    let certificate = global.get("Certificate", remarks, |name| certificates(folder, name));
    let key_line = if global.has("Key") {
        "Key"
    } else {
        "Certificate"
    };
    let key = certificate
        .as_ref()
        .and_then(|_| global.get(key_line, remarks, |name| key(folder, name)));
    if !global.has("Certificate") {
        global.refuse_any("Key", remarks, "needs a Certificate line");
    }
    says_tls |= authority.is_some() || certificate.is_some();
    let tls = global.get("Tls", remarks, |word| match values::yes_or_no(word)? {
        false if says_tls => Err("other lines ask for TLS".into()),
        wanted => Ok(wanted),
    });
    let timeout = global.get("Timeout", remarks, |time| values::time(time, 1.0));
    Access {
        servers,
        domain: global.get("Domain", remarks, names::name),
        timeout: timeout.unwrap_or(USUAL_TIMEOUT),
        needs_tls: tls.unwrap_or(says_tls),
        authority,
        identity: certificate.zip(key),
        secret: secret(global, folder, remarks),
    }
}

fn server(text: &str) -> Result<String, String> {
    if text.contains('@') {
        return Err(
            "Servers: a password belongs in a PasswordFile, and a token in a TokenFile".into(),
        );
    }
    let lower = text.to_ascii_lowercase();
    let bare = ["nats://", "tls://"]
        .iter()
        .find_map(|scheme| lower.strip_prefix(scheme));
    let node = Node::parse(bare.unwrap_or(&lower).trim_end_matches('/'), USUAL_PORT);
    node.map(|node| node.to_string())
        .map_err(|cause| format!("Servers: {cause}"))
}

fn contents(folder: &Path, name: &str) -> Result<String, String> {
    if name.is_empty() {
        return Err("no file is named".into());
    }
    // `-` would be standard input, which a reload could not read again.
    let text = text_file::read_up_to(
        &Path::new(".").join(folder).join(name),
        MAX_SECRET_FILE_BYTES,
    );
    match text
        .map_err(|failure| failure.cause)?
        .trim_matches(is_blank)
    {
        "" => Err(format!("{name} is empty")),
        text => Ok(text.into()),
    }
}

fn certificates(folder: &Path, name: &str) -> Result<PathBuf, String> {
    let found = CertificateDer::from_pem_slice(contents(folder, name)?.as_bytes());
    found.map_err(|_| format!("{name} has no certificate in PEM form"))?;
    Ok(folder.join(name))
}

fn key(folder: &Path, name: &str) -> Result<PathBuf, String> {
    let found = PrivateKeyDer::from_pem_slice(contents(folder, name)?.as_bytes());
    found
        .map_err(|_| format!("{name} has no private key in PEM form; a Key line names its file"))?;
    Ok(folder.join(name))
}

fn secret(global: &Block<'_>, folder: &Path, remarks: &mut Remarks) -> Option<Secret> {
    let kinds = ["Credentials", "PasswordFile", "TokenFile"];
    let mut given = kinds.into_iter().filter(|key| global.has(key));
    let first = given.next();
    for other in given {
        let cause = format!("does not go with {}", first.unwrap_or_default());
        global.refuse_any(other, remarks, &cause);
    }
    for (key, needed) in [("User", "PasswordFile"), ("PasswordFile", "User")] {
        if !global.has(needed) {
            global.refuse_any(key, remarks, &format!("needs a {needed} line"));
        }
    }
    let user = global.get("User", remarks, |user| Ok(user.to_owned()));
    let kind = first?;
    global.get(kind, remarks, |name| {
        let text = contents(folder, name)?;
        match kind {
            "TokenFile" => Ok(Secret::Token(text)),
            "PasswordFile" => Ok(Secret::Password {
                user: user.unwrap_or_default(),
                password: text,
            }),
            _ => credentials(&text).ok_or_else(|| {
                format!(
                    "{name} has neither a user's JWT and seed, as nsc writes them, nor a seed alone"
                )
            }),
        }
    })
}

fn credentials(text: &str) -> Option<Secret> {
    let lines = text_file::lines(text).map(|(line, _)| line.trim_matches(is_blank));
    let lines = Vec::from_iter(lines.filter(|line| !line.is_empty()));
    let tidy = lines.join("\n") + "\n";
    if ConnectOptions::with_credentials(&tidy).is_ok() {
        return Some(Secret::Credentials(tidy));
    }
    let is_seed = |line: &&&str| line.starts_with("SU") && line.len() == 58;
    let has_no_jwt = !tidy.contains("JWT");
    let seed = lines.iter().find(is_seed).filter(|_| has_no_jwt)?;
    Some(Secret::Seed((*seed).into()))
}
