//! The executor: compiles expressions and statements to closures, and runs them on the blackboard.

mod aggregate;
mod arithmetic;
mod builtin;
mod call;
mod expression;
mod show;
mod statement;
mod transaction;

pub use call::Function;
pub use statement::{Flow, Statement};
pub use transaction::{Deed, Lifetime, Transaction, Until};

use crate::agent::Options;
use crate::blackboard::{Blackboard, Place};
use crate::budget::Budget;
use crate::dependency::{Reads, Subscription, Subscriptions, Topic};
use crate::error::{Fallible, Interruption, Limits, RunError, fault};
use crate::heap::Heap;
use crate::knowledge::Knowledge;
use crate::scheduler::Focus;
use crate::society::{AgentId, Card, Post, Repertoire};
use crate::timers::Timers;
use crate::value::{Kind, Object, Value};
use opportune_lang::Span;
use opportune_lang::ir::{ClassId, Micros, Slot};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;
use std::sync::Arc;

/// All that compiled code can read and change.
#[derive(Clone)]
pub struct Machine {
    pub knowledge: Arc<Knowledge>,
    /// In a program with agents: the part of it that this one runs, and its own object.
    pub repertoire: Option<Arc<Repertoire>>,
    pub own: Object,
    /// The objects that stand for agents which are not declared.
    pub acquaintances: foldhash::HashMap<AgentId, (Object, Arc<Card>)>,
    pub post: Box<Post>,
    pub limits: Limits,
    pub keep_going: bool,
    /// The errors that the run has gone on after, until they are reported.
    pub excused: Vec<RunError>,
    pub budget: Option<Box<Budget>>,
    pub board: Blackboard,
    pub heap: Heap,
    pub transaction: Transaction,
    pub reads: Reads,
    pub subscriptions: Subscriptions,
    pub timers: Timers,
    /// The active focuses, and a number that moves whenever they change.
    pub focuses: Arc<Vec<Focus>>,
    pub focus_epoch: u64,
    /// The frames of the code that is running. The innermost is from `base` to `top`.
    pub stack: Vec<Value>,
    pub base: usize,
    top: usize,
    pub now: Micros,
    /// The last stamp given out.
    pub stamp: u64,
    /// For the priority being evaluated.
    pub waited: Micros,
    /// Why the scheduler made its last choice, if the program asks.
    pub rationale: String,
    pub calendar: Option<Arc<crate::Calendar>>,
    /// `while` rounds and adoptions in this effect or settling.
    pub rounds: u64,
    pub adoptions: u64,
    /// Cells that may have become garbage since the last collection.
    pub litter: usize,
    depth: u32,
    memo: call::Memo,
    pub random: ChaCha8Rng,
}

pub type Code = Box<dyn Fn(&mut Machine) -> Fallible<Value> + Send + Sync>;

/// A compiled expression. The commonest forms need no call.
pub enum Operand {
    Constant(Value),
    Slot(Slot),
    Field(Slot, Place),
    Code(Code),
}

impl Operand {
    pub fn code(code: impl Fn(&mut Machine) -> Fallible<Value> + Send + Sync + 'static) -> Self {
        Self::Code(Box::new(code))
    }

    #[inline(always)]
    pub fn get(&self, m: &mut Machine) -> Fallible<Value> {
        match self {
            Self::Constant(value) => Ok(*value),
            Self::Slot(slot) => Ok(m.slot(*slot)),
            Self::Field(slot, place) => m.field(m.slot(*slot).as_object(), *place),
            Self::Code(code) => code(m),
        }
    }
}

/// An expression with a frame of its own.
pub struct Formula {
    pub value: Operand,
    pub slots: u32,
}

impl Formula {
    #[inline]
    pub fn get(&self, m: &mut Machine, arguments: &[Value]) -> Fallible<Value> {
        m.in_frame(arguments, self.slots, |m| self.value.get(m))
    }
}

