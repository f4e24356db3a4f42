//! Where a run's entries go: its output to standard output, and its trace to standard error or a file.

use crate::Stop;
use crate::console::{self, FAINT, STRONG, WORDING, plain};
use opportune_engine::Calendar;
use opportune_engine::trace::{Entry, Event};
use opportune_lang::ir::{Micros, Seconds};
use std::fs::File;
use std::io::{self, BufWriter, Seek, SeekFrom, StdoutLock, Write};
use std::path::Path;
use std::sync::Arc;

/// Of what `--keep-going` skips in one file, or in the program. The rest is only counted.
pub const MOST_SKIPS_SHOWN: u64 = 5;
const BUFFER: usize = 1 << 16;

pub struct Output {
    stdout: BufWriter<StdoutLock<'static>>,
    trace: Option<(TraceView, anstream::Stderr)>,
    trace_json: Option<Target>,
    /// Takes the `output` events in place of standard output.
    events: Option<Target>,
    /// That is a regular file, not a pipe.
    has_events_file: bool,
    /// Takes the `output` events in place of either.
    pub subject: Option<crate::network::Queue>,
    /// The run-time errors that were skipped.
    errors: u64,
    calendar: Option<Arc<Calendar>>,
}

/// A file's name for messages, and the file.
type Target = (String, BufWriter<File>);

#[derive(serde::Serialize)]
struct Dated<'a> {
    #[serde(flatten)]
    entry: &'a Entry,
    #[serde(skip_serializing_if = "Option::is_none")]
    date: Option<String>,
}

pub fn unwritable(name: &str, error: &io::Error) -> Stop {
    match error.kind() {
        io::ErrorKind::BrokenPipe => Stop::ClosedPipe,
        _ => Stop::Problem(format!("cannot write to {name}: {error}")),
    }
}

impl Output {
    /// In a resumed run, the first `kept` bytes of the events file stay, and the rest is written over.
    pub fn new(trace: bool, trace_json: Option<&Path>, events: Option<&Path>, kept: Option<u64>) -> Result<Self, Stop> {
        let open = |path: &Path, kept: Option<u64>| {
            let name = format!("`{}`", path.display());
            let length = path.metadata().map_or(Some(0), |known| known.is_file().then_some(known.len()));
            if let Some((length, kept)) = length.zip(kept).filter(|(length, kept)| length < kept) {
                return Err(Stop::Problem(format!(
                    "{name} has {length} bytes, but the journal has written {kept} to it; put that file back"
                )));
            }
            let mut file = File::options()
                .write(true)
                .create(true)
                .truncate(kept.is_none())
                .open(path)
                .map_err(|error| unwritable(&name, &error))?;
            length
                .and(kept)
                .map(|kept| file.seek(SeekFrom::Start(kept)))
                .transpose()
                .map_err(|error| unwritable(&name, &error))?;
            Ok((name, BufWriter::with_capacity(BUFFER, file)))
        };
        let events = events.filter(|path| *path != Path::new("-")).map(|path| open(path, kept)).transpose()?;
        Ok(Self {
            stdout: BufWriter::with_capacity(BUFFER, io::stdout().lock()),
            trace: trace.then(|| (TraceView::default(), anstream::stderr())),
            trace_json: trace_json.map(|path| open(path, None)).transpose()?,
            subject: None,
            errors: 0,
            calendar: None,
            has_events_file: events
                .as_ref()
                .is_some_and(|(_, file)| file.get_ref().metadata().is_ok_and(|known| known.is_file())),
            events,
        })
    }

    #[inline]
    pub fn set_calendar(&mut self, calendar: Option<&Arc<Calendar>>) {
        if calendar.map(Arc::as_ptr) != self.calendar.as_ref().map(Arc::as_ptr) {
            self.calendar = calendar.cloned();
            self.trace.iter_mut().for_each(|(view, _)| view.calendar = calendar.cloned());
        }
    }

    pub fn has_events_file(&self) -> bool {
        self.has_events_file
    }

