//! `iqr certificates`: a site's own authority, and a file for each host. It takes a path, so its
//! options are never DCL qualifiers.

use std::fs::{self, DirBuilder, OpenOptions};
use std::io::Write;
use std::net::IpAddr;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use clap::{Parser, value_parser};
use rcgen::{
    BasicConstraints, CertificateParams, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa,
    Issuer, KeyPair, KeyUsagePurpose,
};
use rustls::pki_types::ServerName;

use crate::escape;
use crate::failure::{Failure, Outcome, Status};
use crate::output::Output;
use crate::router::config::TlsFiles;
use crate::router::net::tls::{Credentials, read_pem};
use crate::router::wire::MAX_NODE_BYTES;

const AUTHORITY: &str = "authority";
const AUTHORITY_DAYS: u32 = 50 * 365;
const DAY: Duration = Duration::from_secs(86_400);
const CERTIFICATE_START: &str = "-----BEGIN CERTIFICATE-----";

/// Makes the routers' certificates, and their authority if the folder has none
#[derive(Parser)]
#[command(after_help = "\
Each host gets FOLDER/NAME.pem, with its key, its certificate and the authority's certificate.
FOLDER/authority.pem can make more of them: keep it away from the hosts.")]
pub struct Certificates {
    folder: PathBuf,
    /// A host's name, then any other names and addresses by which it is called
    #[arg(required = true, value_name = "NAME[,OTHER...]", value_parser = names)]
    hosts: Vec<Names>,
    /// How long the hosts' certificates last
    #[arg(long, default_value_t = 3653, value_parser = value_parser!(u32).range(1..=18_000))]
    days: u32,
}

#[derive(Clone)]
struct Names(Vec<String>);

fn names(list: &str) -> Result<Names, String> {
    let names = Vec::from_iter(list.split(',').map(|name| name.trim().to_ascii_lowercase()));
    if let Some(name) = names
        .iter()
        .find(|name| ServerName::try_from(name.as_str()).is_err())
    {
        return Err(format!("'{name}' is neither a DNS name nor an IP address"));
    }
    let first = &names[0];
    if first.parse::<IpAddr>().is_ok() || first == AUTHORITY || first.len() > MAX_NODE_BYTES {
        return Err(format!(
            "a name of up to {MAX_NODE_BYTES} characters must come first, as in beta,192.0.2.7, and not '{AUTHORITY}'"
        ));
    }
    Ok(Names(names))
}

impl From<rcgen::Error> for Failure {
    fn from(error: rcgen::Error) -> Self {
        Self::new(
            Status::Failed,
            format!("cannot make a certificate: {error}"),
        )
    }
}

/// From yesterday, for hosts whose clocks are behind.
fn parameters(subject: &str, names: Vec<String>, days: u32) -> Outcome<CertificateParams> {
    let now =
        rcgen::date_time_ymd(1970, 1, 1) + SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    let mut parameters = CertificateParams::new(names)?;
    (parameters.not_before, parameters.not_after) = (now - DAY, now + DAY * days);
    parameters.distinguished_name = DistinguishedName::new();
    parameters
        .distinguished_name
        .push(DnType::CommonName, subject);
    Ok(parameters)
}

/// Its name follows from its key, so a later run needs only that.
fn authority_parameters(key: &KeyPair) -> Outcome<CertificateParams> {
    let subject = format!(
        "IQR authority {:08x}",
        crc32fast::hash(key.public_key_raw())
    );
    let mut parameters = parameters(&subject, Vec::new(), AUTHORITY_DAYS)?;
    parameters.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    parameters.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    Ok(parameters)
}

fn write_private(path: &Path, text: &str) -> Outcome {
    let write = || {
        let mut file = OpenOptions::new()
            .write(true)
            .create_new(true)
            .mode(0o600)
            .open(path)?;
        let written = file
            .write_all(text.as_bytes())
            .and_then(|()| file.sync_all());
        written.inspect_err(|_| drop(fs::remove_file(path)))
    };
    write().map_err(|cause| Failure::io(format_args!("make {}", path.display()), &cause))
}

/// Its key, and its certificate in PEM.
fn authority(path: &Path) -> Outcome<(KeyPair, String)> {
    if !path.exists() {
        let key = KeyPair::generate()?;
        let certificate = authority_parameters(&key)?.self_signed(&key)?;
        write_private(path, &(key.serialize_pem() + &certificate.pem()))?;
    }
    let pem = read_pem(path).map_err(|cause| Failure::new(Status::Failed, cause))?;
    let pem = String::from_utf8_lossy(&pem);
    let parts = pem.find(CERTIFICATE_START).map(|at| pem.split_at(at));
    let found = parts
        .and_then(|(key, certificate)| Some((KeyPair::from_pem(key).ok()?, certificate.into())));
    found.ok_or_else(|| foreign(path))
}

fn foreign(authority: &Path) -> Failure {
    Failure::new(
        Status::Failed,
        format!("{} is not one that this command made", authority.display()),
    )
}

pub fn run(command: &Certificates) -> Outcome {
    let file = |name: &str| command.folder.join(format!("{name}.pem"));
    for (at, Names(names)) in command.hosts.iter().enumerate() {
        let (path, earlier) = (file(&names[0]), &command.hosts[..at]);
        if earlier.iter().any(|other| other.0[0] == names[0]) {
            return Err(Failure::usage(format!("{} is named twice", names[0])));
        }
        if path.exists() {
            let cause = format!("{} exists; move it away to make a new one", path.display());
            return Err(Failure::new(Status::FullOrInUse, cause));
        }
    }
    let made = DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(&command.folder);
    made.map_err(|cause| Failure::io(format_args!("make {}", command.folder.display()), &cause))?;
    let (key, authority_pem) = authority(&file(AUTHORITY))?;
    let issuer = Issuer::new(authority_parameters(&key)?, key);

    for Names(names) in &command.hosts {
        let (key, path) = (KeyPair::generate()?, file(&names[0]));
        let mut parameters = parameters(&names[0], names.clone(), command.days)?;
        parameters.use_authority_key_identifier_extension = true;
        parameters.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        parameters.extended_key_usages = vec![
            ExtendedKeyUsagePurpose::ServerAuth,
            ExtendedKeyUsagePurpose::ClientAuth,
        ];
        let certificate = parameters.signed_by(&key, &issuer)?;
        write_private(
            &path,
            &(key.serialize_pem() + &certificate.pem() + &authority_pem),
        )?;
        let files = TlsFiles::all_in(path.clone());
        if !Credentials::load(&files).is_ok_and(|made| made.flaw.is_none()) {
            let _ = fs::remove_file(&path);
            return Err(foreign(&file(AUTHORITY)));
        }
        let (names, until) = (names.join(", "), parameters.not_after.date());
        let line = format!("{} is for {names}, until {until}\n", path.display());
        Output::standard()?.print(&escape::prose(&line))?;
    }
    Ok(())
}
