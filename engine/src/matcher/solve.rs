//! Runs a planned query. A search resumes from the serials of its last match, so it survives any change.

use super::{Each, Elements, Level, Operation, Pattern, Probe, Query, Sink, Walk};
use crate::blackboard::Found;
use crate::error::Fallible;
use crate::executor::Machine;
use crate::value::{Object, Value};
use std::ops::Range;

/// The value; or after an error that the run is to go on after, no match.
macro_rules! or_no_match {
    ($result:expr, $m:ident, $walk:ident) => {
        match $result {
            Ok(value) => value,
            Err(error) if $walk.excusable => return $m.excuse(error).map(|_| false),
            Err(error) => return Err(error),
        }
    };
}

impl Query {
    /// Gives the sink each match, and says whether it stopped.
    #[inline]
    pub fn solve(&self, m: &mut Machine, walk: Walk, sink: &mut Sink) -> Fallible<bool> {
        run(&self.operations, m, &Walk { excusable: self.excusable, ..walk }, sink)
    }
}

fn run(operations: &[Operation], m: &mut Machine, walk: &Walk, sink: &mut Sink) -> Fallible<bool> {
    for (index, operation) in operations.iter().enumerate() {
        let holds = match operation {
            Operation::Test(test) => or_no_match!(test.get(m), m, walk).is_true(),
            Operation::LookUp { probe, wanted } => probe.finds_any(m)? == *wanted,
            Operation::Given(pattern) => match m.slot(pattern.object).object() {
                Some(object) => (!pattern.must_be_live || m.is_present(object)) && pattern.fits(m, object, walk)?,
                None => false,
            },
            Operation::Scan { probe, pattern, level } => match probe.find(m)? {
                Found::Nothing => false,
                Found::One(object) if walk.after.is_none() || level.is_none() => pattern.fits(m, object, walk)?,
                found => return scan(found, probe, pattern, *level, &operations[index + 1..], m, walk, sink),
            },
            Operation::Let { slot, value, known, keeps_none } => {
                let value = or_no_match!(value.get(m), m, walk);
                (*keeps_none || !value.is_none()) && unify(m, *slot, value, *known)
            }
            Operation::Narrow { slot, class: Some(class) } => m.is_instance(m.slot(*slot), *class),
            Operation::Narrow { slot, class: None } => !m.slot(*slot).is_none(),
            Operation::Each(each) => return each.run(&operations[index + 1..], m, walk, sink),
        };
        if !holds {
            return Ok(false);
        }
    }
    // A walk that is still on its way to the last match has now reached it.
    if walk.after.is_some() { Ok(false) } else { sink(m) }
}

#[inline]
fn unify(m: &mut Machine, slot: u32, value: Value, known: bool) -> bool {
    if !known {
        m.set_slot(slot, value);
    }
    !known || m.slot(slot) == value
}

impl<'a> Walk<'a> {
    /// The marks that this level has still to try, of those below `end`.
    #[inline]
    fn remaining(&self, level: Option<Level>, end: u64) -> Range<u64> {
        let Some((after, level)) = self.after.zip(level) else { return 0..end };
        let last = after[level.mark as usize];
        if self.backwards { 0..end.min(last + u64::from(!level.is_last)) } else { last + u64::from(level.is_last)..end }
    }

    /// Counts one more candidate.
    #[inline]
    fn is_exhausted(&self) -> bool {
        self.patience.is_some_and(|left| left.replace(left.get().saturating_sub(1)) == 0)
    }

    /// The walk below the candidate at `mark`. Once past the last match, it takes all that it finds.
    #[inline]
    fn below(&self, level: Option<Level>, mark: u64) -> Walk<'a> {
        Walk { after: self.after.filter(|after| level.is_none_or(|level| after[level.mark as usize] == mark)), ..*self }
    }
}

