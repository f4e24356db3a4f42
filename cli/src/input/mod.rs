//! Records from files and pipes. For each, a thread reads and decodes them while the agent works.

mod cells;
mod channel;
mod clock;
mod conventions;
mod date;
mod json;
mod live;
mod map;
mod origin;
mod position;
mod reader;
mod schema;
mod source;
mod table;

pub use conventions::Spelling;
pub use live::Arrival;
pub use origin::Origin;
pub use position::{Pipes, Positions};

use crate::Stop;
use crate::network::Network;
use clock::Scale;
use jiff::tz::TimeZone;
use opportune_engine::explain::Moment;
use opportune_engine::{Calendar, Feed, Knowledge, Record, Rejection, Upcoming};
use opportune_lang::ir::Micros;
use reader::Skips;
use source::Source;
use std::sync::Arc;
use std::time::Duration;

/// A line's number, and what is wrong with it.
type Problem = (u64, String);

/// What is wrong with one record.
struct Flaw {
    message: String,
    /// The record is good and an option is missing, so `--keep-going` must not skip it.
    is_ambiguity: bool,
}

impl Flaw {
    fn ambiguous(message: String) -> Self {
        Self { message, is_ambiguity: true }
    }

    fn in_field(self, name: &str) -> Self {
        Self { message: format!("`{name}`: {}", self.message), ..self }
    }
}

impl<T: Into<String>> From<T> for Flaw {
    fn from(message: T) -> Self {
        Self { message: message.into(), is_ambiguity: false }
    }
}

/// Files and pipes as one feed: merged by time, or else one after the other.
pub struct Stream {
    sources: Vec<Source>,
    /// The source of the record that was announced last, or the one that is waited for.
    current: usize,
    /// The next record of that source is the stream's next, whatever the others hold.
    leads: bool,
    timed: bool,
    /// The source of the earliest first record, its kind of time, and the moment that is 0s.
    start: Option<(usize, Scale, Micros)>,
    /// In a resumed run: the moment that was 0s.
    zero: Option<Micros>,
    /// Why the times of two sources cannot be compared.
    clash: Option<String>,
    /// The source and the line of the record taken last.
    taken: Option<(usize, u64)>,
    keep_going: bool,
    zone: Option<TimeZone>,
    /// Set once the first records have shown the run to be dated.
    pub calendar: Option<Calendar>,
}

impl Stream {
    /// With a journal, `journalled` is how far it has come.
    pub fn open(
        origins: &[Origin],
        knowledge: &Arc<Knowledge>,
        spelling: &Spelling,
        keep_going: bool,
        network: Option<&Network>,
        journalled: Option<&Positions>,
    ) -> Result<Self, Stop> {
        let skips = if keep_going { Skips::BadRecords } else { Skips::Nothing };
        let sources = origins.iter().enumerate().map(|(index, origin)| {
            Source::open(origin, knowledge, spelling, skips, network, journalled.map(|past| past.place(index)))
        });
        Ok(Self {
            sources: sources.collect::<Result<_, _>>()?,
            current: 0,
            leads: false,
            timed: spelling.time_field.is_some(),
            start: None,
            zero: None,
            clash: None,
            taken: None,
            keep_going,
            zone: spelling.time_zone.clone(),
            calendar: None,
        })
    }

    /// The file and line of the record taken last.
    pub fn place(&self) -> Option<String> {
        self.taken.map(|(source, line)| format!("{}:{line}", self.sources[source].name))
    }

    /// Counts the record taken last as skipped, if bad records may be.
    pub fn skip(&mut self, rejection: &Rejection) -> bool {
        let taken = self.taken.filter(|(source, _)| self.keep_going || self.sources[*source].is_subject);
        taken.map(|(source, line)| self.sources[source].skip(line, &explain(rejection))).is_some()
    }

