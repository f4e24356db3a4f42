//! Decisions: running plans and focuses, as objects on the blackboard that any action can match, weigh or stop.

use super::{Focusing, NodeKey, Outcome, Running, State};
use crate::agenda::RowKey;
use crate::agent::Agent;
use crate::error::{Fallible, Interruption, fault};
use crate::executor::{Machine, Operand};
use crate::knowledge::{Body, Knowledge, Source, StepKind};
use crate::scheduler::{Focus, Goal, Possible, Sentence};
use crate::trace::Event;
use crate::value::{Object, Value};
use opportune_lang::ir::{ActionId, ClassId, Micros};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use std::sync::Arc;

/// The offsets of `name`, `parent`, `weight` and `since`, which are laid out before all other fields.
const DECISION_FIELDS: [u32; 4] = [0, 1, WEIGHT, 3];
const WEIGHT: u32 = 2;

/// A plan that has been adopted.
#[derive(Clone, Serialize, Deserialize)]
pub struct Adoption {
    pub lane: u32,
    pub frame: Box<[Value]>,
    pub decision: Object,
    /// How long it had been possible.
    pub waited: Micros,
    pub origin: Origin,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Origin {
    /// It has `when` alone, and this is its binding.
    Row(RowKey),
    Request(NodeKey),
    /// Another agent's `do ... by`, with its number.
    Client(crate::society::AgentId, u64),
    /// A `start` at the top level of a file, or of an agent.
    Program,
    /// A trigger, or a `start` statement.
    Other,
}

impl Machine {
    pub fn decision_name(&self, decision: Object) -> &str {
        self.heap.text(self.board.store.get(decision, DECISION_FIELDS[0]))
    }

    /// An object for the action in the current frame. It is not on the blackboard yet.
    pub fn new_decision(&mut self, k: &Knowledge, id: ActionId, parent: Value, weight: Value) -> Fallible<Object> {
        let action = &k.program[id];
        let mut offsets = SmallVec::<[u32; 8]>::from_slice(&DECISION_FIELDS);
        offsets.extend(action.parameters.iter().map(|parameter| k.program[parameter.field].offset));
        let mut values = SmallVec::<[Value; 8]>::from_slice(&[
            self.heap.new_text(&action.name),
            parent,
            weight,
            Value::time(self.now),
        ]);
        values.extend_from_slice(self.frame(action.parameters.len() as u32));
        self.create(action.class, &offsets, &values, action.span)
    }

    /// Adds the decision of the plan in the current frame.
    pub fn adopt(
        &mut self,
        k: &Knowledge,
        source: &Source,
        parent: Value,
        waited: Micros,
        origin: Origin,
    ) -> Fallible<Adoption> {
        let weight = match &source.body {
            Body::Plan { weight: Some(weight), .. } => weight.get(self)?,
            _ => Value::number(1.0),
        };
        let decision = self.new_decision(k, source.action, parent, weight)?;
        self.insert(decision);
        Ok(Adoption { lane: source.lane, frame: self.frame(source.slots).into(), decision, waited, origin })
    }
}

impl Agent {
    /// Adopts the plan in the current frame, for the `do` step or the row in `origin`, and commits that.
    pub(crate) fn execute_plan(
        &mut self,
        k: &Knowledge,
        source: &Source,
        waited: Micros,
        origin: Origin,
        counted: Vec<NodeKey>,
    ) -> Fallible<()> {
        let above = if let Origin::Request(step) = origin {
            Some(self.plans.running(self.plans.nodes[step].plan))
        } else {
            None
        };
        if above.is_some_and(|above| above.depth >= self.m.limits.depth) {
            return fault(
                k.program[source.action].span,
                format!("plans nest more than {} deep here (`--max-depth`)", self.m.limits.depth),
            );
        }
        let parent = above.map_or(Value::NONE, |above| above.adoption.decision.into());
        let adoption = match self.m.adopt(k, source, parent, waited, origin) {
            Ok(adoption) => adoption,
            Err(error) => {
                let reason = self.excuse(error)?;
                self.count_over(&counted);
                return match origin {
                    Origin::Request(step) => self.fail_alternative(k, step, reason),
                    Origin::Row(row) => self.agenda.release(&mut self.m, k, row),
                    _ => Ok(()),
                };
            }
        };
        let key = self.install(k, adoption);
        self.plans.running_mut(key).counted = counted;
        self.commit_as(k, true)
    }

