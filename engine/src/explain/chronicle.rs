//! Who did what, by stamp. It keeps what still explains something, so its size follows the blackboard's.

use super::{Cause, Moment};
use crate::agent::Agent;
use crate::executor::Machine;
use crate::knowledge::{Knowledge, Source};
use crate::value::{Object, Value};
use foldhash::HashMap;
use opportune_lang::Span;
use opportune_lang::ir::{ClassId, ClassKind};
use smallvec::SmallVec;
use std::sync::Arc;

/// How far back a chain of causes goes.
const LINKS: u8 = 6;
/// The newest notes are kept whatever they explain.
const RECENT: usize = 256;

#[derive(Clone, Default)]
pub enum Actor {
    #[default]
    Program,
    Fact,
    Record(u64),
    Prompt,
    Ticker,
    /// By a letter.
    Agent(Arc<str>),
    /// The end of an `after`, a `lasting` or an `until` that was set at this stamp.
    Timer(&'static str, u64),
    /// An action or, with `step`, a running plan; `cause` is the stamp that led to it.
    Action {
        lane: u32,
        parameters: SmallVec<[Value; 2]>,
        cause: u64,
        step: Option<Span>,
    },
}

#[derive(Clone)]
pub enum Deed {
    Added(Object),
    Emitted(Object),
    Scheduled(Object),
    /// Each field by its place among the members, with its old and its new value.
    Changed(Object, SmallVec<[(u32, Value, Value); 1]>),
    Removed(Object),
    Requested(Span),
    Ticked,
    /// Put in words, because the program was reloaded since. It is kept while the object is.
    Told(Box<Cause>, u64, Option<Object>),
}

struct Note {
    stamp: u64,
    moment: Moment,
    actor: Actor,
    deed: Deed,
}

/// Snapshots share their notes.
#[derive(Clone, Default)]
pub struct Chronicle {
    /// In order of stamp.
    notes: Vec<Arc<Note>>,
    pub actor: Actor,
    /// By lane: the turn in which a trigger last reached it.
    pub heard: HashMap<u32, u64>,
    /// The last cycle in which this agent executed.
    pub chosen: Option<u64>,
}

impl Actor {
    pub fn action(k: &Knowledge, source: &Source, frame: &[Value], cause: u64, step: Option<Span>) -> Self {
        let parameters = SmallVec::from_slice(&frame[..k.program[source.action].parameters.len()]);
        Actor::Action { lane: source.lane, parameters, cause, step }
    }

    fn values(&self) -> &[Value] {
        if let Actor::Action { parameters, .. } = self { parameters } else { &[] }
    }

    fn show(&self, m: &Machine) -> String {
        match self {
            Actor::Program => "the program".into(),
            Actor::Fact => "a fact".into(),
            Actor::Record(number) => format!("record {number} of the input"),
            Actor::Prompt => "you".into(),
            Actor::Agent(name) => format!("the agent `{name}`"),
            Actor::Ticker => "the clock".into(),
            Actor::Timer(clause, _) => format!("the timer of `{clause}`"),
            Actor::Action { lane, parameters, step, .. } => {
                let sentence = m.show_action(m.knowledge.sources[*lane as usize].action, parameters);
                step.map_or(format!("`{sentence}`"), |step| {
                    format!("the plan `{sentence}` ({})", m.knowledge.files.place(step))
                })
            }
        }
    }
}

impl Note {
    fn cause(&self) -> u64 {
        match (&self.actor, &self.deed) {
            (_, Deed::Told(_, cause, _)) | (Actor::Action { cause, .. } | Actor::Timer(_, cause), _) => *cause,
            _ => 0,
        }
    }

    fn object(&self) -> Option<Object> {
        match self.deed {
            Deed::Added(object)
            | Deed::Emitted(object)
            | Deed::Scheduled(object)
            | Deed::Changed(object, _)
            | Deed::Removed(object) => Some(object),
            Deed::Told(_, _, object) => object,
            Deed::Requested(_) | Deed::Ticked => None,
        }
    }

    /// Whether a live object, or one of its fields, is as this note left it.
    fn stands(&self, m: &Machine) -> bool {
        let (store, program) = (&m.board.store, &m.knowledge.program);
        self.object().filter(|object| m.board.is_live(*object)).is_some_and(|object| {
            let mut places = program[store.class(object)]
                .members
                .iter()
                .map(|member| crate::blackboard::Place::of(program, member.field));
            store.serial(object) == self.stamp || places.any(|place| store.stamp(object, &[place]) == self.stamp)
        })
    }

