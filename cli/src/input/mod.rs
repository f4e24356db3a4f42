//! Records from files and pipes. For each, a thread reads and decodes them while the agent works.

mod cells;
mod clock;
mod conventions;
mod date;
mod json;
mod map;
mod origin;
mod reader;
mod schema;
mod source;
mod table;

pub use conventions::Spelling;
pub use origin::Origin;

use crate::Stop;
use clock::Scale;
use jiff::tz::TimeZone;
use opportune_engine::explain::Moment;
use opportune_engine::{Calendar, Feed, Knowledge, Record, Rejection, Upcoming};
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
    /// The first records have been compared; an error if they cannot be.
    aligned: Option<Result<(), String>>,
    /// The source and the line of the record taken last.
    taken: Option<(usize, u64)>,
    keep_going: bool,
    zone: Option<TimeZone>,
    /// Set once the first records have shown the run to be dated.
    pub calendar: Option<Calendar>,
}

impl Stream {
    pub fn open(
        origins: &[Origin],
        knowledge: &Arc<Knowledge>,
        spelling: &Spelling,
        keep_going: bool,
    ) -> Result<Self, Stop> {
        let skips = if keep_going { Skips::BadRecords } else { Skips::Nothing };
        let sources = origins.iter().map(|origin| Source::open(origin, knowledge, spelling, skips));
        Ok(Self {
            sources: sources.collect::<Result<_, _>>()?,
            current: 0,
            leads: false,
            timed: spelling.time_field.is_some(),
            aligned: None,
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
        let taken = self.taken.filter(|_| self.keep_going);
        taken.map(|(source, line)| self.sources[source].skip(line, &explain(rejection))).is_some()
    }

    /// The files that had bad records, each with their number.
    pub fn skipped(&self) -> impl Iterator<Item = (String, u64)> {
        self.sources.iter().filter(|source| source.skipped > 0).map(|source| (source.name.clone(), source.skipped))
    }

    /// After [`Upcoming::Pending`]: why no more will come, if that is so.
    pub fn check(&self) -> Result<(), Stop> {
        let unaligned = self.aligned.clone().and_then(Result::err);
        unaligned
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
        match self.aligned {
            None => {
                self.aligned = Some(self.align(index));
                self.seek()
            }
            Some(Err(_)) => Upcoming::Pending,
            Some(Ok(())) => {
                (self.current, self.leads) = (index, self.sources.len() == 1);
                Upcoming::At(time)
            }
        }
    }

    /// Counts the dates of all sources from the earliest of their first records, which `first` has.
    fn align(&mut self, first: usize) -> Result<(), String> {
        let first = &self.sources[first];
        let (Some(scale), Some(Upcoming::At(zero))) = (first.batch.scale, first.ready()) else { return Ok(()) };
        for source in &self.sources {
            if let Some(other) = source.batch.scale.filter(|other| !other.is_like(scale)) {
                let (own, others, advice) = (scale.describe(), other.describe(), scale.advice(other));
                return Err(format!("`{}` starts with {own}, but `{}` with {others}{advice}", first.name, source.name));
            }
        }
        if scale != Scale::Seconds {
            self.sources.iter_mut().for_each(|source| source.count_from(zero));
            let own = if let Scale::Zoned(offset) = scale { Some(TimeZone::fixed(offset)) } else { None };
            self.calendar = Some(Calendar { zero, zone: self.zone.take().or(own), fields: Vec::new() });
        }
        Ok(())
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