    /// Gives an adopted plan its place in the control plan.
    pub(crate) fn install(&mut self, k: &Knowledge, adoption: Adoption) -> NodeKey {
        let Body::Plan { root: step, .. } = k.sources[adoption.lane as usize].body else {
            unreachable!("only plans are adopted")
        };
        let parent = if let Origin::Request(step) = adoption.origin { Some(step) } else { None };
        let key = self.plans.new_node(step, parent, self.m.board.store.serial(adoption.decision));
        let (root, depth) = match parent {
            Some(parent) => {
                self.plans.nodes[parent].child = Some(key);
                // Under `reconsider`, its rivals must now be watched.
                self.wake_step(parent);
                let above = self.plans.running(self.plans.nodes[parent].plan);
                (above.root, above.depth + 1)
            }
            None => {
                self.plans.adopted += 1;
                self.plans.roots.insert(self.plans.adopted, key);
                self.plans.dirty_roots.insert(self.plans.adopted);
                (self.plans.adopted, 1)
            }
        };
        let decision = adoption.decision;
        self.plans.decisions.insert(decision, key);
        // The effect that started it may have weighed or stopped it already.
        let stopped = !self.m.board.is_live(adoption.decision);
        let node = &mut self.plans.nodes[key];
        (node.plan, node.weight) = (key, self.m.board.store.get(adoption.decision, WEIGHT).as_number());
        node.running = Some(Box::new(Running { adoption, root, depth, stopped, base: 0, counted: Vec::new() }));
        self.trace(|agent| Event::Adopted {
            decision: agent.m.board.store.serial(decision),
            parent: agent.parent_of(decision),
            plan: agent.show_plan(k, key),
        });
        key
    }

    /// Ends a plan whose steps have ended, and gives the outcome that its `do` sees.
    pub(super) fn end_plan(&mut self, k: &Knowledge, key: NodeKey, outcome: Outcome) -> Fallible<Outcome> {
        let running = self.plans.running(key).clone();
        let outcome = if running.stopped { Outcome::Stopped } else { outcome };
        let source = &k.sources[running.adoption.lane as usize];
        self.trace(|agent| Event::Ended {
            decision: agent.m.board.store.serial(running.adoption.decision),
            plan: agent.show_plan(k, key),
            outcome: match &outcome {
                Outcome::Succeeded | Outcome::Returned(_) => "succeeded".into(),
                Outcome::Failed(reason) => format!("failed: {reason}"),
                Outcome::Stopped => "stopped".into(),
            },
        });
        let failure = if let Outcome::Failed(reason) = &outcome { Some(reason.as_str()) } else { None };
        self.inquire_after_plan(k, source, &running.adoption.frame, failure, matches!(outcome, Outcome::Stopped));
        self.retract(k, running.adoption.decision)?;
        if let Body::Plan { finally: Some(finally), .. } = &source.body {
            match self.transact(k, |m| m.in_frame(&running.adoption.frame, 0, finally)).map_err(|error| *error) {
                Ok(_) => {}
                Err(Interruption::Failure(_, reason)) => self.count_failure(source.action, reason),
                Err(error) => _ = self.excuse(Box::new(error).during(|| self.plan_context(k, Some(key))))?,
            }
        }
        self.count_over(&running.counted);
        if let Origin::Row(row) = running.adoption.origin {
            self.agenda.release(&mut self.m, k, row)?;
        }
        if self.plans.nodes[key].parent.is_none() {
            self.plans.roots.remove(&running.root);
            self.plans.dirty_roots.remove(&running.root);
            if let Origin::Client(client, number) = running.adoption.origin {
                self.reply(k, key, (client, number), &outcome)?;
            } else if let Outcome::Failed(reason) = &outcome {
                self.fail_root(k, key, reason)?;
            }
        }
        Ok(outcome)
    }

