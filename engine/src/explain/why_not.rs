//! Why an action does not run, from what is so now. An [`super::Inquiry`] adds what has happened to it.

use super::{Cause, Diagnosis, Listed, Moment, Standing, diagnose};
use crate::agent::Agent;
use crate::error::Fallible;
use crate::executor::Machine;
use crate::knowledge::{Knowledge, Source};
use crate::scheduler::{Goal, Possible};
use crate::trace::Margin;
use crate::value::Value;
use opportune_lang::ir::{self, Conjunct, ConjunctKind, Micros, Slot};
use serde::Serialize;

/// The answer for one action.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct WhyNot {
    /// The binding that the answer is about, or else the action's name.
    pub action: String,
    pub reason: Reason,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub enum Reason {
    /// Nothing keeps it from running.
    Next,
    /// It is its agent's choice, but this other agent has its turn first.
    Turn {
        agent: String,
    },
    Halted,
    Busy {
        #[serde(serialize_with = "crate::trace::seconds")]
        until: Micros,
    },
    /// It is on the agenda, and waits or is shut out.
    Held(Standing),
    Outrated {
        own: Box<Listed>,
        winner: Box<Listed>,
        margin: Margin,
    },
    /// It is an alternative of this `do`, behind `first`.
    InReserve {
        step: String,
        first: String,
    },
    /// It is an alternative of this `do`, and has failed.
    FailedAlternative {
        step: String,
    },
    /// It is an alternative of this `do`, which a `needs` above has suspended.
    Suspended {
        step: String,
    },
    /// Its plan is running, or a plan waits for its `takes`.
    Running,
    /// It has `when` alone, which has held all along since it ran or expired.
    Spent {
        #[serde(serialize_with = "crate::trace::seconds")]
        time: Micros,
        expired: bool,
        once: bool,
        failure: Option<String>,
    },
    Ran {
        moment: Moment,
        failure: Option<String>,
    },
    Expired {
        moment: Moment,
    },
    /// Its plan is over.
    Ended {
        moment: Moment,
        failure: Option<String>,
        stopped: bool,
    },
    /// It was an alternative of this `do`, which ended without trying it.
    PassedOver {
        moment: Moment,
        step: String,
    },
    Withdrawn {
        moment: Moment,
        by: Vec<Cause>,
        diagnosis: Option<Diagnosis>,
    },
    /// The trigger came, but the `when` did not hold then.
    Refused {
        moment: Moment,
        trigger: String,
        diagnosis: Diagnosis,
    },
    /// Its `when` does not hold, and has not since that cycle.
    Unmet {
        diagnosis: Diagnosis,
        since: u64,
    },
    /// These bindings hold, but a modifier of the sentence gives them 0.
    Unfit,
    /// No fitting trigger has come since that cycle.
    Untriggered {
        trigger: String,
        since: u64,
    },
    /// No tick of this `on every` has made it possible since that cycle.
    Unticked {
        trigger: String,
        since: u64,
    },
    Unrequested,
    /// This agent does not have it. It is declared in that agent class, or with `None` at the top level.
    Foreign {
        home: Option<String>,
    },
}

/// A knowledge source's `when`, narrowed to what a sentence says of its parameters.
pub(super) struct Narrowed<'k> {
    pub source: &'k Source,
    checked: &'k ir::KnowledgeSource,
    /// The parameters that the sentence gives.
    pub given: Vec<(Slot, Value)>,
    /// Tests of the sentence's classes.
    classes: Vec<Conjunct>,
}

impl<'k> Narrowed<'k> {
    /// `None` if a value of the sentence is outside a parameter's class.
    pub fn new(m: &Machine, k: &'k Knowledge, lane: u32, goal: &Goal) -> Option<Self> {
        let source = &k.sources[lane as usize];
        let action = &k.program[source.action];
        let mut narrowed =
            Self { source, checked: &action.sources[source.index], given: Vec::new(), classes: Vec::new() };
        for (parameter, class, value) in goal.heads() {
            let slot = k.program.corresponding(&k.program[goal.action].parameters[parameter], source.action)? as Slot;
            let own = action.parameters[slot as usize].ty.class();
            if value.zip(own).is_some_and(|(value, own)| !m.is_instance(value, own)) {
                return None;
            }
            narrowed.given.extend(value.map(|value| (slot, value)));
            let kind = class.map(|class| ConjunctKind::Match { class, object: slot, fields: Vec::new() });
            narrowed.classes.extend(kind.map(|kind| Conjunct { kind, span: goal.span }));
        }
        Some(narrowed)
    }

