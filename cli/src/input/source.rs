//! The agent's end of one file or pipe.

use super::channel::{Inlet, bounded};
use super::reader::{Batch, Heading, Reader, Sink, Skips};
use super::schema::Classes;
use super::{Origin, Spelling};
use crate::network::{Network, Places};
use crate::output::MOST_SKIPS_SHOWN;
use crate::{Stop, console, project};
use opportune_engine::{Datum, Knowledge, Record, Upcoming};
use opportune_lang::ir::Micros;
use std::io::Read;
use std::sync::Arc;
use std::sync::mpsc::TryRecvError;

/// A file of this size is read in less time than a thread takes to start.
const TINY: u64 = 4_096;
/// How many bytes the reader may be ahead.
const LEAD: isize = 512 << 10;

pub struct Source {
    pub name: String,
    pub batch: Batch,
    pub skipped: u64,
    pub is_file: bool,
    pub is_subject: bool,
    /// Its times are on the run's clock.
    pub is_aligned: bool,
    pub inlet: Inlet,
    /// Kept for a journal.
    pub(super) bookmark: Option<super::position::Bookmark>,
    pub(super) places: Option<Places>,
    /// The next record of the batch.
    pub(super) next: usize,
    /// The moment that is 0s on the run's clock.
    pub(super) zero: Micros,
}

impl Source {
    /// The thread that opens it is unparked whenever there is more.
    pub fn open(
        origin: &Origin,
        knowledge: &Arc<Knowledge>,
        spelling: &Spelling,
        skips: Skips,
        network: Option<&Network>,
        reached: Option<u64>,
    ) -> Result<Self, Stop> {
        let name = origin.name();
        let unreadable = |error| Stop::Problem(project::unreadable(&name, &error));
        let subscribe = |subject| {
            network.ok_or(Stop::Problem("only `run --nats` reads a subject".into()))?.subscribe(subject, reached)
        };
        let messages = origin.subject().map(subscribe).transpose()?;
        let (is_subject, places) = (messages.is_some(), messages.as_ref().and_then(|lines| lines.places.clone()));
        let kind =
            (!origin.is_stdin() && !is_subject).then(|| origin.path.metadata()).transpose().map_err(unreadable)?;
        if kind.as_ref().is_some_and(|kind| kind.is_dir()) {
            return Err(unreadable(std::io::ErrorKind::IsADirectory.into()));
        }
        let size = kind.filter(|kind| kind.is_file()).map(|kind| kind.len());
        let file = size.map(|_| std::fs::File::open(&origin.path)).transpose().map_err(unreadable)?;
        let class = origin.concept.as_ref().map(|concept| Classes::new(&knowledge.program).named(concept));
        let reader = Reader {
            knowledge: knowledge.clone(),
            spelling: spelling.clone(),
            format: origin.format(),
            class: class.transpose().map_err(|problem| Stop::Problem(format!("{name}: {problem}")))?,
            // Anyone may publish on a subject, and must not be able to stop the run.
            skips: if is_subject { Skips::Everything } else { skips },
            path: size.map(|_| origin.path.clone()),
        };
        let is_tiny = size.is_some_and(|size| (1..=TINY).contains(&size));
        let (outlet, inlet) = bounded(if is_tiny { isize::MAX } else { LEAD });
        let origin = origin.clone();
        let read = move || {
            let mut sink: Sink = Box::new(move |batch| outlet.send(batch));
            match file {
                None if let Some(messages) = messages => reader.read(messages, sink),
                None if origin.is_stdin() => reader.read(std::io::stdin(), sink),
                // Opening a named pipe waits for its writer.
                _ => match file.map_or_else(|| std::fs::File::open(&origin.path), Ok) {
                    Ok(file) => reader.read(file.take(if is_tiny { TINY } else { u64::MAX }), sink),
                    Err(error) => _ = sink(Batch { ending: Some(Err((1, error.to_string()))), ..Batch::default() }),
                },
            }
        };
        if is_tiny {
            read();
        } else {
            std::thread::Builder::new().spawn(read).map_err(unreadable)?;
        }
        let is_file = size.is_some();
        Ok(Self {
            name,
            batch: Batch::default(),
            skipped: 0,
            is_file,
            is_subject,
            is_aligned: false,
            inlet,
            bookmark: None,
            places,
            next: 0,
            zero: 0,
        })
    }

    #[inline]
    pub fn ready(&self) -> Option<Upcoming> {
        self.batch.records.get(self.next).map(|record| record.time.map_or(Upcoming::Untimed, Upcoming::At))
    }

    #[inline]
    pub fn peek(&mut self) -> Upcoming {
        loop {
            if let Some(upcoming) = self.ready() {
                return upcoming;
            }
            if let Some((line, problem)) = self.batch.skipped.take() {
                self.skip(line, &problem);
            }
            match &self.batch.ending {
                Some(Ok(())) => return Upcoming::End,
                Some(Err(_)) => return Upcoming::Pending,
                None => match self.inlet.try_receive() {
                    Ok(batch) => self.accept(batch),
                    Err(TryRecvError::Empty) => return Upcoming::Pending,
                    Err(TryRecvError::Disconnected) => self.batch.ending = Some(Err((1, "reading broke off".into()))),
                },
            }
        }
    }

    /// The record that [`Self::peek`] has announced, and its line.
    #[inline]
    pub fn take(&mut self) -> (Record<'_>, u64) {
        let start = self.next.checked_sub(1).map_or(0, |previous| self.batch.records[previous].end);
        let Heading { class, line, end, .. } = self.batch.records[self.next];
        self.next += 1;
        (Record { class, fields: &self.batch.fields[start..end] }, line)
    }

    /// Why there will be no next record, though the file has not ended.
    pub fn problem(&self) -> Option<String> {
        let (line, problem) = self.batch.ending.as_ref().filter(|_| self.ready().is_none())?.as_ref().err()?;
        Some(format!("{}:{line}: {problem}", self.name))
    }

    pub fn skip(&mut self, line: u64, problem: &str) {
        self.skipped += 1;
        if self.skipped <= MOST_SKIPS_SHOWN {
            console::warning(&format!("{}:{line}: {problem}; it is skipped", self.name));
        }
    }

    /// Counts all times from this moment. No record has been taken yet.
    pub fn count_from(&mut self, zero: Micros) {
        self.zero = zero;
        let mut start = 0;
        for Heading { time, time_member, end, .. } in &mut self.batch.records {
            let fields = &mut self.batch.fields[std::mem::replace(&mut start, *end)..*end];
            let Some(time) = time else { continue };
            *time -= zero;
            if let Some((_, field)) = fields.iter_mut().find(|(member, _)| member == time_member) {
                *field = Datum::Time(*time);
            }
        }
    }

    fn accept(&mut self, mut batch: Batch) {
        let skipped = self.bookmark(&mut batch);
        batch.warnings.iter().for_each(|(line, warning)| console::warning(&format!("{}:{line}: {warning}", self.name)));
        (self.batch, self.next) = (batch, skipped);
        if self.zero != 0 {
            self.count_from(self.zero);
        }
    }
}
