//! Runs a planned query. A search resumes from the serials of its last match, so it survives any change.

use super::{Each, Elements, FieldUse, Operation, Pattern, Probe, Query, Sink, Walk};
use crate::blackboard::Found;
use crate::error::Fallible;
use crate::executor::Machine;
use crate::value::{Object, Value};

impl Query {
    /// Gives the sink each match, and says whether it stopped.
    #[inline]
    pub fn solve(&self, m: &mut Machine, walk: Walk, sink: &mut Sink) -> Fallible<bool> {
        run(&self.operations, m, &walk, sink)
    }
}

fn run(operations: &[Operation], m: &mut Machine, walk: &Walk, sink: &mut Sink) -> Fallible<bool> {
    for (index, operation) in operations.iter().enumerate() {
        let holds = match operation {
            Operation::Test(test) => test.get(m)?.is_true(),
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
                let value = value.get(m)?;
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
    /// Where this level was at the last match.
    #[inline]
    fn resumed(&self, level: Option<usize>) -> Option<u64> {
        Some(self.after?[level?])
    }

    /// The walk below the candidate at `mark`. Once past the last match, it takes all that it finds.
    #[inline]
    fn below(&self, level: Option<usize>, mark: u64) -> Walk<'a> {
        Walk { after: self.after.filter(|after| level.is_none_or(|level| after[level] == mark)), ..*self }
    }
}

#[allow(clippy::too_many_arguments)]
fn scan(
    mut found: Found,
    probe: &Probe,
    pattern: &Pattern,
    level: Option<usize>,
    rest: &[Operation],
    m: &mut Machine,
    walk: &Walk,
    sink: &mut Sink,
) -> Fallible<bool> {
    // The serials still to try. A seed has no newer partner, and what the sink adds is not found.
    let newest = if pattern.age.is_some() { walk.stamp } else { m.stamp };
    let mut serials = match walk.resumed(level) {
        Some(last) if walk.backwards => 0..last + 1,
        Some(last) => last..newest + 1,
        None => 0..newest + 1,
    };
    let mut visit = |m: &mut Machine, object: Object, serial: u64| {
        Ok(pattern.fits(m, object, walk)? && run(rest, m, &walk.below(level, serial), sink)?)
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
    #[inline]
    fn fits(&self, m: &mut Machine, object: Object, walk: &Walk) -> Fallible<bool> {
        if self.class.is_some_and(|class| !m.is_a(object, class)) {
            return Ok(false);
        }
        if let Some((places, strictly)) = &self.age
            && m.board.store.stamp(object, places) + u64::from(*strictly) > walk.stamp
        {
            return Ok(false);
        }
        m.set_slot(self.object, object.into());
        for (place, used) in &self.fields {
            let value = m.field(object, *place)?;
            match used {
                FieldUse::Bind(slot) => m.set_slot(*slot, value),
                FieldUse::Equal(wanted) if wanted.get(m)? != value => return Ok(false),
                FieldUse::Equal(_) => {}
            }
        }
        Ok(true)
    }
}

impl Each {
    fn run(&self, rest: &[Operation], m: &mut Machine, walk: &Walk, sink: &mut Sink) -> Fallible<bool> {
        let (list, from, length) = match &self.elements {
            Elements::List(list) => {
                let list = list.get(m).map(|list| m.heap.list(list).clone())?;
                let length = list.len();
                (Some(list), 0, length)
            }
            Elements::Range(from, to, span) => {
                let (from, to) = (from.get(m)?, to.get(m)?);
                (None, from.as_int(), m.range_length(from, to, *span)?)
            }
        };
        let mut indexes = match walk.resumed(self.level) {
            Some(last) if walk.backwards => 0..length.min(last as usize + 1),
            Some(last) => last as usize..length,
            None if self.known && list.is_none() => {
                let index = usize::try_from(m.slot(self.slot).as_int().wrapping_sub(from)).unwrap_or(length);
                index..length.min(index.saturating_add(1))
            }
            None => 0..length,
        };
        while let Some(index) = if walk.backwards { indexes.next_back() } else { indexes.next() } {
            let element = list.as_ref().map_or(Value::int(from + index as i64), |list| list[index]);
            let repeats = || self.distinct && list.as_ref().is_some_and(|list| list[..index].contains(&element));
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
