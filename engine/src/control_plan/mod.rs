//! The control plan: the running plans, as trees of their active steps.
//!
//! A step is visited only when something that it waits for has changed, so a cycle costs what moved in it.

mod alternatives;
mod call;
mod decision;
mod delegation;
mod enabling;
mod events;
mod guards;
mod reload;
mod request;
mod settle;
mod steps;
mod view;

pub use alternatives::RequestSite;
pub use call::Calls;
pub use decision::{Adoption, Origin};

use crate::dependency::{Subscription, Ticket, Watcher};
use crate::knowledge::StepId;
use crate::matcher::Matches;
use crate::scheduler::{Goal, Possible, Pursuit, Rank};
use crate::society::AgentId;
use crate::timers::TimerKey;
use crate::value::{Object, Value};
use foldhash::HashMap;
use request::Request;
use serde::{Deserialize, Serialize};
use slotmap::SlotMap;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

slotmap::new_key_type! {
    pub struct NodeKey;
}

/// An active step.
#[derive(Clone, Serialize, Deserialize)]
struct Node {
    step: StepId,
    parent: Option<NodeKey>,
    /// The root step of its plan.
    plan: NodeKey,
    /// Among the branches of its parent.
    position: usize,
    state: State,
    /// The one step below it, unless it has branches.
    child: Option<NodeKey>,
    /// It, or something below it, must be visited.
    dirty: bool,
    weight: f64,
    /// A `wait for` in it takes the events after this stamp.
    horizon: u64,
    guarding: Option<Box<guards::Guarding>>,
    /// Of what the step itself waits for.
    #[serde(skip)]
    ticket: Ticket,
    /// If it is a plan's root or a branch, and has taken events.
    taken: Option<Box<events::Taken>>,
    /// If it is a branch of a `for`: its own variables.
    variables: Box<[Value]>,
    /// If it is a plan's root.
    running: Option<Box<Running>>,
}

