//! The plans and focuses of the agents that have lanes of their own.

use super::lanes::Lane;
use super::{Point, clipped};
use serde::{Serialize, Serializer};
use std::collections::BTreeMap;

const MOST_DECISIONS: usize = 2_000;
const MOST_PAUSES: usize = 2_000;
const DEEPEST: usize = 10;

/// Each agent numbers its decisions by itself.
type Key = (Lane, u64);

#[derive(Serialize, Default)]
#[serde(rename_all = "camelCase")]
pub struct Decisions {
    #[serde(serialize_with = "values")]
    kept: BTreeMap<Key, Decision>,
    too_short: u64,
    pauses_left_out: u64,
    #[serde(skip)]
    pauses: usize,
}

#[derive(Serialize)]
struct Decision {
    lane: Lane,
    label: String,
    kind: &'static str,
    /// The names of the plans above it, and then its own.
    path: Vec<String>,
    from: Point,
    to: Option<Point>,
    outcome: String,
    /// When it was suspended, and resumed.
    pauses: Vec<(Point, Option<Point>)>,
}

fn values<S: Serializer>(decisions: &BTreeMap<Key, Decision>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(decisions.values())
}

impl Decisions {
    pub fn begin(&mut self, key @ (lane, _): Key, parent: Option<u64>, kind: &'static str, label: &str, from: Point) {
        if lane.is_none() {
            return;
        } else if self.kept.len() >= 2 * MOST_DECISIONS {
            self.keep_longest(from);
        }
        let above = parent.and_then(|parent| self.kept.get(&(lane, parent))).map_or(&[][..], |parent| &parent.path);
        let own = if kind == "plan" {
            label.split(' ').next().unwrap_or_default().into()
        } else {
            format!("focus {}", clipped(label))
        };
        let path = above.iter().take(DEEPEST).cloned().chain([own]).collect();
        let (label, outcome) = (clipped(label), "running".into());
        self.kept.insert(key, Decision { lane, label, kind, path, from, to: None, outcome, pauses: Vec::new() });
    }

    /// They tell most about a long run.
    fn keep_longest(&mut self, now: Point) {
        let length = |decision: &Decision| decision.to.unwrap_or(now).cycle - decision.from.cycle;
        let mut by_length: Vec<_> =
            self.kept.iter().map(|(key, decision)| (std::cmp::Reverse(length(decision)), *key)).collect();
        by_length.sort_unstable();
        for (_, key) in &by_length[MOST_DECISIONS..] {
            self.pauses -= self.kept.remove(key).map_or(0, |decision| decision.pauses.len());
            self.too_short += 1;
        }
    }

    pub fn close(&mut self, key: Key, outcome: &str, at: Point) {
        if let Some(decision) = self.kept.get_mut(&key) {
            (decision.to, decision.outcome) = (Some(at), clipped(outcome));
        }
    }

    pub fn suspend(&mut self, key: Key, at: Point) {
        match self.kept.get_mut(&key) {
            Some(decision) if self.pauses < MOST_PAUSES => {
                decision.pauses.push((at, None));
                self.pauses += 1;
            }
            Some(_) => self.pauses_left_out += 1,
            None => {}
        }
    }

    pub fn resume(&mut self, key: Key, at: Point) {
        if let Some((_, end)) = self.kept.get_mut(&key).and_then(|decision| decision.pauses.last_mut()) {
            end.get_or_insert(at);
        }
    }
}
