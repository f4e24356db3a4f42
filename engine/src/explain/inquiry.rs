//! Follows the bindings that fit one sentence through a replay, to learn what became of the last.
//!
//! A lazy lane never learns that a binding came and went, so this looks for itself after each commit.

use super::diagnose;
use super::why_not::{Narrowed, Reason, WhyNot};
use crate::agenda::RowKey;
use crate::agent::Agent;
use crate::error::Fallible;
use crate::executor::Machine;
use crate::knowledge::{Knowledge, Source, Trigger};
use crate::matcher::{Assumptions, Query, Walk};
use crate::scheduler::Goal;
use crate::society::{AgentId, Card};
use crate::value::{Kind, Object, Value};
use opportune_lang::ir::ClassId;
use std::cell::Cell;
use std::sync::Arc;

/// How many candidates an inquiry may try in all.
const PATIENCE: u32 = 300_000;

/// A `do` step, and the lane and binding of each alternative that it has not tried.
pub type Untried = (String, Vec<(u32, Vec<Value>)>);

/// A value apart from any one agent's store.
#[derive(Clone)]
enum Portable {
    Plain(Value),
    Text(Arc<str>),
    List(Kind, Vec<Portable>),
    Object(ClassId, u64),
    /// One that is not declared.
    Agent(Arc<Card>),
}

impl Portable {
    fn new(m: &Machine, value: Value) -> Self {
        match value.kind {
            Kind::Text => Self::Text(m.heap.text(value).clone()),
            Kind::List | Kind::Record => {
                Self::List(value.kind, m.heap.list(value).iter().map(|element| Self::new(m, *element)).collect())
            }
            Kind::Object if m.knowledge.named(value.as_object()).is_some() => Self::Plain(value),
            Kind::Object if m.is_agent(value.as_object()) => Self::Agent(m.card(value.as_object()).clone()),
            Kind::Object => {
                Self::Object(m.board.store.class(value.as_object()), m.board.store.serial(value.as_object()))
            }
            _ => Self::Plain(value),
        }
    }

    /// `None` while an object in it is not on the blackboard.
    fn arrive(&self, m: &mut Machine) -> Option<Value> {
        Some(match self {
            Self::Plain(value) => *value,
            Self::Text(text) => m.heap.new_text(text),
            Self::List(kind, elements) => {
                let elements: Vec<Value> = elements.iter().map(|element| element.arrive(m)).collect::<Option<_>>()?;
                m.heap.new_list(*kind, &elements)
            }
            Self::Object(class, serial) => m.board.extent(*class).with_serial(*serial)?.into(),
            Self::Agent(card) => m.meet(card).ok()?.into(),
        })
    }
}

/// A binding that fits and is on the agenda.
#[derive(Clone)]
struct Witness {
    lane: u32,
    frame: Vec<Value>,
    /// With a trigger.
    row: Option<RowKey>,
}

#[derive(Clone)]
pub struct Inquiry {
    /// Whom it concerns, unless the main agent. That one holds it until the other begins.
    pub agent: Option<AgentId>,
    goal: Goal,
    /// The goal's values, until they are all in this agent.
    awaited: Option<Vec<Portable>>,
    /// For each lane with `when` alone: its bindings with the goal's heads.
    queries: Vec<(u32, Arc<Query>)>,
    witness: Option<Witness>,
    /// The last stamp before the commit in progress.
    stamp: u64,
    patience: u32,
    pub fate: Option<WhyNot>,
}

impl Inquiry {
    pub fn new(m: &Machine, goal: &Goal) -> Box<Self> {
        let awaited = Some(goal.values().map(|value| Portable::new(m, value)).collect());
        Box::new(Self {
            agent: m.agent_class().map(|_| m.agent_id(m.own)),
            goal: goal.clone(),
            awaited,
            queries: Vec::new(),
            witness: None,
            stamp: 0,
            patience: PATIENCE,
            fate: None,
        })
    }

    /// It has seen every commit since it began.
    pub fn is_thorough(&self) -> bool {
        self.patience > 0
    }

    pub fn has_witness(&self) -> bool {
        self.witness.is_some()
    }

    pub fn values(&self) -> impl Iterator<Item = Value> {
        let goal = self.goal.values().filter(|_| self.awaited.is_none());
        goal.chain(self.witness.iter().flat_map(|witness| witness.frame.iter().copied()))
    }

