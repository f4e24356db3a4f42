//! The control plan's part in a reload.

use super::alternatives::Identity;
use super::call::Party;
use super::request::Phase;
use super::{ControlPlan, Origin, Outcome, State};
use crate::agent::Agent;
use crate::error::Fallible;
use crate::executor::Machine;
use crate::knowledge::{Knowledge, StepKind};
use crate::reload::{Mapping, Mover};
use crate::scheduler::Goal;
use std::sync::Arc;

impl Agent {
    /// Stops the plans that have changed. Gives notes on that, and the names of those that a top-level `start` adopted.
    pub(crate) fn stop_changed_plans(
        &mut self,
        k: &Knowledge,
        mapping: &Mapping,
    ) -> Fallible<(Vec<String>, Vec<String>)> {
        let (mut notes, mut restarts) = (Vec::new(), Vec::new());
        loop {
            let running = self.plans.nodes.iter().filter_map(|(key, node)| Some((key, node, node.running.as_ref()?)));
            let changed = running.filter(|(_, node, running)| mapping.step(running.adoption.lane, node.step).is_none());
            let Some((key, node, running)) = changed.min_by_key(|(.., running)| (running.root, running.depth)) else {
                // Each agent that a step waits for needs an object, to be moved with the others.
                for (_, node) in &self.plans.nodes {
                    if let State::Awaiting(awaiting) = &node.state
                        && let Party::Agent(card, _) = &awaiting.party
                    {
                        self.m.meet(card)?;
                    }
                }
                return Ok((notes, restarts));
            };
            notes.push(format!("the plan `{}` has changed, so it was stopped", self.show_plan(k, key)));
            if running.adoption.origin == Origin::Program {
                restarts.push(k.program[k.sources[running.adoption.lane as usize].action].name.to_string());
            }
            let parent = node.parent;
            if let Origin::Row(row) = running.adoption.origin {
                self.agenda.renew(row);
            }
            self.dismantle(k, key, Outcome::Stopped)?;
            if let Some(step) = parent {
                self.plans.request_mut(step).phase = Phase::Offering;
                self.wake_step(step);
            }
        }
    }

    /// `order` is that of the old agent's focuses.
    pub(crate) fn publish_all_focuses(&mut self, order: impl Iterator<Item = super::NodeKey>) {
        order.for_each(|focus| self.reweigh(focus));
        for root in self.plans.roots.values().copied().collect::<Vec<_>>() {
            self.reweigh(root);
        }
    }
}

impl ControlPlan {
    /// Refers to the other agents as the new program knows them, once `m` has their objects.
    pub fn readdress(&mut self, m: &Machine, mapping: &Mapping) -> Result<(), String> {
        self.served = self.served.iter().map(|(&(id, number), key)| ((mapping.agent(id), number), *key)).collect();
        for node in self.nodes.values_mut() {
            if let Some(Origin::Client(client, _)) = node.running.as_mut().map(|running| &mut running.adoption.origin) {
                *client = mapping.agent(*client);
            }
            match &mut node.state {
                State::Expecting(sender) => *sender = mapping.agent(*sender),
                State::Awaiting(awaiting) => {
                    if let Party::Agent(card, _) = &mut awaiting.party {
                        let known = m.acquaintance(mapping.agent(card.id));
                        *card = m
                            .card(
                                known
                                    .ok_or_else(|| format!("a plan waits for `{}`, whose class is gone", card.name))?,
                            )
                            .clone();
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// The same trees under the same keys, for the new program.
    pub fn moved(&self, k: &Knowledge, mover: &mut Mover) -> ControlPlan {
        let mut plans = ControlPlan {
            decisions: Default::default(),
            offers: Default::default(),
            stale_requests: Vec::new(),
            pursuit: None,
            ..self.clone()
        };
        let mapping = mover.mapping;
        for (key, node) in &mut plans.nodes {
            let lane = self.running(node.plan).adoption.lane;
            let moved = |step| mapping.step(lane, step).expect("changed plans are stopped");

            node.variables = mover.values(&node.variables).into();
            node.taken.iter_mut().for_each(|taken| taken.renumber(moved));
            node.step = moved(node.step);
            if let Some(running) = &mut node.running {
                let adoption = &mut running.adoption;
                adoption.lane = mapping.lane(lane).expect("changed plans are stopped");
                let mut frame = mover.values(&adoption.frame);
                frame.resize(k.sources[adoption.lane as usize].slots as usize, crate::value::Value::NONE);
                (adoption.frame, adoption.decision) = (frame.into(), mover.value(adoption.decision.into()).as_object());
                plans.decisions.insert(adoption.decision, key);
            }
            let sentence = match &k.steps[node.step.0 as usize].kind {
                StepKind::Focus { sentence, .. } => Some(sentence),
                StepKind::Do { site, .. } => Some(&site.sentence),
                _ => None,
            };
            let move_goal = |goal: &mut Arc<Goal>, mover: &mut Mover| {
                let values = mover.values(&goal.values().collect::<Vec<_>>());
                sentence
                    .into_iter()
                    .zip([values])
                    .for_each(|(sentence, values)| *goal = Arc::new(sentence.with_values(values)));
            };
            match &mut node.state {
                State::Intended(goal) => move_goal(goal, mover),
                State::For { matches, .. } => matches.values = mover.values(&matches.values),
                State::Parallel(branches) => branches.taken.renumber(moved),
                State::Awaiting(awaiting) => {
                    if let Some(Outcome::Returned(Some(result))) = &mut awaiting.outcome {
                        *result = mover.value(*result)
                    }
                }
                State::Focus(focusing) => {
                    move_goal(&mut focusing.goal, mover);
                    (focusing.decision, focusing.witness) = (mover.value(focusing.decision.into()).as_object(), None);
                    plans.decisions.insert(focusing.decision, key);
                }
                State::Do(request) => {
                    move_goal(&mut request.goal, mover);
                    (request.first, request.offer, request.stale) = (None, None, false);
                    let identity = |(lane, values): &Identity, mover: &mut Mover| {
                        Some((mapping.lane(*lane)?, mover.values(values)))
                    };
                    request.timings = request
                        .timings
                        .iter()
                        .filter_map(|(old, timing)| Some((identity(old, mover)?, *timing)))
                        .collect();
                    let failed = request.failed.iter().filter_map(|(old, (frame, held))| {
                        Some((identity(old, mover)?, (mover.values(frame).into(), *held)))
                    });
                    request.failed = failed.collect();
                    match &mut request.phase {
                        Phase::Running(chosen, result) => match mapping.lane(chosen.lane) {
                            Some(lane) => {
                                (chosen.lane, chosen.frame, *result) =
                                    (lane, mover.values(&chosen.frame).into(), result.map(|value| mover.value(value)))
                            }
                            None => mover.refuse(format!(
                                "`{}` has changed, but a plan is waiting for its `takes`; step until that is over",
                                mover.old.knowledge.program[mover.old.knowledge.sources[chosen.lane as usize].action]
                                    .name
                            )),
                        },
                        Phase::Over(result) => *result = result.map(|value| mover.value(value)),
                        Phase::Offering => {}
                    }
                }
                _ => {}
            }
        }
        plans
    }
}