    /// Runs `ask` in a frame that holds the given parameters.
    pub fn in_frame<T>(&self, m: &mut Machine, ask: impl FnOnce(&mut Machine) -> T) -> T {
        m.in_frame(&[], self.source.slots, |m| {
            self.given.iter().for_each(|(slot, value)| m.set_slot(*slot, *value));
            ask(m)
        })
    }

    /// The conjuncts, the slots that they bind, and those of these that are given.
    pub fn condition(&self, k: &Knowledge) -> (Vec<Conjunct>, Vec<Slot>, Vec<Slot>) {
        let (mut conjuncts, mut binds) = (self.classes.clone(), self.checked.when.binds.clone());
        let given: Vec<Slot> = self.given.iter().map(|(slot, _)| *slot).collect();
        for (parameter, slot) in k.program[self.source.action].parameters.iter().zip(0..) {
            // A request gives an object parameter each object of its class.
            if let Some(class) = parameter.ty.class().filter(|_| !given.contains(&slot) && !binds.contains(&slot)) {
                conjuncts.push(Conjunct {
                    kind: ConjunctKind::Match { class, object: slot, fields: Vec::new() },
                    span: parameter.span,
                });
                binds.push(slot);
            }
        }
        conjuncts.extend(self.checked.when.conjuncts.iter().cloned());
        (conjuncts, binds, given)
    }

    /// Whether the parameters that the trigger has bound in the current frame are of the sentence's classes.
    pub fn classes_agree(&self, m: &Machine) -> bool {
        self.classes.iter().all(|test| match test.kind {
            ConjunctKind::Match { class, object, .. } => {
                self.checked.when.binds.contains(&object) || m.is_instance(m.slot(object), class)
            }
            _ => true,
        })
    }

    /// Whether the sentence gives all that the `when` reads and cannot bind.
    fn can_be_asked(&self, k: &Knowledge) -> bool {
        let (_, binds, given) = self.condition(k);
        (0..k.program[self.source.action].parameters.len() as Slot)
            .all(|slot| binds.contains(&slot) || given.contains(&slot))
    }

    pub fn diagnose(&self, m: &mut Machine, k: &Knowledge) -> Fallible<Option<Diagnosis>> {
        let (conjuncts, binds, given) = self.condition(k);
        self.in_frame(m, |m| {
            diagnose(m, k, &conjuncts.iter().collect::<Vec<_>>(), &binds, &given, &self.checked.variables)
        })
    }

    /// The trigger as it is written.
    pub fn trigger(&self, k: &Knowledge) -> Option<String> {
        match &self.checked.trigger {
            ir::Trigger::Pattern { happening, span, .. } => {
                Some(format!("on {}{}", happening.keyword(), k.files.quote(*span)))
            }
            ir::Trigger::Every(period) => Some(format!("on every {}", k.files.quote(period.span))),
            _ => None,
        }
    }
}

/// What an answer is about, where there is no binding to name.
pub(super) fn subject(m: &Machine, goal: &Goal, source: &Source) -> String {
    let name = &m.knowledge.program[source.action].name;
    match (source.action == goal.action, goal.heads().next()) {
        (true, _) => goal.show(m),
        (false, None) => name.to_string(),
        (false, Some(_)) => format!("{name}, as `{}`,", goal.show(m)),
    }
}

