//! The Language Server Protocol, on standard input and output.
//!
//! Programs are analysed on a thread of their own. Meanwhile completion and signature help are answered from the
//! last analysis, and other requests wait for the new one.

mod capabilities;
mod diagnostics;
mod documents;
mod kinds;
mod positions;
mod requests;

use crate::workspace::{Programs, Read};
use documents::Documents;
use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value, json};
use std::io::{self, Write};
use std::sync::mpsc::{self, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

/// An analysis starts after this much silence. Keystrokes that have queued up then share one, and the completion that
/// comes with a keystroke does not compete with it for a core.
const LULL: Duration = Duration::from_millis(2);

enum Event {
    Received(io::Result<Option<Message>>),
    /// The job of this number is done.
    Analysed(u64),
}

/// Why a request gets no result.
struct Refusal(ErrorCode, String);

impl From<serde_json::Error> for Refusal {
    fn from(error: serde_json::Error) -> Self {
        Self(ErrorCode::InvalidParams, error.to_string())
    }
}

impl From<String> for Refusal {
    fn from(reason: String) -> Self {
        Self(ErrorCode::RequestFailed, reason)
    }
}

#[derive(PartialEq)]
enum Phase {
    Uninitialized,
    Running,
    ShutDown,
}

struct Server {
    phase: Phase,
    documents: Documents,
    published: diagnostics::Published,
    events: Sender<Event>,
    jobs: u64,
    running: Option<JoinHandle<Programs>>,
    waiting: Vec<Request>,
}

/// Serves until the client exits, and says whether it asked for a shutdown first.
pub fn serve(read: Read) -> io::Result<bool> {
    let (events, inbox) = mpsc::channel();
    let reader = events.clone();
    std::thread::spawn(move || {
        loop {
            let received = Message::read(&mut io::stdin().lock());
            let is_last =
                received.as_ref().map_or_else(|error| error.kind() != io::ErrorKind::InvalidData, Option::is_none);
            if reader.send(Event::Received(received)).is_err() || is_last {
                return;
            }
        }
    });
    let (documents, published) = (Documents::new(read), Default::default());
    let mut server = Server {
        phase: Phase::Uninitialized,
        documents,
        published,
        events,
        jobs: 0,
        running: None,
        waiting: Vec::new(),
    };
    loop {
        let event = match inbox.recv_timeout(LULL) {
            Ok(event) => event,
            Err(_) => server.start_job().and_then(|()| inbox.recv().map_err(io::Error::other))?,
        };
        match event {
            Event::Analysed(job) if job == server.jobs => server.finish_job()?,
            Event::Analysed(_) | Event::Received(Ok(Some(Message::Response(_)))) => {}
            Event::Received(Ok(Some(Message::Request(request)))) => server.request(request)?,
            Event::Received(Ok(Some(Message::Notification(note)))) if note.method != "exit" => {
                server.notification(note)?
            }
            Event::Received(Ok(_)) => return server.catch_up().map(|()| server.phase == Phase::ShutDown),
            Event::Received(Err(error)) if error.kind() == io::ErrorKind::InvalidData => refuse_malformed(&error)?,
            Event::Received(Err(error)) => return Err(error),
        }
    }
}

fn send(message: impl Into<Message>) -> io::Result<()> {
    message.into().write(&mut io::stdout().lock())
}

fn respond(request: Request, answer: Result<Value, Refusal>) -> io::Result<()> {
    send(match answer {
        Ok(result) => Response { id: request.id, response_result: Ok(result) },
        Err(Refusal(code, message)) => Response::new_err(request.id, code as i32, message),
    })
}

/// The answer needs a null id, which `lsp_server` cannot write.
fn refuse_malformed(error: &io::Error) -> io::Result<()> {
    let message: String = error.to_string().chars().take(300).collect();
    let body =
        json!({"jsonrpc": "2.0", "id": null, "error": {"code": ErrorCode::ParseError as i32, "message": message}})
            .to_string();
    let mut stdout = io::stdout().lock();
    write!(stdout, "Content-Length: {}\r\n\r\n{body}", body.len()).and_then(|()| stdout.flush())
}

impl Server {
    fn start_job(&mut self) -> io::Result<()> {
        if self.running.is_none() && self.documents.workspace.is_changed() {
            self.jobs += 1;
            let (job, number, events) = (self.documents.workspace.job(), self.jobs, self.events.clone());
            self.running = Some(std::thread::Builder::new().stack_size(8 << 20).spawn(move || {
                let programs = job.run();
                events.send(Event::Analysed(number)).ok();
                programs
            })?);
        }
        Ok(())
    }

    fn finish_job(&mut self) -> io::Result<()> {
        let Some(running) = self.running.take() else { return Ok(()) };
        let programs = running.join().map_err(|_| io::Error::other("the analysis failed"))?;
        let replaced = self.documents.workspace.install(programs);
        if !self.documents.workspace.is_changed() {
            self.published.update(&self.documents).into_iter().try_for_each(send)?;
            for request in std::mem::take(&mut self.waiting) {
                let answer = requests::answer(&mut self.documents, &request);
                respond(request, answer)?;
            }
        }
        // Freeing a large program would hold up the next request.
        std::thread::Builder::new().stack_size(8 << 20).spawn(move || drop(replaced)).map(drop)
    }

    /// Answers the waiting requests, which are about the text as it is now.
    fn catch_up(&mut self) -> io::Result<()> {
        while !self.waiting.is_empty() {
            self.start_job()?;
            self.finish_job()?;
        }
        Ok(())
    }

    fn request(&mut self, request: Request) -> io::Result<()> {
        let is_behind = self.running.is_some() || self.documents.workspace.is_changed();
        let answer = match (&self.phase, request.method.as_str()) {
            (Phase::Uninitialized, "initialize") => {
                self.phase = Phase::Running;
                Ok(capabilities::negotiate(&mut self.documents, &request.params))
            }
            (Phase::Uninitialized, _) => {
                Err(Refusal(ErrorCode::ServerNotInitialized, "send `initialize` first".into()))
            }
            (Phase::ShutDown, _) => Err(Refusal(ErrorCode::InvalidRequest, "the server has shut down".into())),
            (_, "initialize") => Err(Refusal(ErrorCode::InvalidRequest, "the server is initialized already".into())),
            (_, "shutdown") => {
                self.catch_up()?;
                self.phase = Phase::ShutDown;
                Ok(Value::Null)
            }
            _ if !is_behind => requests::answer(&mut self.documents, &request),
            _ => match requests::answer_early(&mut self.documents, &request) {
                Some(result) => Ok(result),
                None => {
                    self.waiting.push(request);
                    return Ok(());
                }
            },
        };
        respond(request, answer)
    }

    fn notification(&mut self, Notification { method, params }: Notification) -> io::Result<()> {
        match method.as_str() {
            _ if self.phase != Phase::Running => Ok(()),
            "initialized" => capabilities::watch_files(&self.documents).map_or(Ok(()), send),
            "$/cancelRequest" => {
                let mut cancelled = self.waiting.extract_if(.., |request| json!(request.id) == params["id"]);
                cancelled.try_for_each(|request| {
                    respond(request, Err(Refusal(ErrorCode::RequestCanceled, "cancelled".into())))
                })
            }
            _ => {
                self.catch_up()?;
                self.documents.notice(&method, params).or_else(|error| {
                    send(Notification::new(
                        "window/logMessage".into(),
                        json!({"type": 1, "message": format!("{method}: {error}")}),
                    ))
                })
            }
        }
    }
}
