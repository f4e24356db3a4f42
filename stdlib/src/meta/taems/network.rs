//! A task structure, checked and laid out flat for simulation.

use super::{Accumulation, Method, Odds, Structure, Task, Window, problem};
use std::collections::HashMap;
use std::ops::Range;

/// Of tasks and methods together; and of effects.
const MOST_NODES: usize = 500;

pub struct Network<'a> {
    /// Children come before their parents, so the root is last.
    pub nodes: Vec<Node>,
    pub activities: Vec<Activity<'a>>,
    pub owners: usize,
}

pub struct Node {
    pub kind: Kind,
    /// Those at or below it.
    pub activities: Range<usize>,
}

pub enum Kind {
    Method,
    Task(Accumulation, Vec<usize>),
}

/// A method, with all that it inherits from the tasks above it.
pub struct Activity<'a> {
    pub method: &'a Method,
    pub owner: usize,
    pub window: Window,
    /// Its task's methods, if only the best of them counts; else itself.
    pub rivals: Range<usize>,
    pub effects: Vec<Effect>,
}

pub struct Effect {
    /// A node.
    pub source: usize,
    /// The factors of quality and duration, or `None` if it enables.
    pub factors: Option<(f64, f64)>,
}

fn check(method: &Method, what: &str, distribution: &[Odds]) -> Result<(), String> {
    let total: f64 = distribution.iter().map(|odds| odds.probability).sum();
    if distribution.iter().any(|odds| odds.probability < 0.0 || !(0.0..1e100).contains(&odds.value)) {
        Err(format!("the {what} of the method {:?} has a number below 0, or a value past 1e100", method.name))
    } else if (total - 1.0).abs() > 1e-6 {
        Err(format!("the probabilities of the {what} of the method {:?} add up to {}, not 1", method.name, total + 0.0))
    } else {
        Ok(())
    }
}

/// The time that a problem has the agents to itself. Two that follow each other split their overlap in the middle.
fn slot(scenario: &[Structure], wanted: &Structure) -> Window {
    let mut spans: Vec<_> = scenario.iter().filter_map(|problem| Some((problem, problem.span()?))).collect();
    spans.sort_by(|a, b| a.1.release.total_cmp(&b.1.release));
    let mut release = 0.0;
    for (place, (problem, span)) in spans.iter().enumerate() {
        let middle = |(_, next): &(_, Window)| next.release.midpoint(span.deadline.min(next.deadline));
        let deadline = spans.get(place + 1).map_or(f64::INFINITY, middle).max(release);
        if std::ptr::eq(*problem, wanted) {
            return Window { release, deadline };
        }
        release = deadline;
    }
    Window::ALWAYS
}

#[derive(Default)]
struct Names<'a> {
    nodes: HashMap<&'a str, usize>,
    owners: HashMap<&'a str, usize>,
}

impl<'a> Network<'a> {
    pub fn in_scenario(scenario: &'a [Structure], index: i64) -> Result<Self, String> {
        let structure = problem(scenario, index)?;
        Self::new(structure, slot(scenario, structure))
    }

    pub fn new(structure: &'a Structure, slot: Window) -> Result<Self, String> {
        let Structure { root, enables, facilitates } = structure;
        let size: usize = root.tasks().iter().map(|task| 1 + task.methods.len()).sum();
        if size.max(enables.len() + facilitates.len()) > MOST_NODES {
            return Err(format!("{:?} has more than {MOST_NODES} tasks and methods, or effects", root.name));
        }
        let (mut network, mut names) =
            (Self { nodes: Vec::new(), activities: Vec::new(), owners: 0 }, Names::default());
        network.add_task(root, slot, &mut names)?;
        network.owners = names.owners.len();
        if let Some(odd) =
            facilitates.iter().find(|own| !(0.0..=1.0).contains(&own.quality) || !(0.0..=1.0).contains(&own.duration))
        {
            return Err(format!("{:?} facilitates {:?} by a share outside 0 to 1", odd.source, odd.target));
        }
        let soft =
            facilitates.iter().map(|own| (&own.source, &own.target, Some((1.0 + own.quality, 1.0 - own.duration))));
        for (source, target, factors) in enables.iter().map(|own| (&own.source, &own.target, None)).chain(soft) {
            let node = |name: &String| {
                let found = names.nodes.get(name.as_str()).copied();
                found.ok_or_else(|| format!("an effect names {name:?}, but {:?} has no such task or method", root.name))
            };
            let (source, targets) = (node(source)?, network.nodes[node(target)?].activities.clone());
            network.activities[targets]
                .iter_mut()
                .for_each(|activity| activity.effects.push(Effect { source, factors }));
        }
        Ok(network)
    }

    fn add_task(&mut self, task: &'a Task, outer: Window, names: &mut Names<'a>) -> Result<usize, String> {
        if task.window.is_some_and(|window| window.deadline < window.release) {
            return Err(format!("the window of {:?} has its deadline before its release", task.name));
        }
        let (window, first) = (task.window.map_or(outer, |own| own.within(outer)), self.activities.len());
        let mut children = Vec::new();
        for method in &task.methods {
            check(method, "quality", &method.quality)?;
            check(method, "duration", &method.duration)?;
            let (own, known) = (self.activities.len()..self.activities.len() + 1, names.owners.len());
            let rivals =
                if task.accumulation == Accumulation::Max { first..first + task.methods.len() } else { own.clone() };
            let owner = *names.owners.entry(&method.owner).or_insert(known);
            self.activities.push(Activity { method, owner, window, rivals, effects: Vec::new() });
            children.push(self.add_node(&method.name, Node { kind: Kind::Method, activities: own }, names)?);
        }
        for subtask in &task.subtasks {
            children.push(self.add_task(subtask, window, names)?);
        }
        let node = Node { kind: Kind::Task(task.accumulation, children), activities: first..self.activities.len() };
        self.add_node(&task.name, node, names)
    }

    fn add_node(&mut self, name: &'a str, node: Node, names: &mut Names<'a>) -> Result<usize, String> {
        if names.nodes.insert(name, self.nodes.len()).is_some() {
            return Err(format!("two tasks or methods are named {name:?}"));
        }
        self.nodes.push(node);
        Ok(self.nodes.len() - 1)
    }

    /// Whether the first activity is in the source of an effect on the second.
    pub fn affects(&self, first: usize, second: usize) -> bool {
        self.activities[second].effects.iter().any(|effect| self.nodes[effect.source].activities.contains(&first))
    }

    /// The activities by deadline, but with sources before their targets.
    pub fn order(&self) -> Result<Vec<usize>, String> {
        let mut waiting: Vec<usize> = (0..self.activities.len()).collect();
        waiting.sort_by(|&a, &b| self.activities[a].window.deadline.total_cmp(&self.activities[b].window.deadline));
        let sources = |second: usize| waiting.iter().filter(|&&first| self.affects(first, second)).count();
        let (mut blockers, mut order): (Vec<usize>, _) = ((0..waiting.len()).map(sources).collect(), Vec::new());
        while let Some(&stuck) = waiting.first() {
            let next = waiting.iter().position(|&activity| blockers[activity] == 0).ok_or_else(|| {
                format!("the effects that lead to {:?} go round in a circle", self.activities[stuck].method.name)
            })?;
            let next = waiting.remove(next);
            waiting.iter().filter(|&&later| self.affects(next, later)).for_each(|&later| blockers[later] -= 1);
            order.push(next);
        }
        Ok(order)
    }
}