    /// Whether the goal's values are all there.
    fn is_ready(&mut self, m: &mut Machine, k: &Knowledge) -> bool {
        let Some(awaited) = &self.awaited else { return true };
        if self.agent.is_some() && m.agent_class().is_none() {
            return false;
        }
        let Some(values) = awaited.iter().map(|value| value.arrive(m)).collect::<Option<Vec<_>>>() else {
            return false;
        };
        (self.goal, self.awaited) = (self.goal.with_values(values), None);
        for narrowed in
            m.own_lanes(self.goal.action).into_iter().filter_map(|lane| Narrowed::new(m, k, lane, &self.goal))
        {
            if narrowed.source.standing().is_some() {
                let (conjuncts, binds, given) = narrowed.condition(k);
                let query = k.compiler().plan(
                    &conjuncts,
                    &binds,
                    &Assumptions { given: &given, distinct: true, ..Assumptions::default() },
                );
                self.queries.push((narrowed.source.lane, Arc::new(query)));
            }
        }
        true
    }

    fn fits(&self, m: &mut Machine, k: &Knowledge, source: &Source, frame: &[Value]) -> Fallible<bool> {
        let is_under = k.program.is_a(k.program[source.action].class, k.program[self.goal.action].class);
        Ok(is_under && m.in_frame(frame, source.slots, |m| self.goal.rate(m, k, source.action))?.fits)
    }
}

impl Agent {
    /// Lets the inquiry look, if there is one. An error in what it evaluates ends the inquiry, not the run.
    #[inline]
    fn inquire(&mut self, k: &Knowledge, look: impl FnOnce(&mut Self, &mut Inquiry) -> Fallible<()>) {
        if let Some(mut inquiry) = self.inquiry.take() {
            if inquiry.is_thorough() && inquiry.is_ready(&mut self.m, k) && look(self, &mut inquiry).is_err() {
                inquiry.patience = 0;
            }
            self.inquiry = Some(inquiry);
        }
    }

    /// This binding has run, or expired.
    #[inline]
    pub(crate) fn inquire_after_spending(
        &mut self,
        k: &Knowledge,
        source: &Source,
        frame: impl FnOnce(&Self) -> Vec<Value>,
        expired: bool,
    ) {
        if let Some(chronicle) = self.chronicle.as_mut().filter(|_| !expired) {
            chronicle.chosen = Some(self.statistics.cycles);
        }
        self.inquire(k, |agent, inquiry| {
            let (frame, moment) = (frame(agent), agent.moment());
            if inquiry.fits(&mut agent.m, k, source, &frame)? {
                let reason = if expired { Reason::Expired { moment } } else { Reason::Ran { moment, failure: None } };
                (inquiry.fate, inquiry.witness) =
                    (Some(WhyNot { action: agent.m.show_action(source.action, &frame), reason }), None);
            }
            Ok(())
        });
    }

    pub(crate) fn inquire_after_failure(&mut self, reason: &str) {
        if let Some(WhyNot { reason: Reason::Ran { moment, failure }, .. }) =
            self.inquiry.as_mut().and_then(|inquiry| inquiry.fate.as_mut())
            && moment.cycle == self.statistics.cycles
        {
            *failure = Some(reason.into());
        }
    }

    /// This plan is over. It failed with `failure`, was `stopped`, or else succeeded.
    #[inline]
    pub(crate) fn inquire_after_plan(
        &mut self,
        k: &Knowledge,
        source: &Source,
        frame: &[Value],
        failure: Option<&str>,
        stopped: bool,
    ) {
        if let Some(chronicle) = &mut self.chronicle {
            chronicle.heard.insert(source.lane, self.statistics.turns);
        }
        self.inquire(k, |agent, inquiry| {
            if inquiry.fits(&mut agent.m, k, source, frame)? {
                let reason = Reason::Ended { moment: agent.moment(), failure: failure.map(String::from), stopped };
                inquiry.fate = Some(WhyNot { action: agent.m.show_action(source.action, frame), reason });
            }
            Ok(())
        });
    }

    /// A `do` is about to end.
    #[inline]
    pub(crate) fn inquire_before_request_ends(
        &mut self,
        k: &Knowledge,
        untried: impl FnOnce(&mut Self) -> Fallible<Untried>,
    ) {
        self.inquire(k, |agent, inquiry| {
            if matches!(inquiry.fate, Some(WhyNot { reason: Reason::Ran { .. } | Reason::Ended { .. }, .. })) {
                return Ok(());
            }
            let (step, untried) = untried(agent)?;
            inquiry.patience = inquiry.patience.saturating_sub(untried.len() as u32);
            for (source, frame) in untried.iter().map(|(lane, frame)| (&k.sources[*lane as usize], frame)) {
                if inquiry.fits(&mut agent.m, k, source, frame)? {
                    let reason = Reason::PassedOver { moment: agent.moment(), step };
                    inquiry.fate = Some(WhyNot { action: agent.m.show_action(source.action, frame), reason });
                    break;
                }
            }
            Ok(())
        });
    }

