//! The attributes that a DEFINE or an ALTER gives, checked against the library's table.

use iqr::mq::{Attribute, Effect, Kind, Object, Refusal, Shape};

use super::command::{Command, Parameter};
use super::fault::{Answer, Fault};
use super::kinds;
use super::reply::Reply;
use crate::text_file::shown;

/// Text attributes whose parentheses may hold several values.
const LISTS: &[&str] = &[
    "COMPHDR", "COMPMSG", "MSGDATA", "MSGEXIT", "RCVDATA", "RCVEXIT", "SENDDATA", "SENDEXIT",
    "SUITEB",
];

pub struct Settings(Vec<(&'static Attribute, String)>);

fn setting(kind: Kind, parameter: &Parameter) -> Answer<(&'static Attribute, String)> {
    let keyword = &*parameter.keyword;
    let is_flag = |attribute: &&Attribute| matches!(attribute.shape, Shape::Flag(_));
    let negated = || kind.attribute(keyword.strip_prefix("NO")?).filter(is_flag);
    let attribute = kind.attribute(keyword).or_else(negated).ok_or_else(|| {
        let (kind, keyword) = (kinds::word(kind), shown(keyword));
        parameter.error(format!("type {kind} has no attribute {keyword}"))
    })?;
    let value = if is_flag(&attribute) {
        parameter.without_value()?;
        keyword.into()
    } else if LISTS.contains(&keyword) && parameter.values.len() > 1 {
        parameter.values.join(",")
    } else {
        parameter.value()?.into()
    };
    Ok((attribute, value))
}

impl Settings {
    /// Takes every parameter that is left.
    pub fn take(command: &mut Command, kind: Kind) -> Answer<Self> {
        let mut trial = Object::new(kind, "");
        let (mut settings, mut refused) = (Vec::new(), Vec::new());
        for parameter in std::mem::take(&mut command.parameters) {
            let (attribute, value) = setting(kind, &parameter)?;
            match trial.set(attribute.keyword, &value) {
                Ok(()) => settings.push((attribute, trial.text(attribute.keyword).into())),
                Err(Refusal::Protection(_)) => refused.push(why_refused(attribute)),
                Err(refusal) => return Err(parameter.error(refusal.to_string())),
            }
        }
        match refused.is_empty() {
            true => Ok(Self(settings)),
            false => Err(Fault::refused(refused.join("; "))),
        }
    }

    pub fn apply(&self, object: &mut Object) -> Result<(), Refusal> {
        let mut each = self.0.iter();
        each.try_for_each(|(attribute, value)| object.set(attribute.keyword, value))
    }

    /// Names what was given and means nothing here.
    pub fn report(&self, reply: &mut Reply) {
        let kept = self.0.iter().filter(|(it, _)| it.effect == Effect::Kept);
        let kept = Vec::from_iter(kept.map(|(it, _)| it.keyword));
        if !kept.is_empty() {
            reply.note(format!("kept, but without effect here: {}", kept.join(" ")));
        }
    }
}

fn why_refused(attribute: &Attribute) -> String {
    let usual = Some(attribute.default).filter(|it| !it.is_empty());
    let allowed = [usual.unwrap_or("blank")];
    let allowed = [&allowed, attribute.harmless].concat().join(" or ");
    let refusal = Refusal::Protection(attribute.keyword);
    format!("{refusal}, so it may only be {allowed}")
}
