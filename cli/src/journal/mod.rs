//! `--journal`: a run that survives a crash. Nothing leaves the process before all that led to it is on the disk, so
//! whatever the outside has seen, a resumed run does again.

mod folder;
mod replay;
mod resume;
mod segment;

pub use replay::{open_for_prompt, replay};
pub use segment::Status;

use crate::Stop;
use crate::input::{Positions, Stream};
use crate::options::RunOptions;
use crate::output::Output;
use folder::Writer;
use opportune_engine::Agent;
use opportune_engine::trace::{Entry, Event};
use segment::{Batch, Header, Identity, Segment, Tally};
use std::time::{Duration, Instant};

/// The longest that moves wait for more to share their write: with nobody waiting, with output that someone may be
/// waiting for, and with such output in real time.
const GATHERING: [Duration; 3] = [Duration::from_millis(100), Duration::from_millis(20), Duration::from_millis(1)];
const MOST_HELD: usize = 1 << 14;
const LARGEST_BATCH: usize = 4 << 20;
/// A snapshot is taken after so many turns, or once the moves outweigh both the last one and this many bytes.
const SNAPSHOT_TURNS: u64 = 250_000;
const SNAPSHOT_BYTES: u64 = 4 << 20;

pub struct Journal {
    writer: Writer,
    run: Identity,
    is_realtime: bool,
    /// The most bytes that its segments may have in all.
    size: u64,
    /// The last segment, until the run is resumed from it.
    past: Option<Segment>,
    /// A new run's first snapshot, until the run has started.
    first: Option<Vec<u8>>,
    /// What the last batch said, without its moves.
    written: Batch,
    last_commit: Instant,
    /// The entries that wait for the next commit.
    held: Vec<Entry>,
    /// A call is about to go out, or has been answered.
    pub is_urgent: bool,
    outlet: Outlet,
    snapshot: LastSnapshot,
}

struct LastSnapshot {
    bytes: u64,
    /// Of the batches since.
    logged: u64,
    turns: u64,
    /// Another is not worth its time before this.
    rests_until: Instant,
}

/// Numbers what goes out, and leaves out what a pipe has had already.
#[derive(Default)]
struct Outlet {
    tally: Tally,
    delivered: u64,
}

impl Outlet {
    fn write(&mut self, mut entry: Entry, output: &mut Output) -> Result<(), Stop> {
        let is_event = matches!(entry.event, Event::Output { .. });
        if is_event || matches!(entry.event, Event::Printed { .. }) {
            self.tally = Tally { lines: self.tally.lines + 1, events: self.tally.events + u64::from(is_event) };
            match &mut entry.event {
                Event::Output { .. } if output.has_events_file() => {}
                _ if self.tally.lines <= self.delivered => return Ok(()),
                Event::Output { json } => json.insert_str(json.len() - 1, &format!(",\"@id\":{}", self.tally.events)),
                _ => {}
            }
        }
        output.write(&entry)
    }
}

impl Journal {
    /// Locks the folder, and reads what an earlier process left there.
    pub fn open(options: &RunOptions) -> Result<Option<Self>, Stop> {
        let Some(path) = &options.journal else { return Ok(None) };
        let writer = Writer::lock(path)?;
        let past = writer.folder.numbers.last().map(|last| writer.folder.segment(*last)).transpose()?;
        let own =
            Identity { began: jiff::Timestamp::now().as_microsecond(), options: resume::binding_options(options) };
        let run = past.as_ref().map_or(own.clone(), |past| past.header.run.clone());
        resume::refuse_other_options(&run, &own).map_err(|cause| writer.folder.refusal(&cause))?;
        let now = Instant::now();
        Ok(Some(Self {
            outlet: Outlet {
                delivered: writer.folder.progress.map_or(0, |progress| progress.delivered),
                ..Outlet::default()
            },
            writer,
            run,
            is_realtime: options.realtime,
            size: options.journal_size,
            past,
            first: None,
            written: Batch::default(),
            last_commit: now,
            held: Vec::new(),
            is_urgent: false,
            snapshot: LastSnapshot { bytes: 0, logged: 0, turns: 0, rests_until: now },
        }))
    }

    /// When the run first began, in microseconds since 1970. It also tells the run from others.
    pub fn began(&self) -> i64 {
        self.run.began
    }

    /// A new agent, before its facts. Nothing is written until [`Self::begin`], so a bad fact leaves no journal.
    pub fn prepare(&mut self, agent: &mut Agent) {
        self.first = Some(agent.snapshot());
        agent.record();
    }

