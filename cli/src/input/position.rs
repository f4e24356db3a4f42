//! How far each file or pipe has been taken, and finding that place again in a resumed run.

use super::Stream;
use super::reader::{Batch, Heading};
use super::source::Source;
use opportune_engine::Datum;
use opportune_lang::diagnostic::counted;
use opportune_lang::ir::Micros;
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Positions {
    /// The moment that is 0s.
    zero: Option<Micros>,
    sources: Vec<Position>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Position {
    taken: u64,
    /// Digests of the first and of the last of those records.
    first: u32,
    last: u32,
    /// A pipe has brought its first record more than once.
    repeats: bool,
    /// Where to read on in the stream that keeps a subject, or else 0.
    place: u64,
}

impl Positions {
    pub(super) fn place(&self, source: usize) -> u64 {
        self.sources.get(source).map_or(0, |position| position.place)
    }
}

/// What a pipe brings in a resumed run.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Pipes {
    /// All records again, from the first
    Restart,
    /// Only new records
    Continue,
}

/// Follows a source, batch by batch.
#[derive(Default)]
pub struct Bookmark {
    /// Up to the current batch.
    position: Position,
    /// While a resumed source is still on its way there.
    sought: Option<Position>,
    pipes: Option<Pipes>,
    /// The program is the one that the digests were made under.
    verifies: bool,
}

impl Batch {
    /// `zero` has been taken from its times.
    fn digest(&self, index: usize, zero: Micros) -> u32 {
        let Heading { class, time_member, time, end, .. } = self.records[index];
        let fields = &self.fields[index.checked_sub(1).map_or(0, |previous| self.records[previous].end)..end];
        let fields: Vec<&(u32, Datum)> = fields.iter().filter(|(member, _)| *member != time_member).collect();
        crc32fast::hash(&rmp_serde::to_vec(&(class, time.map(|time| time + zero), fields)).unwrap_or_default())
    }
}

impl Source {
    pub(super) fn position(&self) -> Position {
        let Some(Bookmark { position, sought, .. }) = &self.bookmark else { return Position::default() };
        let last = self.next.checked_sub(1).map_or(position.last, |last| self.batch.digest(last, self.zero));
        let line = self.next.checked_sub(1).map_or(0, |last| self.batch.records[last].line);
        let place = self.places.as_ref().map_or(0, |places| places.after(line));
        Position { place, ..sought.unwrap_or(Position { taken: position.taken + self.next as u64, last, ..*position }) }
    }

    /// Notes a batch that is to follow the current one, and gives how many of its records an earlier process has taken.
    pub(super) fn bookmark(&mut self, batch: &mut Batch) -> usize {
        let (reached, is_file) = (self.position(), self.is_file);
        let Some(bookmark) = &mut self.bookmark else { return 0 };
        if bookmark.sought.is_none() {
            bookmark.position = reached;
        } else {
            bookmark.position.taken += self.next as u64;
        }
        bookmark.seek(batch, is_file).unwrap_or_else(|problem| {
            let line = batch.records.first().map_or(1, |record| record.line);
            *batch = Batch { ending: Some(Err((line, problem))), ..Batch::default() };
            0
        })
    }
}

impl Bookmark {
    fn seek(&mut self, batch: &Batch, is_file: bool) -> Result<usize, String> {
        let (count, is_start) = (batch.records.len(), self.position.taken == 0);
        let first = (is_start && count > 0).then(|| batch.digest(0, 0));
        if let Some(sought) = self.sought.filter(|_| !is_file && is_start && (count > 0 || batch.ending.is_some())) {
            let is_plain = batch.records.first().is_some_and(|record| record.time.is_some())
                || (sought.taken > 1 && !sought.repeats);
            let restarts = match (self.pipes, first == Some(sought.first)) {
                (Some(pipes), _) => pipes == Pipes::Restart,
                (None, false) if self.verifies || count == 0 => false,
                (None, true) if is_plain => true,
                _ => return Err("the resumed run cannot tell whether this pipe starts over; say so with `--pipes restart` or `--pipes continue`".into()),
            };
            if !restarts {
                (self.position, self.sought) = (sought, None);
            }
        }
        self.position.first = first.filter(|_| self.position.taken == 0).unwrap_or(self.position.first);
        if !is_file && !self.position.repeats {
            self.position.repeats = (usize::from(self.position.taken == 0)..count)
                .any(|index| batch.digest(index, 0) == self.position.first);
        }
        let Some(sought) = self.sought else { return Ok(0) };
        let (left, records) = (sought.taken - self.position.taken, counted(sought.taken, "record"));
        match usize::try_from(left).ok().filter(|left| *left <= count) {
            Some(left)
                if self.verifies && (self.position.first, batch.digest(left - 1, 0)) != (sought.first, sought.last) =>
            {
                Err(format!(
                    "this is not the input that the journal has taken {records} of; it may grow only at its end"
                ))
            }
            Some(left) => {
                self.sought = None;
                Ok(left)
            }
            None if matches!(batch.ending, Some(Ok(()))) => {
                Err(format!("the journal has taken {records} from here, and now there are fewer"))
            }
            None => Ok(count),
        }
    }
}

impl Stream {
    /// Call this before the first record is looked at.
    pub fn keep_positions(&mut self, pipes: Option<Pipes>) {
        for source in &mut self.sources {
            let pipes = if source.is_subject { Some(Pipes::Continue) } else { pipes };
            source.bookmark = Some(Bookmark { pipes, ..Bookmark::default() });
        }
    }

    pub fn positions(&self) -> Positions {
        Positions {
            zero: self.start.map(|(.., zero)| zero).or(self.zero),
            sources: self.sources.iter().map(Source::position).collect(),
        }
    }

    /// Leaves out what an earlier process has taken.
    pub fn resume(&mut self, positions: &Positions, verifies: bool) {
        self.zero = positions.zero;
        for (bookmark, position) in
            self.sources.iter_mut().filter_map(|source| source.bookmark.as_mut()).zip(&positions.sources)
        {
            (bookmark.sought, bookmark.verifies) = (Some(*position).filter(|position| position.taken > 0), verifies);
        }
    }

    /// The record taken last was rejected, so it is to come again once it is mended.
    pub fn give_back(&mut self) {
        self.taken.into_iter().for_each(|(source, _)| self.sources[source].next -= 1);
    }
}
