//! Section 8: running plans as a tree of steps, and the decisions that stand for them.

use super::actions::{Binding, Key};
use super::board::{Env, Fields, Object, ObjectId, Value};
use super::choice::{Candidate, Origin};
use super::conditions::Match;
use super::focus::Focus;
use super::replies::Horizon;
use super::requests::Request;
use super::{Machine, Open, Outcome};
use crate::model::*;

pub type NodeId = usize;

#[derive(Clone, Copy, PartialEq)]
pub enum End {
    Succeeded,
    Failed(Name),
    /// A `return` on its way up to its plan.
    Returned,
    /// Only a plan ends so.
    Stopped,
}

#[derive(Clone, Copy)]
pub enum Code<'p> {
    Plan(&'p Plan),
    Step(&'p Step),
    Block(&'p [Step]),
}

impl<'p> Code<'p> {
    pub fn guards(self) -> Option<&'p Guards> {
        match self {
            Code::Plan(Plan { guards, .. }) | Code::Step(Step { guards, .. }) => Some(guards),
            Code::Block(_) => None,
        }
    }
}

/// How far a node has got.
pub enum Work<'p> {
    Unstarted,
    Plan(Adoption),
    Focus(Focus),
    Request(Request),
    Wait(f64),
    /// The index of the next step to begin.
    Sequence(usize),
    Parallel(Branches<'p>),
    /// The matches of a `for` still to come.
    Walk(Vec<Match<'p>>),
    /// Whether a `try` has come to its second block.
    Recovering(bool),
    Started,
}

pub struct Adoption {
    pub binding: Binding,
    pub waited: f64,
    /// Whether it came from a `when` alone.
    standing: bool,
}

#[derive(Default)]
pub struct Branches<'p> {
    pub all: Vec<Branch<'p>>,
    /// The last round that visited them, and the branch that it has reached.
    pub cursor: (usize, usize),
    pub last_failure: Option<Name>,
}

pub enum Branch<'p> {
    Unstarted(Code<'p>, Env),
    Running(NodeId),
    Ended,
}

/// A plan, step or block that has begun. Nodes stay after they end, so ids never dangle.
pub struct Node<'p> {
    pub code: Code<'p>,
    pub work: Work<'p>,
    pub env: Env,
    pub parent: Option<NodeId>,
    /// Those that have not ended, in written order.
    pub children: Vec<NodeId>,
    pub weight: f64,
    pub decision: Option<ObjectId>,
    pub lasting: Option<f64>,
    pub within: Option<f64>,
    pub horizon: Horizon,
    pub suspended: bool,
    pub ended: bool,
}

impl<'p> Machine<'p> {
    pub(super) fn spawn(&mut self, code: Code<'p>, env: Env, parent: Option<NodeId>) -> Outcome<NodeId> {
        let id = self.nodes.len();
        let guards = code.guards();
        self.nodes.push(Node {
            code,
            work: Work::Unstarted,
            parent,
            children: Vec::new(),
            weight: 1.0,
            decision: None,
            lasting: self.deadline(guards.and_then(|it| it.lasting.as_ref()), &env)?,
            within: self.deadline(guards.and_then(|it| it.within.as_ref()), &env)?,
            horizon: parent.map_or(Horizon::at(self.stamp), |parent| self.nodes[parent].horizon),
            suspended: false,
            ended: false,
            env,
        });
        match parent {
            Some(parent) => self.nodes[parent].children.push(id),
            None => self.roots.push(id),
        }
        self.moved = true;
        Ok(id)
    }

    /// Leaves the new decision to be committed.
    pub(super) fn adopt(&mut self, Candidate { binding, origin, waited, .. }: &Candidate) -> Outcome<NodeId> {
        let terminal = &self.terminals[binding.key.terminal];
        let (action, classes) = (terminal.action, terminal.classes.clone());
        let Body::Plan(plan) = &action.body else { return Err(Open::INVALID) };
        let (parent, standing) = match *origin {
            Origin::Agenda { standing, .. } => (None, standing),
            Origin::Request(step) => (step, false),
        };
        let id = self.spawn(Code::Plan(plan), binding.env.clone(), parent)?;
        self.nodes[id].work = Work::Plan(Adoption { binding: binding.clone(), waited: *waited, standing });
        self.nodes[id].horizon = Horizon { sure: self.stamp + self.log.len() as u64, perhaps: self.stamp };
        self.weigh(id)?;
        self.decide(id, action.name, classes, self.params_as_fields(binding));
        Ok(id)
    }