    fn fail_root(&mut self, k: &Knowledge, key: NodeKey, reason: &str) -> Fallible<()> {
        let adoption = &self.plans.running(key).adoption;
        let id = k.sources[adoption.lane as usize].action;
        if adoption.origin == Origin::Program {
            let whose = self.name.as_ref().map(|name| format!(", in the agent `{name}`")).unwrap_or_default();
            self.statistics.failed_starts.push((self.show_plan(k, key), format!("{reason}{whose}")));
        } else {
            self.count_failure(id, reason.into());
        }
        let fields = [self.m.heap.new_text(&k.program[id].name), self.m.heap.new_text(reason)];
        self.transact(k, |m| m.emit(ClassId::PLAN_FAILED, &[0, 1], &fields, None, k.program[id].span))
    }

    fn parent_of(&self, decision: Object) -> Option<u64> {
        self.m.board.store.get(decision, DECISION_FIELDS[1]).object().map(|parent| self.m.board.store.serial(parent))
    }

    /// Removes the decision of something that ends by itself.
    fn retract(&mut self, k: &Knowledge, decision: Object) -> Fallible<()> {
        self.plans.decisions.remove(&decision);
        self.m.remove(decision);
        self.commit(k)
    }

    /// A commit has set the weight of a decision, or stopped it.
    pub(crate) fn decision_changed(&mut self, decision: Object) {
        let Some(&key) = self.plans.decisions.get(&decision) else { return };
        let node = &mut self.plans.nodes[key];
        node.weight = self.m.board.store.get(decision, WEIGHT).as_number();
        if !self.m.board.is_live(decision) {
            match (&mut node.running, &mut node.state) {
                (Some(running), _) => running.stopped = true,
                (_, State::Focus(focusing)) => focusing.stopped = true,
                _ => {}
            }
            self.plans.guards_woken = true;
            self.plans.mark(key);
        }
        self.reweigh(key);
    }

    /// Tells the scheduler anew of the focuses and requests at and below a node.
    pub(super) fn reweigh(&mut self, key: NodeKey) {
        let mut open = vec![key];
        while let Some(key) = open.pop() {
            match self.plans.nodes[key].state {
                State::Focus(_) => self.publish_focus(key, self.plans.active_weight(key)),
                State::Do(_) => self.wake_step(key),
                _ => {}
            }
            open.extend(self.plans.children(key));
        }
    }

    /// Traces the focuses that a `needs` has taken from those that rate, or given back.
    #[cold]
    pub(super) fn trace_suspensions(&mut self, before: &[Focus]) {
        let after = self.m.focuses.clone();
        for (these, others, is_resumed) in [(before, &after[..], false), (&after[..], before, true)] {
            let others: foldhash::HashSet<NodeKey> = others.iter().map(|focus| focus.node).collect();
            for Focus { node, goal, .. } in these.iter().filter(|focus| !others.contains(&focus.node)) {
                if let State::Focus(focusing) = &self.plans.nodes[*node].state {
                    let (decision, focus) = (self.m.board.store.serial(focusing.decision), goal.show(&self.m));
                    self.output(if is_resumed {
                        Event::Resumed { decision, focus }
                    } else {
                        Event::Suspended { decision, focus }
                    });
                }
            }
        }
    }

    /// With no weight, the focus does not rate.
    fn publish_focus(&mut self, key: NodeKey, weight: Option<f64>) {
        let node = &self.plans.nodes[key];
        let (State::Focus(focusing), StepKind::Focus { only, .. }) =
            (&node.state, &self.m.knowledge.steps[node.step.0 as usize].kind)
        else {
            return;
        };
        let (goal, root) = (focusing.goal.clone(), self.plans.running(node.plan).root);
        let focus = weight.map(|weight| Focus {
            node: key,
            goal,
            weight,
            only: *only,
            counts: focusing.remaining.is_some(),
            root,
            enablers: None,
        });
        let focuses = Arc::make_mut(&mut self.m.focuses);
        let at = focuses.iter().rposition(|known| known.node == key);
        focuses.splice(at.map_or(focuses.len()..focuses.len(), |at| at..at + 1), focus);
        self.m.focus_epoch += 1;
        self.plans.reconsider_all();
    }