    /// A trigger is about to be tried on this source.
    #[inline]
    pub(crate) fn inquire_before_trigger(&mut self, k: &Knowledge, source: &Source, cause: Option<Object>) {
        if let Some(chronicle) = &mut self.chronicle {
            chronicle.heard.insert(source.lane, self.statistics.turns);
        }
        self.inquire(k, |agent, inquiry| {
            let is_under = k.program.is_a(k.program[source.action].class, k.program[inquiry.goal.action].class);
            let Some(narrowed) = Narrowed::new(&agent.m, k, source.lane, &inquiry.goal).filter(|_| is_under) else {
                return Ok(());
            };
            let checked = &k.program[source.action].sources[source.index];
            let diagnosis = agent.m.in_frame(&[], source.slots, |m| {
                if let (Trigger::Pattern { subject, pattern, .. }, Some(cause)) = (&source.trigger, cause) {
                    m.set_slot(*subject, cause.into());
                    let agrees = |m: &Machine, (slot, value): &(u32, Value)| {
                        checked.when.binds.contains(slot) || m.slot(*slot) == *value
                    };
                    if !pattern.holds(m)?
                        || !narrowed.given.iter().all(|given| agrees(m, given))
                        || !narrowed.classes_agree(m)
                    {
                        return Ok(None);
                    }
                }
                narrowed.given.iter().for_each(|(slot, value)| m.set_slot(*slot, *value));
                let (conjuncts, given): (Vec<_>, Vec<_>) =
                    (checked.when.conjuncts.iter().collect(), narrowed.given.iter().map(|(slot, _)| *slot).collect());
                diagnose(m, k, &conjuncts, &checked.when.binds, &given, &checked.variables)
            })?;
            if let Some(diagnosis) = diagnosis {
                let trigger = cause.map_or("its tick".into(), |cause| agent.m.show_with_fields(cause));
                let reason = Reason::Refused { moment: agent.moment(), trigger, diagnosis };
                inquiry.fate =
                    Some(WhyNot { action: super::why_not::subject(&agent.m, &inquiry.goal, source), reason });
            }
            Ok(())
        });
    }

    #[inline]
    pub(crate) fn inquire_after_commit(&mut self, k: &Knowledge) {
        self.inquire(k, |agent, inquiry| {
            let before = std::mem::replace(&mut inquiry.stamp, agent.m.stamp);
            if let Some(Witness { lane, frame, row }) = inquiry.witness.take() {
                let source = &k.sources[lane as usize];
                let holds = match row {
                    Some(row) => agent.agenda.row_ticket(row).is_some(),
                    None => agent.m.in_frame(&frame, source.slots, |m| source.holds(m))?,
                };
                if holds {
                    inquiry.witness = Some(Witness { lane, frame, row });
                    return Ok(());
                }
                let checked = &k.program[source.action].sources[source.index];
                let conjuncts: Vec<_> = checked.when.conjuncts.iter().collect();
                let diagnosis = agent.m.in_frame(&frame, source.slots, |m| {
                    diagnose(m, k, &conjuncts, &checked.when.binds, &source.identity, &checked.variables)
                })?;
                let by = agent.chronicle.as_ref().map_or(Vec::new(), |chronicle| chronicle.news(&agent.m, before));
                let reason = Reason::Withdrawn { moment: agent.moment(), by, diagnosis };
                inquiry.fate = Some(WhyNot { action: agent.m.show_action(source.action, &frame), reason });
            }
            agent.find_witness(k, inquiry)
        });
    }

    fn find_witness(&mut self, k: &Knowledge, inquiry: &mut Inquiry) -> Fallible<()> {
        let (patience, mut witness) = (Cell::new(inquiry.patience), None);
        for (lane, query) in &inquiry.queries {
            let Some(narrowed) = Narrowed::new(&self.m, k, *lane, &inquiry.goal) else { continue };
            let (source, walk) = (narrowed.source, Walk { patience: Some(&patience), ..Walk::default() });
            narrowed.in_frame(&mut self.m, |m| {
                query.solve(m, walk, &mut |m| {
                    let frame = m.frame(source.binding_slots).to_vec();
                    if !self.agenda.is_spent(source, &frame) && inquiry.fits(m, k, source, &frame)? {
                        witness = Some(Witness { lane: *lane, frame, row: None });
                    }
                    Ok(witness.is_some())
                })
            })?;
        }
        for source in k
            .lanes_under(inquiry.goal.action)
            .map(|lane| &k.sources[lane as usize])
            .filter(|source| source.standing().is_none())
        {
            for &row in self.agenda.pending(source.lane).iter().rev().take(patience.get() as usize) {
                patience.set(patience.get() - 1);
                let frame = self.agenda.binding(row).1;
                if inquiry.fits(&mut self.m, k, source, frame)? {
                    witness = Some(Witness { lane: source.lane, frame: frame.to_vec(), row: Some(row) });
                    break;
                }
            }
        }
        (inquiry.witness, inquiry.patience) = (witness, patience.get());
        Ok(())
    }
}
