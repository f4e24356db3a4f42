//! Records from files and pipes. A thread reads and decodes them while the agent works.

mod clock;
mod json;
mod schema;
mod table;

use crate::{Stop, console, project};
use opportune_engine::explain::Moment;
use opportune_engine::{Datum, Feed, Knowledge, Record, Upcoming};
use opportune_lang::ir::{ClassId, Micros};
use schema::Schema;
use std::cell::RefCell;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, TryRecvError, sync_channel};
use std::time::Duration;

const LONGEST_RECORD: usize = 16 << 20;
const BUFFER: usize = 1 << 16;
/// A file of this size is read in less time than a thread takes to start, and its batches all fit in the channel.
const TINY: u64 = 4_096;

/// What `--facts` or `--input` names.
#[derive(Debug, Clone)]
pub struct Origin {
    /// The concept of the records that name none.
    concept: Option<String>,
    pub path: PathBuf,
}

impl Origin {
    pub fn parse(written: &str) -> Result<Self, String> {
        let (concept, path) = match written
            .split_once('=')
            .filter(|(concept, _)| !concept.contains(['/', '\\', '.']) && !Path::new(written).exists())
        {
            Some((concept, path)) => (Some(concept.to_string()), path),
            None => (None, written),
        };
        let origin = Self { concept, path: path.into() };
        if origin.concept.is_none() && origin.has_extension(&["csv", "tsv"]) {
            return Err(format!("say what the rows of a table are, as in `reading={path}`"));
        }
        Ok(origin)
    }

    pub fn is_stdin(&self) -> bool {
        self.path == Path::new("-")
    }

    fn has_extension(&self, extensions: &[&str]) -> bool {
        self.path.extension().is_some_and(|own| extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
    }
}

/// A line's number, and what is wrong with it.
type Problem = (u64, String);

struct Heading {
    class: ClassId,
    time: Option<Micros>,
    line: u64,
    /// Where its fields end in the batch.
    end: usize,
}

#[derive(Default)]
struct Batch {
    records: Vec<Heading>,
    fields: Vec<(u32, Datum)>,
    warnings: Vec<Problem>,
    /// Set in the last batch.
    ending: Option<Result<(), Problem>>,
}

/// The reading thread's end of a stream.
struct Outbox {
    batch: Batch,
    sender: SyncSender<Batch>,
    /// Bytes read since the last line or row was complete.
    unfinished: usize,
}

impl Outbox {
    /// Ends the record whose fields were pushed last.
    fn close(&mut self, class: ClassId, time: Option<Micros>, line: u64) {
        self.batch.records.push(Heading { class, time, line, end: self.batch.fields.len() });
    }

    fn send(&mut self) -> io::Result<()> {
        let Batch { records, fields, .. } = &self.batch;
        let next = Batch {
            records: Vec::with_capacity(records.len()),
            fields: Vec::with_capacity(fields.len()),
            ..Batch::default()
        };
        self.sender.send(std::mem::replace(&mut self.batch, next)).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }
}

/// Hands over the finished records before each read, since that may block for long.
struct Tap<'a> {
    bytes: Box<dyn Read + 'a>,
    outbox: &'a RefCell<Outbox>,
}

impl Read for Tap<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut outbox = self.outbox.borrow_mut();
        if !outbox.batch.records.is_empty() {
            outbox.send()?;
        }
        if outbox.unfinished > LONGEST_RECORD {
            return Err(io::Error::other(format!(
                "this record is longer than {} MiB, the most that one may be",
                LONGEST_RECORD >> 20
            )));
        }
        self.bytes.read(buffer).inspect(|count| outbox.unfinished += count)
    }
}

pub struct Stream {
    name: String,
    timed: bool,
    receiver: Receiver<Batch>,
    batch: Batch,
    /// The next record of the batch.
    next: usize,
    /// The line of the record taken last.
    line: Option<u64>,
}