    pub(super) fn weigh(&mut self, id: NodeId) -> Outcome {
        if let Some(weight) = self.nodes[id].code.guards().and_then(|it| it.weight.as_ref()) {
            self.nodes[id].weight = self.number(weight, &self.nodes[id].env)?;
        }
        Ok(())
    }

    pub(super) fn decide(&mut self, id: NodeId, name: Name, mut classes: Vec<Name>, mut fields: Fields) {
        classes.push("decision");
        fields.set("name", Value::Text(name));
        fields.set("weight", Value::Num(self.nodes[id].weight));
        self.nodes[id].decision = Some(self.create(Object { classes, fields, ..Object::default() }));
    }

    /// Ends a node and stops all that runs below it.
    pub(super) fn end(&mut self, id: NodeId) -> Outcome {
        for child in self.nodes[id].children.clone() {
            self.end(child)?;
        }
        if let Work::Request(request) = &self.nodes[id].work
            && self.busy.take_if(|busy| request.acting == Some(busy.cycle)).is_some()
        {
            self.run.seen.note("a `takes` cut short");
        }
        if let Code::Plan(plan) = self.nodes[id].code {
            self.perform(&plan.finally, &self.nodes[id].env.clone())?;
        }
        match self.nodes[id].parent {
            Some(parent) => self.nodes[parent].children.retain(|child| *child != id),
            None => self.roots.retain(|root| *root != id),
        }
        self.nodes[id].ended = true;
        self.moved = true;
        let Some(decision) = self.nodes[id].decision else { return Ok(()) };
        self.remove(decision);
        self.commit()
    }

    pub(super) fn is_stopped(&self, id: NodeId) -> bool {
        self.nodes[id].decision.is_some_and(|decision| self.board[decision].removed)
    }

    /// Whether a binding of a `when` alone has a plan running.
    pub(super) fn is_running(&self, key: &Key) -> bool {
        let adopted =
            |id: &NodeId| matches!(&self.nodes[*id].work, Work::Plan(it) if it.standing && it.binding.key == *key);
        self.roots.iter().any(adopted)
    }

    /// A node, then those above it.
    pub(super) fn chain(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(id), |id| self.nodes[*id].parent)
    }

    /// The product of the weights from the root down to a node.
    pub(super) fn weight(&self, id: NodeId) -> Outcome<f64> {
        let own = |id: NodeId| match self.nodes[id].decision {
            Some(decision) => self.board[decision].fields.get("weight").ok_or(Open::INVALID)?.number(),
            None => Ok(self.nodes[id].weight),
        };
        self.chain(id).map(own).product()
    }

    pub(super) fn live_nodes(&self) -> Vec<NodeId> {
        self.nodes_where(|_| true)
    }

    /// Those that are not suspended.
    pub(super) fn active_nodes(&self) -> Vec<NodeId> {
        self.nodes_where(|node| !node.suspended)
    }

    fn nodes_where(&self, enter: impl Fn(&Node) -> bool) -> Vec<NodeId> {
        let (mut found, mut pending) = (Vec::new(), self.roots.clone());
        while let Some(id) = pending.pop() {
            if enter(&self.nodes[id]) {
                found.push(id);
                pending.extend(&self.nodes[id].children);
            }
        }
        found
    }

    pub(super) fn step_deadlines(&self) -> impl Iterator<Item = f64> {
        let deadlines = |id: NodeId| {
            let node = &self.nodes[id];
            [node.lasting, node.within, if let Work::Wait(time) = node.work { Some(time) } else { None }]
        };
        self.live_nodes().into_iter().flat_map(deadlines).flatten()
    }
}