#[derive(Clone, Serialize, Deserialize)]
enum State {
    Unstarted,
    /// A focus with `until done` that has not started. The guard needs its sentence already.
    Intended(Arc<Goal>),
    /// An `if`, a `while`, a `wait until` or a `wait for`, which have no state of their own.
    Started,
    Sequence {
        next: usize,
        horizon: u64,
    },
    Try {
        failed: bool,
    },
    For {
        matches: Box<Matches>,
        next: usize,
    },
    Parallel(Box<Branches>),
    Wait(TimerKey),
    Focus(Box<Focusing>),
    Do(Box<Request>),
    Awaiting(Box<call::Awaiting>),
    /// A `wait for` a message from this agent.
    Expecting(AgentId),
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Branches {
    running: BTreeMap<usize, NodeKey>,
    dirty: BTreeSet<usize>,
    last_failure: Option<String>,
    /// What the branches that have ended took.
    taken: events::Taken,
}

#[derive(Clone, Serialize, Deserialize)]
struct Focusing {
    goal: Arc<Goal>,
    decision: Object,
    stopped: bool,
    /// How many more fitting actions must be over.
    remaining: Option<i64>,
    /// For `until done`: what was last seen to fit.
    #[serde(skip)]
    witness: Option<Possible>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Running {
    adoption: Adoption,
    /// The number of its root plan; they count up in order of adoption.
    root: u64,
    depth: u32,
    stopped: bool,
    /// While it is being visited: where its frame is on the stack.
    base: usize,
    /// The focuses whose `times` it counts for once it is over.
    counted: Vec<NodeKey>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Outcome {
    Succeeded,
    /// A `return`, on its way up to the plan.
    Returned(Option<Value>),
    Failed(String),
    /// Something above it ended, or the run did.
    Stopped,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct ControlPlan {
    nodes: SlotMap<NodeKey, Node>,
    roots: BTreeMap<u64, NodeKey>,
    dirty_roots: BTreeSet<u64>,
    adopted: u64,
    decisions: HashMap<Object, NodeKey>,
    /// By number: the `do ... by` steps that have no reply yet.
    delegated: BTreeMap<u64, NodeKey>,
    /// By client and number: the plans that owe a reply.
    served: BTreeMap<(AgentId, u64), NodeKey>,
    /// A guard may have changed since the guards above the current step were tested.
    guards_woken: bool,
    /// A step has moved in this round of settling.
    moved: bool,
    /// The focuses with `until done`, which any change to the agenda can end.
    until_done: BTreeSet<NodeKey>,
    /// The `focus enablers` steps, and what has been worked out for them.
    enabling: BTreeSet<NodeKey>,
    #[serde(skip)]
    pub pursuit: Option<Box<Pursuit>>,
    /// The `do` steps, and those whose alternatives must be ranked anew.
    requests: BTreeSet<NodeKey>,
    #[serde(skip)]
    stale_requests: Vec<NodeKey>,
    /// The `do` steps with `reconsider`, which a change of focus can make move.
    reconsidering: BTreeSet<NodeKey>,
    /// The focus epoch that the requests were ranked for.
    #[serde(skip)]
    epoch: u64,
    /// The first alternatives that can run: the others, then the `immediate` ones.
    #[serde(skip)]
    offers: [BTreeSet<(Rank, NodeKey)>; 2],
}

impl ControlPlan {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.roots.is_empty()
    }

    fn running(&self, plan: NodeKey) -> &Running {
        self.nodes[plan].running.as_ref().expect("a node's plan is a plan's root")
    }

    fn running_mut(&mut self, plan: NodeKey) -> &mut Running {
        self.nodes[plan].running.as_mut().expect("a node's plan is a plan's root")
    }

    /// The node and those above it, innermost first.
    fn upwards(&self, key: NodeKey) -> impl Iterator<Item = NodeKey> {
        std::iter::successors(Some(key), |key| self.nodes[*key].parent)
    }

    /// The plans that the node is in, innermost first.
    fn plans_above(&self, key: NodeKey) -> impl Iterator<Item = NodeKey> {
        let enclosing = |plan: &NodeKey| self.nodes[*plan].parent.map(|parent| self.nodes[parent].plan);
        std::iter::successors(Some(self.nodes[key].plan), enclosing)
    }

    /// In written order.
    fn children(&self, key: NodeKey) -> Vec<NodeKey> {
        match &self.nodes[key].state {
            State::Parallel(branches) => branches.running.values().copied().collect(),
            _ => self.nodes[key].child.into_iter().collect(),
        }
    }

    fn new_node(&mut self, step: StepId, parent: Option<NodeKey>, horizon: u64) -> NodeKey {
        let plan = parent.map(|parent| self.nodes[parent].plan);
        self.nodes.insert_with_key(|key| Node {
            step,
            parent,
            plan: plan.unwrap_or(key),
            position: 0,
            state: State::Unstarted,
            child: None,
            dirty: true,
            weight: 1.0,
            horizon,
            guarding: None,
            ticket: Ticket::default(),
            taken: None,
            variables: Box::default(),
            running: None,
        })
    }

    /// Has the node visited in the next round of settling that reaches it.
    pub fn mark(&mut self, mut key: NodeKey) {
        while !std::mem::replace(&mut self.nodes[key].dirty, true) {
            let position = self.nodes[key].position;
            let Some(parent) = self.nodes[key].parent else {
                self.dirty_roots.insert(self.running(key).root);
                return;
            };
            if let State::Parallel(branches) = &mut self.nodes[parent].state {
                branches.dirty.insert(position);
            }
            key = parent;
        }
    }

    pub fn ticket(&self, watcher: Watcher) -> Option<Ticket> {
        match watcher {
            Watcher::Guards(key) => Some(self.nodes.get(key)?.guarding.as_ref()?.ticket),
            Watcher::Step(key) => Some(self.nodes.get(key)?.ticket),
            Watcher::Failures(key) => Some(self.request(key)?.failure_ticket),
            _ => None,
        }
    }

    pub fn subscribers(&self) -> impl Iterator<Item = Subscription> {
        let watchers =
            self.nodes.keys().flat_map(|key| [Watcher::Guards(key), Watcher::Step(key), Watcher::Failures(key)]);
        watchers.filter_map(|watcher| Some((watcher, self.ticket(watcher)?)))
    }

    /// Every value that the plans hold.
    pub fn values(&self, out: &mut Vec<Value>) {
        for node in self.nodes.values() {
            out.extend(&node.variables);
            if let Some(running) = &node.running {
                out.extend(running.adoption.frame.iter().copied().chain([running.adoption.decision.into()]));
            }
            match &node.state {
                State::For { matches, .. } => out.extend(&matches.values),
                State::Focus(focusing) => out.extend(focusing.goal.values().chain([focusing.decision.into()])),
                State::Intended(goal) => out.extend(goal.values()),
                State::Do(request) => request.values(out),
                State::Awaiting(awaiting) => {
                    if let Some(Outcome::Returned(result)) = &awaiting.outcome {
                        out.extend(result)
                    }
                }
                _ => {}
            }
        }
    }
}
