//! What a queue manager offers to its clusters, and what it has learned of the other members.
//! The bridge carries both, and programs resolve names from here even while it is away.

use std::collections::{BTreeMap, BTreeSet};

use super::catalog::key;
use super::{Family, Kind, Manager, Object, Refusal};
use crate::codec::{Decoder, Encoder};
use crate::compat::mqi::text::{LARGEST_NUMBER, NAME_BYTES};
use crate::hub::MAX_BODY_BYTES;
use crate::{Error, ErrorKind, Result};

const PREFIX: &str = "mq/cluster/";
const TRANSMISSION_PREFIX: &str = "SYSTEM.CLUSTER.TRANSMIT.";
/// As many as always fit in one value. Others of the name get their share of messages all the same.
const MOST_OF_A_NAME: usize = 128;

/// A name that one member of a cluster answers to.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Offer {
    pub name: String,
    pub cluster: String,
    pub manager: String,
    /// A kind of queue, or `QueueManager` for the member itself and its aliases.
    pub kind: Kind,
    pub takes_puts: bool,
    pub is_persistent: bool,
    pub priority: u8,
}

impl Offer {
    fn of(object: &Object, cluster: &str, manager: &str) -> Self {
        let is_manager_alias = object.kind == Kind::Remote && object.is("RNAME", "");
        Self {
            name: object.name.clone(),
            cluster: cluster.into(),
            manager: manager.into(),
            kind: match is_manager_alias {
                true => Kind::QueueManager,
                false => object.kind,
            },
            takes_puts: !object.is("PUT", "DISABLED"),
            is_persistent: object.is("DEFPSIST", "YES"),
            priority: object.number("DEFPRTY") as u8,
        }
    }

    pub fn is_member_itself(&self) -> bool {
        self.kind == Kind::QueueManager && self.name == self.manager
    }

    /// A definition that gives a put the offer's defaults.
    pub(crate) fn to_object(&self) -> Object {
        let mut object = Object::new(Kind::Remote, &self.name);
        object.show("RNAME", &self.name);
        object.show("CLUSTER", &self.cluster);
        object.show(
            "PUT",
            if self.takes_puts {
                "ENABLED"
            } else {
                "DISABLED"
            },
        );
        object.show("DEFPSIST", if self.is_persistent { "YES" } else { "NO" });
        object.show("DEFPRTY", self.priority);
        object
    }

    fn encode(&self, out: &mut Vec<u8>) {
        let flags = u8::from(self.takes_puts) | u8::from(self.is_persistent) << 1;
        out.u8(self.kind as u8).u8(flags).u8(self.priority);
        out.counted(self.cluster.as_bytes());
        out.counted(self.manager.as_bytes());
    }

    fn decode(name: &str, fields: &mut Decoder<'_>) -> Option<Self> {
        let (kind, flags, priority) = (Kind::of_letter(fields.u8()?)?, fields.u8()?, fields.u8()?);
        let mut text = || Some(str::from_utf8(fields.counted()?).ok()?.to_owned());
        Some(Self {
            name: name.into(),
            cluster: text()?,
            manager: text()?,
            kind,
            takes_puts: flags & 1 != 0,
            is_persistent: flags & 2 != 0,
            priority,
        })
    }
}

fn decode_all(name: &str, stored: &[u8]) -> Result<Vec<Offer>> {
    let (mut fields, mut offers) = (Decoder(stored), Vec::new());
    while !fields.0.is_empty() {
        offers.push(Offer::decode(name, &mut fields).ok_or_else(|| {
            let cause = format!("this release cannot read what clusters offer as {name}");
            Error::new(ErrorKind::NewerFormat, cause)
        })?);
    }
    Ok(offers)
}

/// Where puts to the cluster's other members wait.
pub(crate) fn transmission_queue(cluster: &str) -> String {
    let name = format!("{TRANSMISSION_PREFIX}{cluster}");
    match name.len() <= NAME_BYTES {
        true => name,
        false => {
            let start = &name[..name.floor_char_boundary(NAME_BYTES - 8)];
            format!("{start}{:08X}", crc32fast::hash(cluster.as_bytes()))
        }
    }
}

impl Manager {
    /// Defines the cluster's transmission queue unless it is there, and gives its name.
    pub fn join_cluster(&self, cluster: &str) -> std::result::Result<String, Refusal> {
        let name = transmission_queue(cluster);
        let mut queue = Object::new(Kind::Local, &name);
        queue.show("DESCR", "Puts that wait for iqr bridge");
        queue.show("USAGE", "XMITQ");
        queue.show("MAXDEPTH", LARGEST_NUMBER);
        queue.show("MAXMSGL", MAX_BODY_BYTES);
        match self.define(queue, false) {
            Ok(()) | Err(Refusal::Exists) => Ok(name),
            Err(refusal) => Err(refusal),
        }
    }

    /// The queue manager itself, and its queues that name the cluster.
    pub fn own_offers(&self, cluster: &str) -> Result<Vec<Offer>> {
        let mut objects = self.list(Family::Queue)?;
        objects.retain(|object| object.is("CLUSTER", cluster));
        objects.insert(0, Object::new(Kind::QueueManager, self.name()));
        let offer = |object| Offer::of(object, cluster, self.name());
        Ok(objects.iter().map(offer).collect())
    }

    /// Of all members of all clusters, by name.
    pub fn known_offers(&self) -> Result<Vec<Offer>> {
        let mut offers = Vec::new();
        for (key, stored) in self.hub.entries(PREFIX.as_bytes())? {
            let name = String::from_utf8_lossy(&key[PREFIX.len()..]);
            offers.extend(decode_all(&name, &stored)?);
        }
        Ok(offers)
    }

    pub(crate) fn offers_named(&self, name: &str) -> Result<Vec<Offer>> {
        decode_all(
            name,
            &self.hub.peek(&key(PREFIX, name))?.unwrap_or_default(),
        )
    }

    /// Replaces what these members offer to the cluster. What is known of others stays.
    pub fn learn(&self, cluster: &str, members: &BTreeMap<String, Vec<Offer>>) -> Result<()> {
        let is_told = |it: &Offer| it.cluster == cluster && members.contains_key(&it.manager);
        let mut news = BTreeMap::<&str, Vec<&Offer>>::new();
        for offer in members.values().flatten() {
            news.entry(&offer.name).or_default().push(offer);
        }
        let former = self.known_offers()?;
        let mut names = BTreeSet::from_iter(news.keys().copied());
        names.extend(former.iter().filter(|it| is_told(it)).map(|it| &*it.name));
        let revised = |name: &str, stored: &Option<Vec<u8>>| {
            let mut offers = decode_all(name, stored.as_deref().unwrap_or_default())?;
            offers.retain(|offer| !is_told(offer));
            offers.extend(news.get(name).into_iter().flatten().copied().cloned());
            offers.sort_by(|a, b| (&a.cluster, &a.manager).cmp(&(&b.cluster, &b.manager)));
            let mut bytes = Vec::new();
            let listed = offers.iter().take(MOST_OF_A_NAME);
            listed.for_each(|offer| offer.encode(&mut bytes));
            Result::Ok(Some(bytes).filter(|bytes| !bytes.is_empty()))
        };
        for name in names {
            let key = key(PREFIX, name);
            // Most are as they were, and an update keeps every program from connecting meanwhile.
            let seen = self.hub.peek(&key)?;
            if revised(name, &seen)? != seen {
                self.hub.update(&key, |stored| {
                    revised(name, stored).map(|new| *stored = new)
                })??;
            }
        }
        Ok(())
    }
}
