//! Who hears of each event and change. Constant tests are hashed, so unrelated actions cost nothing.

use crate::value::Value;
use foldhash::HashMap;
use opportune_lang::ir::{ClassId, Program};
use smallvec::SmallVec;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Channel {
    /// An event, or a new object.
    Arrival,
    /// A changed object, by its new values.
    Change,
    /// A removed object, by its last values.
    Removal,
    /// A changed object, by its values before the commit.
    BeforeChange,
    /// A removed object, by its values before the commit.
    BeforeRemoval,
}

/// An object, or one of its fields by offset.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Itself,
    Field(u32),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reaction {
    Trigger,
    /// Queue a seed for this one of the matched objects.
    Seed(u32),
    /// Look along this route for older bindings that have come to hold.
    Revive(u32),
}

#[derive(Debug, Clone)]
pub struct Listener {
    pub lane: u32,
    pub reaction: Reaction,
    /// For a change: the offsets of which one must have changed; with none, any will do.
    pub watched: SmallVec<[u32; 4]>,
}

#[derive(Debug, Clone, Default)]
struct Audience {
    all: Vec<Listener>,
    by_constant: Vec<(Part, HashMap<Value, Vec<Listener>>)>,
}

pub struct Listeners {
    /// By class, then by channel.
    audiences: Vec<Option<Box<[Audience; 5]>>>,
    /// By class: a bit for each channel on which it or an ancestor has a listener.
    heard: Vec<u8>,
}

impl Listeners {
    pub fn new(program: &Program) -> Self {
        Self { audiences: vec![None; program.classes.len()], heard: vec![0; program.classes.len()] }
    }

    /// Call this once all listeners are added.
    pub fn inherit(&mut self, program: &Program) {
        let own = self.heard.clone();
        for (heard, class) in self.heard.iter_mut().zip(&program.classes) {
            *heard = class.lineage.iter().fold(0, |bits, ancestor| bits | own[ancestor.index()]);
        }
    }

    #[inline]
    pub fn is_heard(&self, class: ClassId, channel: Channel) -> bool {
        self.heard[class.index()] >> channel as u8 & 1 != 0
    }

    /// The listener hears only of objects that pass one of `constants`, and must still test the others.
    pub fn add(&mut self, class: ClassId, channel: Channel, constants: &[(Part, Value)], listener: Listener) {
        self.heard[class.index()] |= 1 << channel as u8;
        let audience = &mut self.audiences[class.index()].get_or_insert_default()[channel as usize];
        // A `bool` or a `none` tells few objects apart.
        let telling = constants
            .iter()
            .find(|(_, value)| !matches!(value.kind, crate::value::Kind::Bool | crate::value::Kind::None));
        let Some(&(part, value)) = telling.or(constants.first()) else {
            return audience.all.push(listener);
        };
        let index = audience.by_constant.iter().position(|(known, _)| *known == part).unwrap_or_else(|| {
            audience.by_constant.push((part, HashMap::default()));
            audience.by_constant.len() - 1
        });
        audience.by_constant[index].1.entry(value).or_default().push(listener);
    }

    #[inline]
    pub fn each(
        &self,
        lineage: &[ClassId],
        channel: Channel,
        read: impl Fn(Part) -> Value,
        mut hear: impl FnMut(&Listener),
    ) {
        for audiences in lineage.iter().filter_map(|class| self.audiences[class.index()].as_ref()) {
            let audience = &audiences[channel as usize];
            let (mut listeners, mut keyed) = (&audience.all[..], audience.by_constant.iter());
            loop {
                for listener in listeners {
                    hear(listener);
                }
                let Some((part, by_value)) = keyed.next() else { break };
                listeners = by_value.get(&read(*part)).map_or(&[], Vec::as_slice);
            }
        }
    }
}