    pub(super) fn begin_focus(
        &mut self,
        k: &Knowledge,
        key: NodeKey,
        sentence: &Sentence,
        times: Option<&Operand>,
    ) -> Fallible<()> {
        let goal = self.intend(k, key, sentence)?;
        let remaining = times.map(|times| times.get(&mut self.m)).transpose()?.map(Value::as_int);
        let node = &self.plans.nodes[key];
        let (parent, weight) = (self.plans.running(node.plan).adoption.decision, node.weight);
        let fields = [
            self.m.heap.new_text(&k.program[goal.action].name),
            parent.into(),
            Value::number(weight),
            Value::time(self.m.now),
        ];
        let decision = self.m.create(ClassId::DECISION, &DECISION_FIELDS, &fields, goal.span)?;
        self.m.insert(decision);
        self.trace(|agent| Event::Focused {
            decision: agent.m.board.store.serial(decision),
            parent: agent.parent_of(decision),
            focus: goal.show(&agent.m),
            weight,
        });
        self.plans.nodes[key].state =
            State::Focus(Box::new(Focusing { goal, decision, stopped: false, remaining, witness: None }));
        self.plans.decisions.insert(decision, key);

        self.reweigh(key);
        self.commit(k)
    }

    /// The guard `until done`: nothing on the agenda fits the focus.
    pub(super) fn focus_is_done(&mut self, k: &Knowledge, key: NodeKey, sentence: &Sentence) -> Fallible<bool> {
        let (goal, witness) = match &self.plans.nodes[key].state {
            State::Focus(focusing) => (focusing.goal.clone(), focusing.witness),
            _ => (self.intend(k, key, sentence)?, None),
        };
        self.plans.until_done.insert(key);
        if let Some(witness @ Possible::Row(row)) = witness
            && self.agenda.is_possible(&mut self.m, k, row)?
            && self.fits(k, witness, &goal)?
        {
            return Ok(false);
        }
        let witness = self.find_possible(k, &goal, |_, _| Ok(true))?;
        if let State::Focus(focusing) = &mut self.plans.nodes[key].state {
            focusing.witness = witness;
        }
        Ok(witness.is_none())
    }

    /// The sentence of a focus that has not started, evaluated once.
    fn intend(&mut self, k: &Knowledge, key: NodeKey, sentence: &Sentence) -> Fallible<Arc<Goal>> {
        if let State::Intended(goal) = &self.plans.nodes[key].state {
            return Ok(goal.clone());
        }
        let goal = Arc::new(self.transact(k, |m| sentence.goal(m))?);
        self.plans.nodes[key].state = State::Intended(goal.clone());
        Ok(goal)
    }

    pub(super) fn end_focus(&mut self, k: &Knowledge, key: NodeKey) -> Fallible<()> {
        self.publish_focus(key, None);
        self.plans.until_done.remove(&key);
        let State::Focus(focusing) = self.plans.nodes[key].state.clone() else { return Ok(()) };
        self.trace(|agent| Event::Unfocused {
            decision: agent.m.board.store.serial(focusing.decision),
            focus: focusing.goal.show(&agent.m),
        });
        self.retract(k, focusing.decision)
    }

    /// The focuses with `times` that the action in the current frame fits.
    #[inline]
    pub(crate) fn counting_focuses(&mut self, k: &Knowledge, action: ActionId) -> Fallible<Vec<NodeKey>> {
        let mut counting = Vec::new();
        for index in 0..self.m.focuses.len() {
            let focus = &self.m.focuses[index];
            if let Some((node, goal)) = focus.counts.then(|| (focus.node, focus.goal.clone())) {
                counting.extend(goal.rate(&mut self.m, k, action)?.fits.then_some(node));
            }
        }
        Ok(counting)
    }

    /// An action that these focuses counted is over.
    pub(crate) fn count_over(&mut self, focuses: &[NodeKey]) {
        for &key in focuses {
            if let Some(State::Focus(focusing)) = self.plans.nodes.get_mut(key).map(|node| &mut node.state)
                && let Some(remaining) = &mut focusing.remaining
            {
                *remaining = remaining.saturating_sub(1);
                if *remaining <= 0 {
                    self.plans.mark(key);
                }
            }
        }
    }
}