    /// The agent has started.
    pub fn begin(&mut self, agent: &mut Agent, input: Option<&Stream>) -> Result<(), Stop> {
        let Some(snapshot) = self.first.take() else { return Ok(()) };
        // A segment with no start in it would resume a run that has none.
        self.written =
            Batch { end: agent.mark(), input: input.map(Stream::positions).unwrap_or_default(), ..Batch::default() };
        self.write_header(Batch { moves: agent.take_moves(), ..self.written.clone() }, snapshot, false, 0)
    }

    #[inline]
    pub fn hold(&mut self, entry: Entry) {
        self.is_urgent |= matches!(entry.event, Event::Called { .. });
        self.held.push(entry);
    }

    /// How long the next commit may still wait. `is_idle` says that the agent has nothing else to do.
    pub fn patience(&self, agent: &Agent, is_idle: bool) -> Option<Duration> {
        let is_pressing = self.is_urgent || self.held.len() > MOST_HELD || agent.recorded() > LARGEST_BATCH;
        let haste = if is_idle || !self.held.is_empty() { 1 + usize::from(self.is_realtime) } else { 0 };
        GATHERING[haste]
            .checked_sub(self.last_commit.elapsed())
            .filter(|_| !(is_pressing || (is_idle && self.is_realtime)))
    }

    /// Makes the run so far durable, and then lets its output go.
    pub fn commit(
        &mut self,
        agent: &mut Agent,
        input: Option<&Stream>,
        output: &mut Output,
        status: Status,
    ) -> Result<(), Stop> {
        let is_open = self.first.is_none() && self.written.status != Status::Ended;
        if is_open && (agent.recorded() > 0 || (agent.mark(), status) != (self.written.end, self.written.status)) {
            let input = input.map_or_else(Positions::default, Stream::positions);
            let batch = Batch { moves: agent.take_moves(), end: agent.mark(), input, status, is_closed: false };
            let frame = segment::frame(&batch);
            self.writer.append(&frame)?;
            self.snapshot.logged += frame.len() as u64;
            self.written = Batch { moves: Vec::new(), ..batch };
        }
        self.release(output)?;
        if is_open && status == Status::Going && self.wants_snapshot(agent) {
            self.take_snapshot(agent, output, true)?;
        }
        (self.last_commit, self.is_urgent) = (Instant::now(), false);
        Ok(())
    }

    /// After the last commit. From here on, the `--output` file is the user's again.
    pub fn close(&mut self, output: &mut Output) -> Result<(), Stop> {
        output.sync_events()?;
        if std::mem::replace(&mut self.written.is_closed, true) {
            return Ok(());
        }
        self.writer.append(&segment::frame(&self.written))
    }

    fn release(&mut self, output: &mut Output) -> Result<(), Stop> {
        self.held.drain(..).try_for_each(|entry| self.outlet.write(entry, output))?;
        output.flush()?;
        if self.is_closed() {
            return Ok(());
        }
        self.writer.note_progress(self.outlet.delivered.max(self.outlet.tally.lines))
    }

    fn wants_snapshot(&self, agent: &Agent) -> bool {
        let last = &self.snapshot;
        last.logged > last.bytes.max(SNAPSHOT_BYTES.min(self.size / 4))
            || (agent.statistics().turns - last.turns > SNAPSHOT_TURNS && Instant::now() > last.rests_until)
    }

    fn take_snapshot(&mut self, agent: &Agent, output: &mut Output, continues: bool) -> Result<(), Stop> {
        let began = Instant::now();
        let state = Batch { end: agent.mark(), status: Status::Going, ..self.written.clone() };
        self.write_header(state, agent.snapshot(), continues, output.sync_events()?)?;
        (self.snapshot.turns, self.snapshot.rests_until) =
            (agent.statistics().turns, Instant::now() + 10 * began.elapsed());
        Ok(())
    }

    fn write_header(
        &mut self,
        state: Batch,
        snapshot: Vec<u8>,
        continues: bool,
        output_length: u64,
    ) -> Result<(), Stop> {
        (self.snapshot.bytes, self.snapshot.logged) = (snapshot.len() as u64, state.moves.len() as u64);
        let header =
            Header { run: self.run.clone(), continues, tally: self.outlet.tally, output_length, state, snapshot };
        self.writer.begin(&segment::opening(&header), self.size)
    }
}