    /// Ends the events file after what has been written, puts it on the disk, and gives its length.
    pub fn sync_events(&mut self) -> Result<u64, Stop> {
        let Some((name, file)) = self.events.as_mut().filter(|_| self.has_events_file) else { return Ok(0) };
        let length = file.stream_position().and_then(|length| {
            file.flush()?;
            file.get_ref().set_len(length)?;
            file.get_ref().sync_data().map(|()| length)
        });
        length.map_err(|error| unwritable(name, &error))
    }

    pub fn has_unflushed(&self) -> bool {
        let mut files = self.events.iter().chain(&self.trace_json);
        !self.stdout.buffer().is_empty() || files.any(|(_, file)| !file.buffer().is_empty())
    }

    pub fn write(&mut self, entry: &Entry) -> Result<(), Stop> {
        if let Event::Observed(_) = entry.event {
            return Ok(());
        }
        if let Some((name, file)) = &mut self.trace_json {
            let dated = Dated { entry, date: self.calendar.as_ref().map(|calendar| calendar.date(entry.time)) };
            let written =
                serde_json::to_writer(&mut *file, &dated).map_err(io::Error::from).and_then(|()| file.write_all(b"\n"));
            written.map_err(|error| unwritable(name, &error))?;
        }
        if let (Event::Output { json }, Some((name, file))) = (&entry.event, &mut self.events) {
            writeln!(file, "{json}").map_err(|error| unwritable(name, &error))?;
        } else if let (Event::Output { json }, Some(subject)) = (&entry.event, &self.subject) {
            subject.push(None, json.clone());
        } else if let Event::Printed { text } | Event::Output { json: text } = &entry.event {
            let written = self.stdout.write_all(text.as_bytes()).and_then(|()| self.stdout.write_all(b"\n"));
            // With a trace, both streams often share a terminal and must keep their order.
            let flushed = written.and_then(|()| if self.trace.is_some() { self.stdout.flush() } else { Ok(()) });
            flushed.map_err(|error| unwritable("standard output", &error))?;
        } else if let Some((view, stderr)) = &mut self.trace {
            stderr.write_all(view.lines(entry).as_bytes()).map_err(|error| unwritable("standard error", &error))?;
        } else if let Event::Skipped { place, error, .. } = &entry.event {
            self.errors += 1;
            if self.errors <= MOST_SKIPS_SHOWN {
                console::warning(&format!("{place}: {error}; it is skipped"));
            }
        }
        Ok(())
    }

    pub fn flush(&mut self) -> Result<(), Stop> {
        for (name, file) in self.events.iter_mut().chain(&mut self.trace_json) {
            file.flush().map_err(|error| unwritable(name, &error))?;
        }
        self.stdout.flush().map_err(|error| unwritable("standard output", &error))
    }
}

/// The trace as people read it.
#[derive(Default)]
pub struct TraceView {
    shown_time: Option<Micros>,
    /// In a dated run, each new time is headed by its date.
    pub calendar: Option<Arc<Calendar>>,
}

impl TraceView {
    pub fn lines(&mut self, Entry { cycle, time, agent, event }: &Entry) -> String {
        let agent = agent.as_ref().map(|name| format!("{name}: ")).unwrap_or_default();
        let is_new_time = self.shown_time.replace(*time) != Some(*time);
        let clock = format!("{}s", Seconds(*time));
        let date = self.calendar.as_ref().filter(|_| is_new_time).map(|calendar| calendar.date(*time));
        let date = date.map(|date| format!("{FAINT}{date}{FAINT:#}\n")).unwrap_or_default();
        let Event::Executed(choice) = event else {
            return format!(
                "{date}{:>9}           {agent}{}\n",
                if is_new_time { &clock } else { "" },
                WORDING.change(event)
            );
        };
        let (number, sentence, why) = (format!("#{cycle}"), plain(&choice.sentence), plain(&choice.rationale()));
        format!("{date}{clock:>9} {number:>6}  {agent}{STRONG}{sentence}{STRONG:#}  {FAINT}{why}{FAINT:#}\n")
    }
}
