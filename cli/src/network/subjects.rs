//! Subjects as input and output. If a stream of the user's keeps a subject, it is used, and a break loses nothing.

use super::link::{Link, fresh_id};
use super::outbox::Batches;
use super::tail::Tail;
use crate::console;
use async_nats::jetstream::consumer::{DeliverPolicy, push};
use async_nats::jetstream::context::GetStreamByNameErrorKind;
use async_nats::jetstream::message::PublishMessage;
use async_nats::jetstream::stream::{Info, RetentionPolicy};
use futures_util::StreamExt;
use opportune_lang::diagnostic::counted;
use std::collections::VecDeque;
use std::io::{Cursor, Read};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;
use tokio::sync::mpsc::{Receiver, Sender, channel};

/// How many messages may wait for the thread that decodes them.
const LEAD: usize = 256;

/// A subject's messages as JSON Lines, one line each.
pub struct Lines {
    messages: Receiver<Vec<u8>>,
    line: Cursor<Vec<u8>>,
    pub places: Option<Places>,
}

impl Read for Lines {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        if self.line.position() == self.line.get_ref().len() as u64 {
            // The task that fails ends the run. An end of the input would say that all has come.
            let Some(line) = self.messages.blocking_recv() else {
                loop {
                    std::thread::park();
                }
            };
            self.line = Cursor::new(line);
        }
        self.line.read(buffer)
    }
}

/// For a journal: where to read on in the stream after each line, from the last line that was taken.
#[derive(Clone)]
pub struct Places(Arc<Mutex<(u64, VecDeque<u64>)>>);

impl Places {
    fn push(&self, next: u64) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).1.push_back(next);
    }

    /// Forgets the lines before this one, and takes an earlier one for the last that was asked about.
    pub fn after(&self, line: u64) -> u64 {
        let (first, places) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        while *first < line && places.len() > 1 {
            places.pop_front();
            *first += 1;
        }
        places[0]
    }
}

/// The space keeps a message from passing for a byte-order mark.
fn line(payload: &[u8]) -> Vec<u8> {
    let flat = payload.iter().map(|byte| if matches!(byte, b'\r' | b'\n') { b' ' } else { *byte });
    [b' '].into_iter().chain(flat).chain([b'\n']).collect()
}

/// Whether all that is published on `subject` is on `pattern` too.
fn covers(pattern: &str, subject: &str) -> bool {
    let mut tokens = subject.split('.');
    for wanted in pattern.split('.') {
        match (wanted, tokens.next()) {
            (">", Some(_)) => return true,
            (_, Some(token)) if token == wanted || (wanted == "*" && token != ">") => {}
            _ => return false,
        }
    }
    tokens.next().is_none()
}

/// The stream that keeps all of the subject.
pub async fn keeper(link: &Link, subject: &str) -> Result<Option<Info>, String> {
    if !link.client.server_info().jetstream {
        return Ok(None);
    }
    let name = match link.jetstream.stream_by_subject(subject).await {
        Ok(name) => name,
        // The account has no JetStream, or no such stream.
        Err(error) if error.kind() != GetStreamByNameErrorKind::Request => return Ok(None),
        Err(error) => return Err(format!("cannot ask {} about `{subject}`: {error}", link.server)),
    };
    let stream = link.persist("look at a stream", || link.jetstream.get_stream(&name)).await?;
    Ok(Some(stream.cached_info()).filter(|info| info.config.subjects.iter().any(|kept| covers(kept, subject))).cloned())
}

enum Reading {
    Plain(async_nats::Subscriber),
    Kept(Box<Tail>),
}

/// Where a journalled run reads on, given the place that it had reached, which is 0 in a new run.
fn journalled_start(stream: &Info, subject: &str, reached: u64) -> Result<u64, String> {
    let (name, first, end) = (&stream.config.name, stream.state.first_sequence, stream.state.last_sequence + 1);
    if stream.config.retention != RetentionPolicy::Limits {
        return Err(format!(
            "the stream `{name}` deletes what is read, so a crash would lose input; with --journal, keep `{subject}` in a stream whose retention is `limits`"
        ));
    }
    if reached > end {
        return Err(format!(
            "the stream `{name}` now has fewer messages than the journal has read; use another folder"
        ));
    }
    if reached > 0 && first > reached {
        console::warning(&format!(
            "the stream `{name}` has dropped up to {} that this run had not read",
            counted(first - reached, "message")
        ));
    }
    Ok(if reached == 0 { end } else { reached })
}

/// Gives all that is published from now on, or from where a journal has `reached`, and the task that reads it.
pub async fn subscribe(
    link: &Link,
    subject: &str,
    reached: Option<u64>,
) -> Result<(Lines, impl Future<Output = Result<(), String>> + use<>), String> {
    let mut places = None;
    let reading = match keeper(link, subject).await? {
        Some(stream) => {
            let start = reached.map(|reached| journalled_start(&stream, subject, reached)).transpose()?;
            places = start.map(|start| Places(Arc::new(Mutex::new((0, [start].into())))));
            let deliver_policy = match stream.config.retention {
                RetentionPolicy::WorkQueue => DeliverPolicy::All,
                _ => DeliverPolicy::ByStartSequence { start_sequence: start.unwrap_or(stream.state.last_sequence + 1) },
            };
            let config = push::Config {
                name: Some(format!("opportune-{}", fresh_id(link))),
                filter_subject: subject.into(),
                deliver_policy,
                max_ack_pending: LEAD as i64,
                inactive_threshold: Duration::from_secs(5),
                ..Default::default()
            };
            Reading::Kept(Box::new(Tail::new(link, &stream.config.name, config).await?))
        }
        None => {
            let subscriber = link.persist("subscribe", || link.client.subscribe(subject.to_string())).await?;
            link.round_trip().await;
            Reading::Plain(subscriber)
        }
    };
    let (sender, messages) = channel(LEAD);
    Ok((Lines { messages, line: Cursor::default(), places: places.clone() }, read(reading, sender, places)))
}

async fn read(reading: Reading, lines: Sender<Vec<u8>>, places: Option<Places>) -> Result<(), String> {
    match reading {
        Reading::Plain(mut subscriber) => {
            while let Some(message) = subscriber.next().await
                && lines.send(line(&message.payload)).await.is_ok()
            {}
        }
        Reading::Kept(mut tail) => {
            let mut last = 0;
            while !lines.is_closed() {
                let (place, message) = tail.next().await?;
                if place > last {
                    last = place;
                    places.iter().for_each(|places| places.push(place + 1));
                    let _ = lines.send(line(&message.payload)).await;
                }
                let _ = message.ack().await;
            }
        }
    }
    Ok(())
}

/// Publishes each event as a message.
pub async fn publish(link: Link, mut batches: Batches, subject: String, is_kept: bool) -> Result<(), String> {
    let (route, mut number) = (fresh_id(&link), 0);
    while let Some(batch) = batches.next().await {
        for event in batch {
            number += 1;
            if is_kept {
                link.store(&subject, &format!("{route}.{number}"), PublishMessage::build().payload(event.text.into()))
                    .await?;
            } else {
                link.up().await;
                let sent = link.client.publish(subject.clone(), event.text.into()).await;
                sent.map_err(|error| format!("cannot publish on `{subject}`: {error}"))?;
            }
        }
        if !is_kept {
            link.round_trip().await;
        }
    }
    Ok(())
}
