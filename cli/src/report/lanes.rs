//! The agents' lanes, and the arrows between them.

use super::Point;
use opportune_engine::trace::clipped;
use serde::Serialize;
use std::collections::HashMap;

/// The first to act or to get a message each have one, and so does each grid world that is drawn.
const MOST_LANES: usize = 40;
const MOST_ARROWS: usize = 2_000;
const MOST_TOPICS: usize = 30;
const LONGEST_TEXT: usize = 160;

/// A place among the names. `None` is the lane that all further agents share.
pub type Lane = Option<usize>;

#[derive(Serialize, Default)]
pub struct Lanes {
    /// How many have begun, apart from the main one.
    pub agents: u64,
    names: Vec<String>,
    topics: Vec<Topic>,
    #[serde(skip)]
    by_name: HashMap<String, usize>,
}

/// The arrows of one sort and name. Only the most numerous are thinned, so a rare message is not lost among them.
#[derive(Serialize)]
struct Topic {
    sort: &'static str,
    name: String,
    count: u64,
    /// One in so many is kept.
    stride: u64,
    arrows: Vec<Arrow>,
}

#[derive(Serialize)]
struct Arrow {
    at: Point,
    from: Lane,
    to: Lane,
    text: String,
}

impl Lanes {
    pub fn lane(&mut self, name: &str) -> Lane {
        if self.names.len() < MOST_LANES { Some(self.own_lane(name)) } else { self.by_name.get(name).copied() }
    }

    pub fn own_lane(&mut self, name: &str) -> usize {
        self.by_name.get(name).copied().unwrap_or_else(|| {
            self.by_name.insert(name.into(), self.names.len());
            self.names.push(clipped(name, LONGEST_TEXT));
            self.names.len() - 1
        })
    }

    pub fn arrow(&mut self, at: Point, sort: &'static str, name: &str, [from, to]: [&str; 2], text: &str) {
        let lanes = (self.lane(from), self.lane(to));
        let topic = self.topic(sort, name);
        topic.count += 1;
        if !(topic.count - 1).is_multiple_of(topic.stride) {
            return;
        }
        let text = clipped(&format!("{from} → {to}: {text}"), LONGEST_TEXT);
        topic.arrows.push(Arrow { at, from: lanes.0, to: lanes.1, text });
        if self.topics.iter().map(|topic| topic.arrows.len()).sum::<usize>() > MOST_ARROWS
            && let Some(largest) = self.topics.iter_mut().max_by_key(|topic| topic.arrows.len())
        {
            largest.stride *= 2;
            largest.arrows = std::mem::take(&mut largest.arrows).into_iter().step_by(2).collect();
        }
    }

    fn topic(&mut self, sort: &'static str, name: &str) -> &mut Topic {
        let find = |name: &str| self.topics.iter().position(|topic| topic.sort == sort && topic.name == name);
        let is_unnamed = !name.is_empty() && self.topics.len() >= MOST_TOPICS && find(name).is_none();
        let name = if is_unnamed { "(all others)" } else { name };
        let index = find(name).unwrap_or(self.topics.len());
        if index == self.topics.len() {
            self.topics.push(Topic { sort, name: name.into(), count: 0, stride: 1, arrows: Vec::new() });
        }
        &mut self.topics[index]
    }
}
