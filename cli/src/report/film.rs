//! A grid world's run as frames, each with what has changed since the last.

use super::Point;
use crate::scene::{Terrain, Thing};
use opportune_engine::trace::clipped;
use serde::Serialize;
use std::collections::{BTreeMap, HashMap};

/// In about bytes of the page. Past it, frames are joined in pairs.
const MOST_WEIGHT: usize = 1_000_000;
const FEWEST_FRAMES: usize = 8;
const MOST_THINGS: usize = 2_000;
const LONGEST_TEXT: usize = 40;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Film {
    name: String,
    map: Terrain,
    frames: Vec<Frame>,
    /// After the first, a frame stands for so many times at which something changed.
    stride: u64,
    /// How often a thing was not drawn since too many others were.
    changes_left_out: u64,
    #[serde(skip)]
    times: u64,
    #[serde(skip)]
    weight: usize,
    #[serde(skip)]
    present: HashMap<u64, (Place, Look)>,
}

#[derive(Serialize)]
struct Frame {
    at: Point,
    /// By the thing's serial number; `None` if it has gone.
    changes: BTreeMap<u64, Option<Change>>,
}

/// `x`, `y`, and quarter turns from north.
type Place = (i64, i64, usize);

/// Its look is given only if that is new. The last part says that the thing itself is.
#[derive(Serialize)]
struct Change(Place, #[serde(skip_serializing_if = "Option::is_none")] Option<Box<Look>>, #[serde(skip)] bool);

#[derive(Serialize, Clone, PartialEq)]
struct Look {
    shape: &'static str,
    label: String,
    colour: String,
    tip: String,
}

impl Look {
    fn of(Thing { kind, label, colour, solid, holder, body, .. }: &Thing) -> Self {
        let [kind, label, colour] = [kind, label, colour].map(|text| clipped(text, LONGEST_TEXT));
        let (shape, tip) = match (body, holder) {
            (Some(body), _) => ("body", clipped(&body.who, LONGEST_TEXT)),
            (None, Some(holder)) => ("held", format!("{kind} {label} held by {}", clipped(holder, LONGEST_TEXT))),
            (None, None) => (if *solid { "solid" } else { "loose" }, format!("{kind} {label}")),
        };
        Self { shape, label, colour, tip }
    }
}

const FRAME_WEIGHT: usize = 50;

fn weight(change: &Option<Change>) -> usize {
    let look = change.as_ref().and_then(|change| change.1.as_ref());
    20 + look.map_or(0, |look| 50 + look.label.len() + look.colour.len() + look.tip.len())
}

impl Frame {
    fn weight(&self) -> usize {
        FRAME_WEIGHT + self.changes.values().map(weight).sum::<usize>()
    }

    /// Adds a later change. What has come and gone within the frame leaves nothing.
    fn join(&mut self, serial: u64, later: Option<Change>) {
        let joined = match (self.changes.remove(&serial).flatten(), later) {
            (Some(Change(.., true)), None) => return,
            (Some(Change(_, earlier, is_new)), Some(Change(place, look, _))) => {
                Some(Change(place, look.or(earlier), is_new))
            }
            (_, later) => later,
        };
        self.changes.insert(serial, joined);
    }
}

impl Film {
    pub fn new(name: &str, map: Terrain, at: Point) -> Self {
        Self {
            name: name.into(),
            map,
            frames: vec![Frame { at, changes: BTreeMap::new() }],
            stride: 1,
            changes_left_out: 0,
            times: 0,
            weight: FRAME_WEIGHT,
            present: HashMap::new(),
        }
    }

    pub fn is_of(&self, name: &str) -> bool {
        self.name == name
    }

    /// With no thing, it has been removed.
    pub fn note(&mut self, at: Point, serial: u64, thing: Option<Thing>) {
        let now =
            thing.map(|it| ((it.at.x, it.at.y, it.body.as_ref().map_or(0, |body| body.quarters())), Look::of(&it)));
        let was = self.present.get(&serial);
        if was == now.as_ref() {
            return;
        } else if was.is_none() && self.present.len() >= MOST_THINGS {
            self.changes_left_out += 1;
            return;
        }
        let change = now.as_ref().map(|(place, look)| {
            Change(*place, was.is_none_or(|was| was.1 != *look).then(|| Box::new(look.clone())), was.is_none())
        });
        match now {
            Some(now) => self.present.insert(serial, now),
            None => self.present.remove(&serial),
        };
        if self.frames.last().is_some_and(|frame| frame.at.time != at.time) {
            self.begin_time(at);
        }
        let Some(frame) = self.frames.last_mut() else { return };
        self.weight -= frame.changes.get(&serial).map_or(0, weight);
        frame.at = at;
        frame.join(serial, change);
        self.weight += frame.changes.get(&serial).map_or(0, weight);
    }

    fn begin_time(&mut self, at: Point) {
        if self.weight > MOST_WEIGHT && self.frames.len() > FEWEST_FRAMES {
            self.halve();
        }
        if self.times.is_multiple_of(self.stride) {
            self.frames.push(Frame { at, changes: BTreeMap::new() });
            self.weight += FRAME_WEIGHT;
        }
        self.times += 1;
    }

    fn halve(&mut self) {
        let mut singles = self.frames.split_off(1).into_iter();
        while let Some(mut first) = singles.next() {
            if let Some(second) = singles.next() {
                first.at = second.at;
                second.changes.into_iter().for_each(|(serial, change)| first.join(serial, change));
            }
            self.frames.push(first);
        }
        self.stride *= 2;
        self.weight = self.frames.iter().map(Frame::weight).sum();
    }
}
