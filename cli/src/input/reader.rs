//! Reads and decodes one file or pipe, and hands its records over in batches.

use super::clock::Scale;
use super::conventions::{Conventions, IsSettled, Spelling, Survey};
use super::origin::Format;
use super::schema::Schema;
use super::{Flaw, Problem, json, map, table};
use crate::project;
use opportune_engine::{Datum, Knowledge};
use opportune_lang::ir::{ClassId, Micros};
use std::cell::RefCell;
use std::io::{self, BufReader, Read};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

const LONGEST_RECORD: usize = 16 << 20;
const BUFFER: usize = 1 << 16;
pub const NOT_UTF8: &str = "this line is not UTF-8; save the file in that encoding";

pub struct Heading {
    pub class: ClassId,
    /// The member that holds the record's time too, or `u32::MAX`.
    pub time_member: u32,
    pub time: Option<Micros>,
    pub line: u64,
    /// Where its fields end in the batch.
    pub end: usize,
}

#[derive(Default)]
pub struct Batch {
    pub records: Vec<Heading>,
    pub fields: Vec<(u32, Datum)>,
    pub warnings: Vec<Problem>,
    pub scale: Option<Scale>,
    /// How many bytes were read for it.
    pub bytes: usize,
    /// When the last of its bytes were read.
    pub arrival: Option<Instant>,
    /// The bad record that came after these.
    pub skipped: Option<Problem>,
    /// Set in the last batch.
    pub ending: Option<Result<(), Problem>>,
}

/// Takes a batch, and says whether more are wanted.
pub type Sink = Box<dyn FnMut(Batch) -> bool>;

#[derive(Clone, Copy, PartialEq)]
pub enum Skips {
    Nothing,
    BadRecords,
    /// Also what is ambiguous.
    Everything,
}

/// The reader's end of a stream.
pub struct Outbox {
    pub batch: Batch,
    /// Bytes read since the last line or row was complete.
    pub unfinished: usize,
    sink: Sink,
    skips: Skips,
}

impl Outbox {
    /// Where the fields of the record that is being decoded start.
    #[inline]
    pub fn first(&self) -> usize {
        self.batch.records.last().map_or(0, |last| last.end)
    }

    /// Skips the record that is being decoded, or else gives the problem that ends the stream.
    #[cold]
    pub fn reject(&mut self, line: u64, flaw: Flaw) -> Result<(), Problem> {
        if self.skips == Skips::Nothing || (self.skips == Skips::BadRecords && flaw.is_ambiguity) {
            return Err((line, flaw.message));
        }
        self.batch.fields.truncate(self.first());
        self.batch.skipped = Some((line, flaw.message));
        self.send().map_err(|error| (line, error.to_string()))
    }

    fn send(&mut self) -> io::Result<()> {
        let Batch { records, fields, arrival, .. } = &self.batch;
        let next = Batch {
            records: Vec::with_capacity(records.len()),
            fields: Vec::with_capacity(fields.len()),
            arrival: *arrival,
            ..Batch::default()
        };
        let is_wanted = (self.sink)(std::mem::replace(&mut self.batch, next));
        if is_wanted { Ok(()) } else { Err(io::ErrorKind::BrokenPipe.into()) }
    }
}

/// Hands over the finished records before each read, since that may block for long.
struct Tap<'a> {
    bytes: Box<dyn Read + 'a>,
    outbox: &'a RefCell<Outbox>,
    /// Whether lines end in a bare carriage return, once the first has shown it.
    bare_returns: Option<bool>,
}

impl Read for Tap<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut outbox = self.outbox.borrow_mut();
        if !outbox.batch.records.is_empty() {
            outbox.send()?;
        }
        if outbox.unfinished > LONGEST_RECORD {
            let problem = format!("this record is longer than {} MiB, the most that one may be", LONGEST_RECORD >> 20);
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, problem));
        }
        // One byte is kept free, to see what follows a carriage return.
        let room = buffer.len() - usize::from(self.bare_returns.is_none());
        let mut count = self.bytes.read(&mut buffer[..room])?;
        if self.bare_returns.is_none()
            && let Some(end) = buffer[..count].iter().position(|byte| matches!(byte, b'\r' | b'\n'))
        {
            if buffer[end] == b'\r' && end + 1 == count {
                count += self.bytes.read(&mut buffer[count..])?;
            }
            self.bare_returns =
                Some(buffer[end] == b'\r' && !matches!(buffer[end + 1..count], [b'\n', ..] | [b'\r', b'\n', ..]));
        }
        if self.bare_returns == Some(true) {
            buffer[..count].iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        }
        (outbox.unfinished, outbox.batch.arrival) = (outbox.unfinished + count, Some(Instant::now()));
        outbox.batch.bytes += count;
        Ok(count)
    }
}

#[derive(Clone)]
pub struct Reader {
    pub knowledge: Arc<Knowledge>,
    pub spelling: Spelling,
    pub format: Format,
    /// Tables and maps always have one.
    pub class: Option<ClassId>,
    pub skips: Skips,
    /// Set for a file that can be read twice.
    pub path: Option<PathBuf>,
}

impl Reader {
    pub fn read(self, bytes: impl Read, sink: Sink) {
        let survey = self.path.is_some().then(|| self.clone().survey());
        self.read_with(bytes, Conventions::new(self.spelling.clone(), survey), sink);
    }

    fn survey(self) -> Survey {
        let reader = Self { skips: Skips::Everything, ..self };
        Box::new(move |is_settled: IsSettled| {
            let file = std::fs::File::open(reader.path.as_ref()?).ok()?;
            let conventions = Conventions::new(reader.spelling.clone(), None);
            let (shown, watched) = (conventions.shown.clone(), conventions.shown.clone());
            reader.read_with(file, conventions, Box::new(move |_| !is_settled(&watched)));
            Some(shown)
        })
    }

    fn read_with(&self, bytes: impl Read, conventions: Conventions, sink: Sink) {
        let mut schema = Schema::new(self.knowledge.clone(), conventions);
        let outbox = RefCell::new(Outbox { batch: Batch::default(), unfinished: 0, sink, skips: self.skips });
        let tap = Tap { bytes: Box::new(project::decoded(bytes)), outbox: &outbox, bare_returns: None };
        let text = BufReader::with_capacity(BUFFER, tap);
        let ending = match (self.format, self.class) {
            (Format::Table, Some(class)) => table::read(text, class, &mut schema, &outbox),
            (Format::Map, Some(class)) => map::read(text, class, &mut schema, &outbox),
            _ => json::read(text, self.class, &mut schema, &outbox),
        };
        let mut outbox = outbox.into_inner();
        outbox.batch.ending = Some(ending);
        // The run may be over, with nobody left to tell.
        let _ = outbox.send();
    }
}
