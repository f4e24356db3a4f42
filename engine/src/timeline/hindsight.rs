//! Answers about the viewed agent that take a replay: its last choice, and what became of an action.

use super::Timeline;
use crate::agent::Agent;
use crate::error::Error;
use crate::explain::{Inquiry, Reason, WhyNot};
use crate::knowledge::Trigger;
use crate::scheduler::Goal;
use crate::session::Session;
use crate::trace::{Entry, Event};
use opportune_lang::ir;

/// How many turns `why not` looks back over.
const WINDOW: u64 = 2_000;

impl<T: Clone> Timeline<T> {
    /// The viewed agent's last choice with its causes, and what followed in that cycle.
    pub fn last_cycle(&mut self) -> Vec<Entry> {
        let chosen = self.session.glance(self.session.view, |agent| agent.chronicle.as_ref()?.chosen);
        let Some(cycle) = chosen.flatten() else { return Vec::new() };
        let (_, session) = self.replay(
            |_, session| session.agent.statistics.cycles < cycle,
            self.position,
            |_, session| {
                session.agent.tracing = session.agent.statistics.cycles + 1 >= cycle;
                session.agent.statistics.cycles >= cycle
            },
        );
        session.entries.into_iter().skip_while(|entry| !matches!(entry.event, Event::Executed(_))).collect()
    }

    /// Why nothing that fits the sentence runs in the viewed agent: one answer, or one for each action that never got that far.
    pub fn why_not(&mut self, sentence: &ir::Sentence) -> Result<Vec<WhyNot>, Error> {
        let view = self.session.view;
        let goal = |agent: &mut Agent| agent.attempt(|agent, k| k.compiler().sentence(sentence).goal(&mut agent.m));
        let asked = self.session.inspect(view, |agent| {
            let goal = goal(agent)?;
            Ok((
                Inquiry::new(&agent.m, &goal),
                last_heard(agent, &goal),
                agent.attempt(|agent, k| agent.why_not_now(k, &goal))?,
            ))
        });
        let Some((inquiry, heard, answer)) = asked.transpose()? else { return Ok(Vec::new()) };
        let fate = match answer {
            Some(WhyNot { action, reason: Reason::Spent { time, expired, once, .. } }) => {
                let fate = self.fate(inquiry, heard).0.filter(|fate| fate.action == action);
                let failure = match fate.map(|fate| fate.reason) {
                    Some(Reason::Ran { failure, .. } | Reason::Ended { failure, .. }) => failure,
                    _ => None,
                };
                WhyNot { action, reason: Reason::Spent { time, expired, once, failure } }
            }
            Some(WhyNot { action, reason: Reason::Next }) => {
                let own = view.or(self.session.agent.id());
                let first = self.session.agent.next_agent().filter(|next| Some(next.id) != own);
                WhyNot {
                    action,
                    reason: first.map_or(Reason::Next, |first| Reason::Turn { agent: first.name.to_string() }),
                }
            }
            Some(answer) => answer,
            None => match self.fate(inquiry, heard) {
                (Some(fate), _) => fate,
                (None, since) => {
                    let lacks = self.session.inspect(view, |agent| {
                        let goal = goal(agent)?;
                        agent.attempt(|agent, k| agent.why_not_possible(k, &goal, since))
                    });
                    return lacks.unwrap_or(Ok(Vec::new()));
                }
            },
        };
        Ok(vec![fate])
    }

    /// What last became of an action that fits, up to the turn `heard`; and the cycle since which that was looked for.
    fn fate(&mut self, inquiry: Box<Inquiry>, heard: Option<u64>) -> (Option<WhyNot>, u64) {
        let (view, mut since) = (inquiry.agent, self.start().cycle);
        let findings = |session: &mut Session| session.agent.ask(view, |agent| agent.inquiry.take()).flatten();
        if let Some(last) = heard {
            let (first, mut unopened) = (last.saturating_sub(WINDOW), Some(inquiry.clone()));
            let (_, mut past) = self.replay(
                |_, session| session.agent.statistics.turns < first,
                self.position,
                |_, Session { agent, .. }| {
                    let turns = agent.statistics.turns;
                    if let Some(inquiry) = unopened.take_if(|_| turns >= first) {
                        since = agent.statistics.cycles;
                        open(agent, inquiry);
                    }
                    let is_over =
                        |inquiry: &Inquiry| !inquiry.is_thorough() || (turns > last && !inquiry.has_witness());
                    agent.ask(view, |agent| agent.inquiry.as_deref().is_some_and(is_over)) == Some(true)
                },
            );
            match findings(&mut past) {
                Some(inquiry) if !inquiry.is_thorough() => since = self.session.agent.statistics.cycles,
                Some(inquiry) if inquiry.fate.is_some() => return (inquiry.fate, since),
                _ => {}
            }
        }
        if since > self.start().cycle {
            return (None, since);
        }
        // A plan can begin and end before the first turn.
        let mut start = self.unsettled.clone();
        open(&mut start.agent, inquiry);
        self.tape.seek(start.taken());
        start.settle(&mut self.tape).ok();
        self.tape.seek(self.session.taken());
        (findings(&mut start).and_then(|inquiry| inquiry.fate), since)
    }
}

/// The turn up to which the past is searched: for triggered actions their last trigger, and for others now.
fn last_heard(agent: &Agent, goal: &Goal) -> Option<u64> {
    let heard = |lane: u32| match agent.knowledge().sources[lane as usize].trigger {
        Trigger::Pattern { .. } | Trigger::Every(..) => agent.chronicle.as_ref()?.heard.get(&lane).copied(),
        _ => Some(agent.statistics.turns),
    };
    agent.m.own_lanes(goal.action).into_iter().filter_map(heard).max()
}

/// Hands the inquiry to its agent, or leaves it with the main one until that begins.
fn open(main: &mut Agent, inquiry: Box<Inquiry>) {
    let (view, k) = (inquiry.agent.filter(|id| main.card_of(*id).is_some()), main.knowledge().clone());
    main.ask(view, |agent| {
        agent.inquiry = Some(inquiry);
        agent.inquire_after_commit(&k);
    });
}