    fn tell(&self, m: &Machine) -> Cause {
        let class = |object: &Object| &m.knowledge.program[m.board.store.class(*object)];
        let deed = match &self.deed {
            Deed::Told(cause, ..) => return (**cause).clone(),
            Deed::Added(object) if class(object).kind == ClassKind::Concept => {
                format!("added {}", m.show((*object).into()))
            }
            Deed::Removed(object) if class(object).kind == ClassKind::Concept => {
                format!("removed {}", m.show((*object).into()))
            }
            Deed::Added(object) => format!("began the decision `{}`", m.decision_name(*object)),
            Deed::Removed(object) => format!("ended the decision `{}`", m.decision_name(*object)),
            Deed::Emitted(event) if matches!(self.actor, Actor::Agent(_)) => {
                format!("sent {}", m.show_with_fields(*event))
            }
            Deed::Emitted(event) => format!("emitted {}", m.show_with_fields(*event)),
            Deed::Scheduled(event) => format!("scheduled {}", m.show_with_fields(*event)),
            Deed::Changed(object, changes) => {
                let each = changes.iter().map(|(member, old, new)| {
                    let field = &class(object).members[*member as usize].name;
                    format!(
                        "{}.{field} from {} to {}",
                        m.show((*object).into()),
                        m.show_briefly(*old),
                        m.show_briefly(*new)
                    )
                });
                format!("set {}", each.collect::<Vec<_>>().join(", and "))
            }
            Deed::Requested(step) => format!("asked with `{}`", m.knowledge.files.quote(*step)),
            Deed::Ticked => "ticked".into(),
        };
        Cause { moment: self.moment, actor: self.actor.show(m), deed }
    }
}

impl Chronicle {
    fn at(&self, stamp: u64) -> Option<&Note> {
        self.notes.binary_search_by_key(&stamp, |note| note.stamp).ok().map(|index| &*self.notes[index])
    }

    fn since(&self, stamp: u64) -> &[Arc<Note>] {
        &self.notes[self.notes.partition_point(|note| note.stamp <= stamp)..]
    }

    /// What happened at this stamp, and what led to that, latest first.
    pub fn causes(&self, m: &Machine, stamp: u64) -> Vec<Cause> {
        std::iter::successors(self.at(stamp), |note| self.at(note.cause()))
            .take(LINKS.into())
            .map(|note| note.tell(m))
            .collect()
    }

    /// The first few things that happened after this stamp.
    pub fn news(&self, m: &Machine, stamp: u64) -> Vec<Cause> {
        self.since(stamp).iter().take(4).map(|note| note.tell(m)).collect()
    }

    pub fn len(&self) -> usize {
        self.notes.len()
    }

    /// Drops the notes that explain neither the blackboard nor one of the `wanted` stamps.
    pub fn prune(&mut self, m: &Machine, wanted: impl Iterator<Item = u64>) {
        let mut links: HashMap<u64, u8> = wanted.map(|stamp| (stamp, LINKS)).collect();
        let mut kept = Vec::new();
        for (age, note) in self.notes.drain(..).rev().enumerate() {
            let left = if age < RECENT || note.stands(m) { Some(LINKS) } else { links.get(&note.stamp).copied() };
            let Some(left) = left else { continue };
            if left > 1 && note.cause() > 0 {
                links.entry(note.cause()).and_modify(|known| *known = (left - 1).max(*known)).or_insert(left - 1);
            }
            kept.push(note);
        }
        kept.reverse();
        self.notes = kept;
    }

    pub fn values(&self, out: &mut Vec<Value>) {
        out.extend(self.actor.values());
        for note in &self.notes {
            out.extend(note.actor.values().iter().copied().chain(note.object().map(Value::from)));
            if let Deed::Changed(_, changes) = &note.deed {
                out.extend(changes.iter().flat_map(|(_, old, new)| [*old, *new]));
            }
        }
    }

    /// The chronicle for an agent of another program, in which `moved` finds each object that lives on.
    pub fn retold(&self, m: &Machine, moved: impl Fn(Object) -> Option<Object>) -> Self {
        let retell = |note: &Arc<Note>| {
            let deed = Deed::Told(Box::new(note.tell(m)), note.cause(), note.object().and_then(&moved));
            Arc::new(Note { stamp: note.stamp, moment: note.moment, actor: Actor::Program, deed })
        };
        Self { notes: self.notes.iter().map(retell).collect(), ..Self::default() }
    }
}

impl Agent {
    #[inline]
    pub(crate) fn note(&mut self, stamp: u64, deed: impl FnOnce(&Machine) -> Deed) {
        if let Some(chronicle) = &mut self.chronicle {
            let (moment, actor) = (Moment { cycle: self.statistics.cycles, time: self.m.now }, chronicle.actor.clone());
            chronicle.notes.push(Arc::new(Note { stamp, moment, actor, deed: deed(&self.m) }));
            self.m.litter += 8;
        }
    }

    /// Says who makes the commits from now on.
    #[inline]
    pub(crate) fn act_as(&mut self, actor: impl FnOnce(&Self) -> Actor) {
        if let Some((actor, chronicle)) = self.chronicle.is_some().then(|| actor(self)).zip(self.chronicle.as_mut()) {
            chronicle.actor = actor;
        }
    }

    /// A number that grows with all that happens.
    pub fn stamp(&self) -> u64 {
        self.m.stamp
    }

    /// The name of a plan of this class, or of a focus on it, that has ended since `stamp`.
    pub fn decision_ended(&self, class: ClassId, stamp: u64) -> Option<String> {
        let program = &self.m.knowledge.program;
        self.chronicle.as_ref()?.since(stamp).iter().find_map(|note| {
            let Deed::Removed(object) = note.deed else { return None };
            let name = self.m.is_a(object, ClassId::DECISION).then(|| self.m.decision_name(object))?;
            (self.m.is_a(object, class) || name == program[class].name).then(|| name.to_string())
        })
    }
}