    /// The files that had bad records, each with their number.
    pub fn skipped(&self) -> impl Iterator<Item = (String, u64)> {
        self.sources.iter().filter(|source| source.skipped > 0).map(|source| (source.name.clone(), source.skipped))
    }

    /// After [`Upcoming::Pending`]: why no more will come, if that is so.
    pub fn check(&self) -> Result<(), Stop> {
        self.clash
            .clone()
            .or_else(|| self.sources.get(self.current)?.problem())
            .map_or(Ok(()), |problem| Err(Stop::Problem(problem)))
    }

    /// After [`Upcoming::Pending`]: waits for more, or reports why there will be none.
    pub fn wait(&mut self, patience: Duration) -> Result<(), Stop> {
        if self.peek() == Upcoming::Pending {
            self.check()?;
            std::thread::park_timeout(patience);
        }
        Ok(())
    }

    #[inline(never)]
    fn seek(&mut self) -> Upcoming {
        if self.sources.is_empty() {
            return Upcoming::Nothing;
        }
        let mut earliest = None;
        for (index, source) in self.sources.iter_mut().enumerate() {
            match source.peek() {
                Upcoming::End => {}
                Upcoming::At(time) => earliest = earliest.filter(|(first, _)| *first <= time).or(Some((time, index))),
                upcoming => {
                    (self.current, self.leads) = (index, upcoming == Upcoming::Untimed);
                    return upcoming;
                }
            }
        }
        let Some((time, index)) = earliest else { return Upcoming::End };
        if self.align(index, 0) {
            return self.seek();
        }
        (self.current, self.leads) = (index, self.sources.len() == 1);
        if self.clash.is_some() { Upcoming::Pending } else { Upcoming::At(time) }
    }

    /// Puts the sources that show their first record on the run's clock, and says whether there were any.
    /// If no source has before, the record of `earliest` is at `time`.
    #[inline]
    fn align(&mut self, earliest: usize, time: Micros) -> bool {
        let is_new = |source: &Source| !source.is_aligned && source.ready().is_some();
        let Some(new) = self.sources.iter().position(is_new) else { return false };
        let source = &self.sources[earliest];
        if let (None, Some(scale), Some(Upcoming::At(moment))) = (self.start, source.batch.scale, source.ready()) {
            let zero = self.zero.unwrap_or(if scale == Scale::Seconds { 0 } else { moment - time });
            let own = if let Scale::Zoned(offset) = scale { Some(TimeZone::fixed(offset)) } else { None };
            let calendar = Calendar { zero, zone: self.zone.take().or(own), fields: Vec::new() };
            (self.start, self.calendar) =
                (Some((earliest, scale, zero)), (scale != Scale::Seconds).then_some(calendar));
        }
        let (first, scale, zero) = self.start.unwrap_or((new, Scale::Seconds, 0));
        if let Some(other) = self.sources[new].batch.scale.filter(|other| !other.is_like(scale)) {
            let (first, new, advice) = (&self.sources[first].name, &self.sources[new].name, scale.advice(other));
            let (own, other) = (scale.describe(), other.describe());
            self.clash = Some(format!("`{first}` starts with {own}, but `{new}` with {other}{advice}"));
        }
        self.sources[new].is_aligned = true;
        self.sources[new].count_from(zero);
        true
    }
}

pub fn explain(Rejection { field, message }: &Rejection) -> String {
    field.as_ref().map_or_else(|| message.clone(), |field| format!("`{field}`: {message}"))
}

impl Feed for Stream {
    fn is_timed(&self) -> bool {
        self.timed
    }

    #[inline]
    fn peek(&mut self) -> Upcoming {
        self.leads.then(|| self.sources[self.current].ready()).flatten().unwrap_or_else(|| self.seek())
    }

    #[inline]
    fn take(&mut self, _: Moment) -> Record<'_> {
        let (record, line) = self.sources[self.current].take();
        self.taken = Some((self.current, line));
        record
    }
}
