//! A letter as one line of JSON. It calls everything by name, and a value's form follows from its type.

mod catalogue;
mod reading;
mod writing;

pub use catalogue::Catalogue;
pub(super) use reading::read;
pub(super) use writing::write;

use super::{Card, Content};
use opportune_lang::ir::{Class, ClassId, Member, ObjectId, Program};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};
use std::sync::Arc;

/// Of the form of letters.
pub const WIRE_VERSION: u32 = 1;

pub(super) enum Recipient {
    One(Arc<Card>),
    /// The agent that sent this content, which has found nobody.
    Sender(Arc<Card>),
    /// Each agent of the class at this home.
    Every(ClassId, ObjectId),
    /// A process whose agents have not begun.
    Process,
}

impl Recipient {
    pub fn home(&self) -> Option<ObjectId> {
        match self {
            Self::One(card) | Self::Sender(card) => Some(card.id.ancestor()),
            Self::Every(_, home) => Some(*home),
            Self::Process => None,
        }
    }
}

pub(super) struct Incoming {
    pub from: Arc<Card>,
    pub to: Recipient,
    pub content: Content,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Form {
    version: u32,
    from: String,
    to: To,
    content: Body,
    /// The added agents that it names, each after those that its fields name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    agents: Vec<Introduction>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
enum To {
    Agent(String),
    Sender(String),
    Every { class: String, home: String },
    Process,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
enum Body {
    Message {
        event: String,
        fields: Fields,
    },
    /// `site` is the place of the `do ... by` among those of the program.
    Request {
        number: u64,
        site: usize,
        values: Vec<Json>,
    },
    /// It has a result only if the step takes one.
    Done {
        number: u64,
        results: Vec<Json>,
    },
    Failed {
        number: u64,
        reason: String,
    },
    Withdrawal {
        number: u64,
    },
    Removal,
    Update {
        object: String,
        fields: Option<Fields>,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Introduction {
    name: String,
    class: String,
    home: String,
    number: u64,
    fields: Fields,
}

type Fields = Map<String, Json>;

impl Form {
    pub fn is_notice(&self) -> bool {
        matches!(self.to, To::Process)
    }
}

pub(super) fn parse(json: &str) -> Result<Form, String> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    match (serde_json::from_str::<Form>(json), || serde_json::from_str::<Versioned>(json)) {
        (Ok(form), _) if form.version == WIRE_VERSION => Ok(form),
        (Err(error), version) if !version().is_ok_and(|other| other.version != WIRE_VERSION) => {
            Err(format!("it is not a letter: {}", crate::trace::clipped(&error.to_string(), 200)))
        }
        _ => Err(format!("it is not of version {WIRE_VERSION}")),
    }
}

/// The cells that hold a field, each with its name on the wire. A field that another hides has its offset behind that.
fn cells<'a>(program: &'a Program, class: &'a Class) -> impl Iterator<Item = (usize, String, &'a Member)> {
    let is_last = |member: &Member, last: Option<&Member>| last.is_some_and(|last| std::ptr::eq(member, last));
    class.members.iter().filter(move |member| is_last(member, class.member_of(member.field))).map(move |member| {
        let offset = program[member.field].offset as usize;
        match is_last(member, class.member(&member.name)) {
            true => (offset, member.name.to_string(), member),
            false => (offset, format!("{}:{offset}", member.name), member),
        }
    })
}