impl Agent {
    /// The answer if something that fits is on the agenda, in reserve, running or spent.
    pub(crate) fn why_not_now(&mut self, k: &Knowledge, goal: &Goal) -> Fallible<Option<WhyNot>> {
        if let Some(possible) = self.best_fitting(k, goal)? {
            let own = self.list(k, possible)?;
            return Ok(Some(WhyNot { action: own.sentence.clone(), reason: self.why_not_chosen(k, possible, own)? }));
        }
        if let Some(answer) = self.why_not_requested(k, goal)? {
            return Ok(Some(answer));
        }
        for lane in k.lanes_under(goal.action) {
            let source = &k.sources[lane as usize];
            let comparison = goal.compare(&k.program, source.action);
            for (frame, spent) in self.agenda.spent_rows(lane) {
                if self.m.in_frame(frame, source.slots, |m| comparison.rate(m, k))?.fits {
                    let reason = spent.map_or(Reason::Running, |(time, expired)| Reason::Spent {
                        time,
                        expired,
                        once: source.once,
                        failure: None,
                    });
                    return Ok(Some(WhyNot { action: self.m.show_action(source.action, frame), reason }));
                }
            }
        }
        Ok(None)
    }

    /// Of the possible actions that fit, the one that is nearest to running.
    fn best_fitting(&mut self, k: &Knowledge, goal: &Goal) -> Fallible<Option<Possible>> {
        let mut best = None;
        self.find_possible(k, goal, |agent, possible| {
            let rank = match possible {
                Possible::Row(row) => agent.agenda.rank_of(k, row),
                Possible::Offer(step) => agent.plans.offer_rank(step),
            };
            let key = rank.map(|rank| (agent.binding(k, possible).0.immediate, rank));
            if best.is_none_or(|(known, _)| key > known) {
                best = Some((key, possible));
            }
            Ok(false)
        })?;
        Ok(best.map(|(_, possible)| possible))
    }

    fn why_not_chosen(&mut self, k: &Knowledge, possible: Possible, own: Listed) -> Fallible<Reason> {
        let (ready, _) = self.ranked(k, 1)?;
        let rank = match possible {
            Possible::Row(row) => self.agenda.rank_of(k, row),
            Possible::Offer(step) => self.plans.offer_rank(step),
        };
        Ok(match (ready.first().zip(rank), &self.busy) {
            _ if self.halted => Reason::Halted,
            _ if own.standing != Standing::Ready => Reason::Held(own.standing),
            (Some((&(winner, best), rank)), _) if winner != possible => {
                let winner = self.list(k, winner)?;
                Reason::Outrated {
                    margin: Margin::between((winner.immediate, best), (own.immediate, rank)),
                    own: Box::new(own),
                    winner: Box::new(winner),
                }
            }
            (_, Some(busy)) if !own.immediate => Reason::Busy { until: busy.timer.time },
            _ => Reason::Next,
        })
    }

    /// For each knowledge source under the sentence: what it lacks. Nothing came of any since cycle `since`.
    pub(crate) fn why_not_possible(&mut self, k: &Knowledge, goal: &Goal, since: u64) -> Fallible<Vec<WhyNot>> {
        let mut answers = Vec::new();
        let own = self.m.own_lanes(goal.action);
        if own.is_empty() {
            let foreign = |action: ir::ActionId| {
                let home = k.program.home(k.program[action].span).map(|class| k.program[class].name.to_string());
                WhyNot { action: k.program[action].name.to_string(), reason: Reason::Foreign { home } }
            };
            return Ok(k.program.terminals_under(goal.action).map(foreign).collect());
        }
        for lane in own {
            let Some(narrowed) = Narrowed::new(&self.m, k, lane, goal) else { continue };
            let is_request = narrowed.source.standing().is_none();
            let reason = match narrowed.trigger(k) {
                Some(trigger) if matches!(narrowed.checked.trigger, ir::Trigger::Every(_)) => {
                    Reason::Unticked { trigger, since }
                }
                Some(trigger) => Reason::Untriggered { trigger, since },
                None if is_request
                    && !(self.plans.is_requested(k, narrowed.source.action) && narrowed.can_be_asked(k)) =>
                {
                    Reason::Unrequested
                }
                None => match narrowed.diagnose(&mut self.m, k)? {
                    Some(diagnosis) => {
                        Reason::Unmet { diagnosis, since: if is_request { self.statistics.cycles } else { since } }
                    }
                    None if is_request => Reason::Unrequested,
                    None => Reason::Unfit,
                },
            };
            answers.push(WhyNot { action: subject(&self.m, goal, narrowed.source), reason });
        }
        Ok(answers)
    }
}
