//! The alternatives that a `do` or a `start` can choose from, and their ranking.

use super::Origin;
use crate::error::{Fallible, fault};
use crate::executor::{Deed, Machine, Operand};
use crate::knowledge::{Compiler, Knowledge, Source};
use crate::matcher::{Assumptions, Order, Query};
use crate::scheduler::{Goal, Sentence, appraise, thousandths};
use crate::timers::deadline;
use crate::value::Value;
use foldhash::HashMap;
use opportune_lang::ir::{self, ActionKind, Conjunct, ConjunctKind, Head, Micros, Slot, Type};
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;
use std::collections::BTreeSet;

/// A compiled `do` or `start`.
pub struct RequestSite {
    pub sentence: Sentence,
    candidates: Vec<Candidate>,
}

/// One terminal under the sentence's action.
struct Candidate {
    lane: u32,
    /// The parameters that the sentence gives, each with its phrase.
    given: Vec<(Slot, usize)>,
    bindings: Query,
}

/// A lane, and what tells one of its bindings from the others.
pub type Identity = (u32, Vec<Value>);

#[derive(Clone, Serialize, Deserialize)]
pub struct Alternative {
    pub lane: u32,
    pub frame: Box<[Value]>,
    /// Its own rating, and the step's weighted match.
    pub rating: i64,
    pub matched: i64,
    pub waits: bool,
    /// It fits a `focus only`.
    pub favoured: bool,
    pub since: Micros,
    /// When its `after` is over.
    pub ripe: Micros,
    order: Order,
}

/// When an alternative came to hold, and what follows from that.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Timing {
    since: Micros,
    ripe: Micros,
    expiry: Option<Micros>,
}

/// What a search for alternatives starts from, and finds.
#[derive(Default)]
pub struct Ranking {
    pub best: Option<Alternative>,
    /// Every alternative, if this starts as `Some`.
    pub all: Option<Vec<Alternative>>,
    /// Of the timed alternatives that hold.
    pub timings: HashMap<Identity, Timing>,
    /// When the next of them ripens or expires.
    pub next_change: Option<Micros>,
}

impl Alternative {
    pub fn rank(&self) -> i64 {
        self.rating.saturating_add(self.matched)
    }

    pub fn beats(&self, other: &Self) -> bool {
        (!self.waits, self.rank(), Reverse(self.lane), &self.order)
            > (!other.waits, other.rank(), Reverse(other.lane), &other.order)
    }
}

pub fn identity(source: &Source, frame: &[Value]) -> Identity {
    (source.lane, source.identity_of(frame).collect())
}

impl Compiler<'_> {
    pub fn request_site(&mut self, sentence: &ir::Sentence, plans_only: bool) -> RequestSite {
        let program = self.program;
        let terminals =
            program.terminals_under(sentence.action).filter(|id| !plans_only || program[*id].kind == ActionKind::Plan);
        let candidates =
            terminals.filter_map(|id| Some(self.candidate(sentence, id, program[id].request_source()?))).collect();
        RequestSite { sentence: self.sentence(sentence), candidates }
    }

    fn candidate(&mut self, sentence: &ir::Sentence, id: ir::ActionId, index: usize) -> Candidate {
        let action = &self.program[id];
        let when = &action.sources[index].when;
        let (mut given, mut binds, mut conjuncts) = (Vec::new(), when.binds.clone(), Vec::new());
        for ((parameter, phrase), slot) in action.parameters.iter().zip(self.program.phrases_for(sentence, id)).zip(0..)
        {
            let mut add = |kind| conjuncts.push(Conjunct { kind, span: sentence.span });
            let class = match phrase.map(|phrase| (phrase, &sentence.phrases[phrase].head)) {
                Some((phrase, Head::Value(_))) => {
                    given.push((slot, phrase));
                    None
                }
                Some((_, Head::Class(class))) => Some(*class),
                _ if parameter.ty.class().is_some() => parameter.ty.class(),
                _ => continue,
            };
            if let Some(class) = class {
                binds.push(slot);
                add(ConjunctKind::Match { class, object: slot, fields: Vec::new() });
            }
            // The terminal may take less than the sentence's action does.
            match &parameter.ty {
                Type::Optional(_) if class.is_none() => {}
                ty => add(ConjunctKind::Narrow { slot, class: ty.unwrapped().class() }),
            }
        }
        let slots: Vec<Slot> = given.iter().map(|(slot, _)| *slot).collect();
        let assumptions = Assumptions { given: &slots, distinct: true, ..Assumptions::default() };
        let bindings = self.plan(conjuncts.iter().chain(&when.conjuncts), &binds, &assumptions);
        Candidate { lane: self.layout.first_source[id.index()] + index as u32, given, bindings }
    }
}

