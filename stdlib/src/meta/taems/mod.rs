//! Task structures in the style of TAEMS, as a program writes them.

mod execution;
mod features;
mod generator;
mod network;
mod scheduler;

pub use execution::{Step, execute};
pub use features::features;
pub use generator::generate;
pub use scheduler::{Mode, Schedule, schedule};

use serde::{Deserialize, Serialize};

/// One problem of a scenario.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Structure {
    pub root: Task,
    pub enables: Vec<Enables>,
    pub facilitates: Vec<Facilitates>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Task {
    pub name: String,
    pub accumulation: Accumulation,
    pub window: Option<Window>,
    pub subtasks: Vec<Task>,
    pub methods: Vec<Method>,
}

/// How a task's quality follows from its children's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Accumulation {
    Sum,
    Min,
    Max,
}

/// No method below may start before the release, and one that ends after the deadline has no quality.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Window {
    pub release: f64,
    pub deadline: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Method {
    pub name: String,
    /// The agent that can execute it.
    pub owner: String,
    pub quality: Vec<Odds>,
    pub duration: Vec<Odds>,
}

/// One point of a discrete distribution.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Odds {
    pub probability: f64,
    pub value: f64,
}

/// The methods of `target` have no quality unless `source` has some when they start.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Enables {
    pub source: String,
    pub target: String,
}

/// If `source` has quality when a method of `target` starts, that takes less time and gains quality, by these shares.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Facilitates {
    pub source: String,
    pub target: String,
    pub quality: f64,
    pub duration: f64,
}

fn mean(distribution: &[Odds]) -> f64 {
    distribution.iter().map(|odds| odds.probability * odds.value).sum()
}

impl Accumulation {
    fn of(self, qualities: impl Iterator<Item = f64>) -> f64 {
        let join = |a: f64, b: f64| match self {
            Self::Sum => a + b,
            Self::Min => a.min(b),
            Self::Max => a.max(b),
        };
        qualities.reduce(join).unwrap_or(0.0)
    }
}

impl Window {
    const ALWAYS: Self = Self { release: 0.0, deadline: f64::INFINITY };

    fn width(self) -> f64 {
        (self.deadline - self.release).max(0.0)
    }

    fn within(self, other: Self) -> Self {
        Self { release: self.release.max(other.release), deadline: self.deadline.min(other.deadline) }
    }
}

impl Task {
    /// Itself and all below it, parents first.
    fn tasks(&self) -> Vec<&Task> {
        let (mut tasks, mut waiting) = (Vec::new(), vec![self]);
        while let Some(task) = waiting.pop() {
            tasks.push(task);
            waiting.extend(task.subtasks.iter().rev());
        }
        tasks
    }

    fn upper_bound(&self) -> f64 {
        let methods = self.methods.iter().map(|method| mean(&method.quality));
        self.accumulation.of(self.subtasks.iter().map(Task::upper_bound).chain(methods))
    }
}

impl Structure {
    /// The mean qualities of the methods, accumulated up to the root as if time were no object.
    pub fn upper_bound(&self) -> Result<f64, String> {
        network::Network::new(self, Window::ALWAYS).map(|_| self.root.upper_bound())
    }

    /// From its first release to its last deadline.
    fn span(&self) -> Option<Window> {
        let hull =
            |a: Window, b: Window| Window { release: a.release.min(b.release), deadline: a.deadline.max(b.deadline) };
        self.root.window.or_else(|| self.root.tasks().iter().filter_map(|task| task.window).reduce(hull))
    }
}

fn problem(scenario: &[Structure], index: i64) -> Result<&Structure, String> {
    let found = usize::try_from(index).ok().and_then(|index| scenario.get(index));
    found.ok_or_else(|| format!("a scenario of {} problems has none at index {index}", scenario.len()))
}