impl Stream {
    pub fn open(origin: &Origin, knowledge: &Arc<Knowledge>, time_field: Option<String>) -> Result<Self, Stop> {
        let is_stdin = origin.is_stdin();
        let name = if is_stdin { "standard input".into() } else { origin.path.display().to_string() };
        let open =
            || std::fs::File::open(&origin.path).map_err(|error| Stop::Problem(project::unreadable(&name, &error)));
        let file = (!is_stdin).then(open).transpose()?;
        let size = file
            .as_ref()
            .and_then(|file| file.metadata().ok())
            .filter(|known| known.is_file())
            .map(|known| known.len());
        let is_tiny = size.is_some_and(|size| (1..=TINY).contains(&size));
        let bytes: Box<dyn Read + Send> = match file {
            Some(file) => Box::new(file.take(if is_tiny { TINY } else { u64::MAX })),
            None => Box::new(io::stdin()),
        };
        let timed = time_field.is_some();
        let mut schema = Schema::new(knowledge.clone(), time_field);
        let class = origin
            .concept
            .as_ref()
            .map(|concept| schema.class(concept))
            .transpose()
            .map_err(|problem| Stop::Problem(format!("{name}: {problem}")))?;
        let table = class.filter(|_| !origin.has_extension(&["jsonl", "ndjson", "json"]));
        let (sender, receiver) = sync_channel(8);
        let read = move || {
            let outbox = RefCell::new(Outbox { batch: Batch::default(), sender, unfinished: 0 });
            let text =
                BufReader::with_capacity(BUFFER, Tap { bytes: Box::new(project::decoded(bytes)), outbox: &outbox });
            let ending = match table {
                Some(class) => table::read(text, class, &mut schema, &outbox),
                None => json::read(text, class, &mut schema, &outbox),
            };
            let mut outbox = outbox.into_inner();
            outbox.batch.ending = Some(ending);
            // The run may be over, with nobody left to tell.
            let _ = outbox.send();
        };
        if is_tiny {
            read();
        } else {
            std::thread::Builder::new()
                .spawn(read)
                .map_err(|error| Stop::Problem(project::unreadable(&name, &error)))?;
        }
        Ok(Self { name, timed, receiver, batch: Batch::default(), next: 0, line: None })
    }

    /// The file and line of the record taken last.
    pub fn place(&self) -> Option<String> {
        Some(format!("{}:{}", self.name, self.line?))
    }

    fn accept(&mut self, batch: Batch) {
        batch.warnings.iter().for_each(|(line, warning)| console::warning(&format!("{}:{line}: {warning}", self.name)));
        (self.batch, self.next) = (batch, 0);
    }

    /// After [`Upcoming::Pending`]: waits for more, or reports why there will be none.
    pub fn wait(&mut self, patience: Duration) -> Result<(), Stop> {
        if let Some(Err((line, problem))) = &self.batch.ending {
            return Err(Stop::Problem(format!("{}:{line}: {problem}", self.name)));
        }
        match self.receiver.recv_timeout(patience) {
            Ok(batch) => self.accept(batch),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => {
                return Err(Stop::Problem(format!("reading {} broke off", self.name)));
            }
        }
        Ok(())
    }
}

impl Feed for Stream {
    fn is_timed(&self) -> bool {
        self.timed
    }

    #[inline]
    fn peek(&mut self) -> Upcoming {
        loop {
            match (self.batch.records.get(self.next), &self.batch.ending) {
                (Some(record), _) => return record.time.map_or(Upcoming::Untimed, Upcoming::At),
                (None, Some(Ok(()))) => return Upcoming::End,
                (None, Some(Err(_))) => return Upcoming::Pending,
                (None, None) => match self.receiver.try_recv() {
                    Ok(batch) => self.accept(batch),
                    Err(TryRecvError::Empty | TryRecvError::Disconnected) => return Upcoming::Pending,
                },
            }
        }
    }

    #[inline]
    fn take(&mut self, _: Moment) -> Record<'_> {
        let start = self.next.checked_sub(1).map_or(0, |previous| self.batch.records[previous].end);
        let record = &self.batch.records[self.next];
        (self.next, self.line) = (self.next + 1, Some(record.line));
        Record { class: record.class, fields: &self.batch.fields[start..record.end] }
    }
}
