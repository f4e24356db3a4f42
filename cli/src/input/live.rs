//! A stream as a run in real time sees it: no pipe waits for another.

use super::Stream;
use opportune_engine::{Feed, Upcoming};
use opportune_lang::ir::Micros;
use std::time::Instant;

/// How many more bytes of a pipe are read ahead. Past that, a record is stamped later than it was written.
const BACKLOG: isize = 8 << 20;

/// What comes next, with its time on the run's clock.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Arrival {
    /// The record that [`Feed::take`] gives.
    Record(Micros),
    End(Micros),
    /// A timed file's next record is about to be read, and may be due.
    Unread,
    /// Nothing has come. If nothing will, [`Stream::check`] says why.
    Silence,
}

impl Stream {
    /// Lets the readers of pipes go on stamping records while the agent is behind.
    pub fn allow_backlog(&self) {
        self.sources.iter().filter(|source| !source.is_file).for_each(|source| source.inlet.grant(BACKLOG));
    }

    /// The earliest record that is there. An untimed one counts from when it was read, with `epoch` as 0s.
    pub fn arrival(&mut self, epoch: Instant) -> Arrival {
        let (mut earliest, mut end) = (None::<(Micros, usize, Micros)>, Some(0));
        for (index, source) in self.sources.iter_mut().enumerate() {
            let upcoming = source.peek();
            let read =
                source.batch.arrival.map_or(0, |read| read.saturating_duration_since(epoch).as_micros() as Micros);
            // A file's records were all there from the start.
            let came = if source.is_file && self.timed { 0 } else { read };
            let time = match upcoming {
                Upcoming::At(time) => time,
                Upcoming::Untimed => came,
                Upcoming::Pending if source.problem().is_some() => {
                    self.current = index;
                    return Arrival::Silence;
                }
                Upcoming::Pending if source.is_file && self.timed => return Arrival::Unread,
                _ => {
                    end = end.filter(|_| upcoming == Upcoming::End).map(|end| came.max(end));
                    continue;
                }
            };
            earliest = earliest.filter(|(first, ..)| *first <= time).or(Some((time, index, came)));
        }
        let Some((time, index, came)) = earliest else { return end.map_or(Arrival::Silence, Arrival::End) };
        if self.timed && self.align(index, came) {
            return self.arrival(epoch);
        }
        self.current = index;
        if self.clash.is_some() { Arrival::Silence } else { Arrival::Record(time) }
    }

    /// The same for the merged feed of a virtual run.
    pub fn timetable(&mut self) -> Arrival {
        match self.peek() {
            Upcoming::At(time) => Arrival::Record(time),
            Upcoming::Pending if self.sources[self.current].is_file && self.check().is_ok() => Arrival::Unread,
            _ => Arrival::Silence,
        }
    }
}