#[allow(clippy::too_many_arguments)]
#[inline(never)]
fn scan(
    mut found: Found,
    probe: &Probe,
    pattern: &Pattern,
    level: Option<Level>,
    rest: &[Operation],
    m: &mut Machine,
    walk: &Walk,
    sink: &mut Sink,
) -> Fallible<bool> {
    // The serials still to try. A seed has no newer partner, and what the sink adds is not found.
    let newest = if pattern.age.is_some() { walk.stamp } else { m.stamp };
    let mut serials = walk.remaining(level, newest + 1);
    let mut visit = |m: &mut Machine, object: Object, serial: u64| {
        Ok(walk.is_exhausted() || (pattern.fits(m, object, walk)? && run(rest, m, &walk.below(level, serial), sink)?))
    };
    loop {
        let (number, version) = match found {
            Found::Nothing => return Ok(false),
            Found::One(object) => {
                let serial = m.board.store.serial(object);
                return if serials.contains(&serial) { visit(m, object, serial) } else { Ok(false) };
            }
            Found::Many(number) => (number, m.board.version),
        };
        let mut position = probe.bucket(m, number).seek(if walk.backwards { serials.end } else { serials.start });
        while m.board.version == version {
            let bucket = probe.bucket(m, number);
            let next = if walk.backwards { bucket.previous(&mut position) } else { bucket.next(&mut position) };
            let Some(member) = next.filter(|member| member.serial < serials.end) else { return Ok(false) };
            if visit(m, member.object, member.serial)? {
                return Ok(true);
            }
            if walk.backwards { serials.end = member.serial } else { serials.start = member.serial + 1 }
        }
        found = probe.find(m)?;
    }
}

impl Pattern {
    #[inline(always)]
    fn fits(&self, m: &mut Machine, object: Object, walk: &Walk) -> Fallible<bool> {
        if self.class.is_some_and(|class| !m.is_a(object, class)) {
            return Ok(false);
        }
        if let Some(age) = &self.age
            && m.board.store.stamp(object, &age.named) + u64::from(age.strictly) > walk.stamp
        {
            return Ok(false);
        }
        if m.reads.tracking {
            self.note_reads(m, object);
        }
        let (frame, store) = (&mut m.stack[m.base..], &m.board.store);
        frame[self.object as usize] = object.into();
        for (place, slot) in &self.binds {
            frame[*slot as usize] = store.get(object, place.offset);
        }
        for (place, wanted) in &self.tests {
            if wanted.get(m)? != m.board.store.get(object, place.offset) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    #[inline(never)]
    fn note_reads(&self, m: &mut Machine, object: Object) {
        self.binds.iter().for_each(|(place, _)| m.note_field(object, *place));
        self.tests.iter().for_each(|(place, _)| m.note_field(object, *place));
    }
}

impl Each {
    #[inline(never)]
    fn run(&self, rest: &[Operation], m: &mut Machine, walk: &Walk, sink: &mut Sink) -> Fallible<bool> {
        let (list, from, length) = match &self.elements {
            Elements::List(list) => {
                let list = or_no_match!(list.get(m).map(|list| m.heap.list(list).clone()), m, walk);
                let length = list.len();
                (Some(list), 0, length)
            }
            Elements::Range(from, to, span) => {
                let (from, to) = (or_no_match!(from.get(m), m, walk), or_no_match!(to.get(m), m, walk));
                (None, from.as_int(), or_no_match!(m.range_length(from, to, *span), m, walk))
            }
        };
        let mut indexes = walk.remaining(self.level, length as u64);
        if self.known && list.is_none() {
            let index = m.slot(self.slot).as_int().wrapping_sub(from) as u64;
            indexes = indexes.start.max(index)..indexes.end.min(index.saturating_add(1));
        }
        let mut indexes = indexes.start as usize..indexes.end as usize;
        while let Some(index) = if walk.backwards { indexes.next_back() } else { indexes.next() } {
            let element = list.as_ref().map_or(Value::int(from + index as i64), |list| list[index]);
            let repeats = || self.distinct && list.as_ref().is_some_and(|list| list[..index].contains(&element));
            if walk.is_exhausted() {
                return Ok(true);
            }
            if unify(m, self.slot, element, self.known) && !repeats() {
                m.set_slot(self.position, Value::int(index as i64));
                if run(rest, m, &walk.below(self.level, index as u64), sink)? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}