impl RequestSite {
    /// Ranks the bindings that hold and fit, but for those that are `excluded`.
    #[allow(clippy::too_many_arguments)]
    pub fn rank(
        &self,
        m: &mut Machine,
        k: &Knowledge,
        goal: &Goal,
        weight: f64,
        earlier: &HashMap<Identity, Timing>,
        mut ranking: Ranking,
        excluded: impl Fn(&Source, &[Value]) -> bool,
    ) -> Fallible<Ranking> {
        for candidate in &self.candidates {
            if !m.has_lane(candidate.lane) {
                continue;
            }
            let source = &k.sources[candidate.lane as usize];
            let mut consider = |m: &mut Machine| -> Fallible<bool> {
                let matched = goal.rate(m, k, source.action)?;
                if !matched.fits || excluded(source, m.frame(source.slots)) {
                    return Ok(false);
                }
                let Some(timing) = ranking.timing(m, source, earlier)? else { return Ok(false) };
                let waits = timing.ripe > m.now || !source.needs_are_met(m)?;
                let appraisal = appraise(m, k, source, m.now - timing.since, None)?;
                let alternative = Alternative {
                    lane: source.lane,
                    frame: m.frame(source.binding_slots).into(),
                    rating: appraisal.rating,
                    matched: thousandths(weight * matched.degree),
                    waits,
                    favoured: appraisal.favoured,
                    since: timing.since,
                    ripe: timing.ripe,
                    order: candidate.bindings.order(m).into_iter().map(|mark| k.preferred(mark)).collect(),
                };
                ranking.all.iter_mut().for_each(|all| all.push(alternative.clone()));
                if ranking.best.as_ref().is_none_or(|best| alternative.beats(best)) {
                    ranking.best = Some(alternative);
                }
                Ok(false)
            };
            m.in_frame(&[], source.slots, |m| {
                candidate
                    .given
                    .iter()
                    .for_each(|(slot, phrase)| m.set_slot(*slot, goal.phrases[*phrase].value.unwrap_or(Value::NONE)));
                candidate.bindings.search(m, &mut |m| consider(m).or_else(|error| m.excuse(error).map(|_| false)))
            })?;
        }
        Ok(ranking)
    }
}

impl Ranking {
    /// The timing of the binding in the current frame, or `None` if it has expired.
    fn timing(
        &mut self,
        m: &mut Machine,
        source: &Source,
        earlier: &HashMap<Identity, Timing>,
    ) -> Fallible<Option<Timing>> {
        let now = m.now;
        if !source.timed {
            return Ok(Some(Timing { since: now, ripe: now, expiry: None }));
        }
        let identity = identity(source, m.frame(source.slots));
        let mut due = |duration: &Option<Operand>| {
            duration.as_ref().map(|duration| duration.get(m).map(|time| deadline(now, time.as_int()))).transpose()
        };
        let timing = match earlier.get(&identity) {
            Some(timing) => *timing,
            None => Timing { since: now, ripe: due(&source.after)?.unwrap_or(now), expiry: due(&source.expires)? },
        };
        self.timings.insert(identity, timing);
        if timing.expiry.is_some_and(|expiry| expiry <= now) {
            return Ok(None);
        }
        self.next_change =
            [Some(timing.ripe), timing.expiry, self.next_change].into_iter().flatten().filter(|&time| time > now).min();
        Ok(Some(timing))
    }
}

impl Machine {
    /// The names of the actions that have an alternative, waiting or not, in the order declared.
    pub fn alternatives(&mut self, site: &RequestSite) -> Fallible<Value> {
        let (k, goal) = (self.knowledge.clone(), site.sentence.goal(self)?);
        let ranking = Ranking { all: Some(Vec::new()), ..Ranking::default() };
        let all = site.rank(self, &k, &goal, 1.0, &HashMap::default(), ranking, |_, _| false)?.all;
        let actions: BTreeSet<_> = all.iter().flatten().map(|own| k.sources[own.lane as usize].action).collect();
        let names: Vec<Value> = actions.into_iter().map(|action| self.heap.new_text(&k.program[action].name)).collect();
        self.new_list(&names, site.sentence.span)
    }

    /// The `start` statement.
    pub fn start(&mut self, site: &RequestSite) -> Fallible<()> {
        let (k, span) = (self.knowledge.clone(), site.sentence.span);
        self.adoptions += 1;
        if self.adoptions > self.limits.rounds {
            return fault(
                span,
                format!("more than {} plans were started without a pause (`--max-rounds`)", self.limits.rounds),
            );
        }
        let goal = site.sentence.goal(self)?;
        let Some(best) = site.rank(self, &k, &goal, 1.0, &HashMap::default(), Ranking::default(), |_, _| false)?.best
        else {
            return fault(span, format!("no plan can start `{}` now: none both holds and fits", goal.show(self)));
        };
        let source = &k.sources[best.lane as usize];
        let adoption =
            self.in_frame(&best.frame, source.slots, |m| m.adopt(&k, source, Value::NONE, 0, Origin::Other))?;
        self.transaction.deeds.push(Deed::Start(Box::new(adoption)));
        Ok(())
    }
}