impl Machine {
    pub fn new(
        knowledge: Arc<Knowledge>,
        Options { limits, seed, keep_going, .. }: Options,
        class: Option<ClassId>,
    ) -> Self {
        Self {
            repertoire: knowledge.repertoires.get(&class).cloned(),
            own: knowledge
                .program
                .society
                .as_ref()
                .map_or(Object(0), |society| knowledge.layout.objects[society.main.index()]),
            acquaintances: Default::default(),
            post: Box::default(),
            limits,
            keep_going,
            excused: Vec::new(),
            budget: None,
            board: Blackboard::new(&knowledge.program),
            heap: knowledge.constants.clone(),
            transaction: Transaction::default(),
            reads: knowledge.reads.clone(),
            subscriptions: Subscriptions::default(),
            timers: Timers::default(),
            focuses: Arc::default(),
            focus_epoch: 1,
            stack: Vec::new(),
            base: 0,
            top: 0,
            now: 0,
            stamp: 0,
            waited: 0,
            rationale: String::new(),
            calendar: None,
            rounds: 0,
            adoptions: 0,
            litter: 0,
            depth: 0,
            memo: call::Memo::default(),
            random: ChaCha8Rng::seed_from_u64(seed),
            knowledge,
        }
    }

    #[inline(always)]
    pub fn slot(&self, slot: Slot) -> Value {
        self.stack[self.base + slot as usize]
    }

    #[inline(always)]
    pub fn set_slot(&mut self, slot: Slot, value: Value) {
        self.stack[self.base + slot as usize] = value;
    }

    /// The first `count` slots of the current frame.
    #[inline]
    pub fn frame(&self, count: u32) -> &[Value] {
        &self.stack[self.base..][..count as usize]
    }

    /// Opens a frame of `slots` that starts with `values`, and returns what [`Self::leave`] needs. The other slots
    /// keep whatever an earlier frame left in them.
    #[inline(always)]
    pub fn enter(&mut self, values: &[Value], slots: u32) -> usize {
        let base = self.top;
        self.top += (slots as usize).max(values.len());
        if self.stack.len() < self.top {
            self.stack.resize(self.top, Value::NONE);
        }
        // Frames are a few slots long, too short for a call of `memcpy` to pay.
        for (slot, value) in self.stack[base..].iter_mut().zip(values) {
            (slot.kind, slot.bits) = (value.kind, value.bits);
        }
        std::mem::replace(&mut self.base, base)
    }

    #[inline(always)]
    pub fn leave(&mut self, outer: usize) {
        self.top = std::mem::replace(&mut self.base, outer);
    }

    /// Grows the outermost frame, which holds a session's variables.
    pub fn reserve(&mut self, slots: u32) {
        self.stack.truncate(self.top);
        self.top = self.top.max(slots as usize);
        self.stack.resize(self.top, Value::NONE);
    }

    pub fn depth_of_stack(&self) -> usize {
        self.top
    }

    /// Takes over the clock, the counters and the random stream.
    pub fn continue_from(&mut self, old: &Machine) {
        (self.now, self.stamp, self.random, self.rationale) =
            (old.now, old.stamp, old.random.clone(), old.rationale.clone());
        (self.keep_going, self.budget) = (old.keep_going, old.budget.clone());
        self.subscriptions.skip_tickets_of(&old.subscriptions);
    }

    /// Takes over the clock, and draws from another stream of the same seed.
    pub fn branch_from(&mut self, main: &Machine, stream: u64) {
        self.now = main.now;
        self.random = ChaCha8Rng::from_seed(main.random.get_seed());
        self.random.set_stream(stream + 1);
    }

    /// The values in the open frames. What closed ones left is dropped, since it may be freed next.
    pub fn stacked_values(&mut self) -> Vec<Value> {
        self.stack.truncate(self.top);
        self.stack.clone()
    }

    #[inline(always)]
    pub fn in_frame<T>(&mut self, values: &[Value], slots: u32, run: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.enter(values, slots);
        let result = run(self);
        self.leave(outer);
        result
    }

    /// Runs a standing evaluation, and leaves what it read in `reads.topics`.
    #[inline]
    pub fn tracked<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        self.reads.topics.clear();
        self.reads.tracking = true;
        let result = run(self);
        self.reads.tracking = false;
        result
    }

    /// Subscribes to what the last tracked evaluation read.
    #[inline]
    pub fn subscribe(&mut self, subscription: Subscription) {
        self.subscriptions.subscribe(&mut self.reads.topics, subscription);
    }

    #[inline]
    pub fn next_stamp(&mut self) -> u64 {
        self.stamp += 1;
        self.stamp
    }

    #[inline]
    pub fn is_a(&self, object: Object, class: ClassId) -> bool {
        self.knowledge.program.is_a(self.board.store.class(object), class)
    }

    #[inline]
    pub fn is_instance(&self, value: Value, class: ClassId) -> bool {
        value.object().is_some_and(|object| self.is_a(object, class))
    }

    #[inline(always)]
    pub fn field(&mut self, object: Object, place: Place) -> Fallible<Value> {
        let value = self.board.store.get(object, place.offset);
        if self.reads.tracking {
            self.note_field(object, place);
            // Only declared objects are ever seen unfinished, and they are loaded with tracking on.
            if value.kind == Kind::Unset {
                return self.unset(object, place);
            }
        }
        Ok(value)
    }

    #[cold]
    fn unset(&self, object: Object, place: Place) -> Fallible<Value> {
        let member = self.knowledge.program[self.board.store.class(object)].member_of(place.field);
        let (name, span) =
            (member.map_or("", |member| &member.name), self.knowledge.named(object).map(|named| named.span));
        fault(
            span.unwrap_or_default(),
            format!("`{}.{name}` is needed to work out its own value", self.show(object.into())),
        )
    }

    #[inline]
    pub fn note_field(&mut self, object: Object, place: Place) {
        if self.reads.tracking && self.reads.fields[place.field.index()].read() {
            self.reads.topics.push(Topic::field(object, place.field));
        }
    }

    /// Whether the object is on the blackboard.
    #[inline]
    pub fn is_present(&mut self, object: Object) -> bool {
        if self.reads.tracking && self.reads.classes[self.board.store.class(object).index()].read() {
            self.reads.topics.push(Topic::presence(object));
        }
        self.board.is_live(object)
    }

    pub fn note(&mut self, topic: Topic) {
        if self.reads.tracking {
            self.reads.topics.push(topic);
        }
    }

    /// Goes on after a run-time error if the run is to, and gives its message.
    #[cold]
    pub fn excuse(&mut self, error: Box<Interruption>) -> Fallible<String> {
        if !self.keep_going {
            return Err(error);
        }
        Ok(self.excused.push_mut(error.into_error()).message.clone())
    }

    /// Counts a round of a `while`.
    #[inline]
    pub fn count_round(&mut self, span: Span) -> Fallible<()> {
        self.rounds += 1;
        if self.rounds > self.limits.rounds {
            let most = self.limits.rounds;
            return fault(
                span,
                format!("this `while` has gone round more than {most} times without a pause (`--max-rounds`)"),
            );
        }
        Ok(())
    }

    pub fn new_list(&mut self, elements: &[Value], span: Span) -> Fallible<Value> {
        self.require_length(elements.len(), span)?;
        Ok(self.heap.new_list(Kind::List, elements))
    }

    pub fn require_length(&self, length: usize, span: Span) -> Fallible<()> {
        if length > self.limits.length {
            return fault(
                span,
                format!("this list would have more than {} elements (`--max-length`)", self.limits.length),
            );
        }
        Ok(())
    }

    pub fn longest_text(&self) -> usize {
        self.limits.length.saturating_mul(10)
    }

    pub fn require_text_length(&self, length: usize, span: Span) -> Fallible<()> {
        if length > self.longest_text() {
            return fault(
                span,
                format!("this text would have more than {} bytes (`--max-length`)", self.longest_text()),
            );
        }
        Ok(())
    }
}
