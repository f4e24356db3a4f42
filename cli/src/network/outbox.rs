//! What waits to be sent. Each subject has a queue, and at most one batch of it is on its way, so a repeat overtakes nothing.

use super::link::Link;
use super::state::Shared;
use async_nats::jetstream::message::PublishMessage;
use opportune_engine::Ending;
use std::collections::HashSet;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

/// A batch is acknowledged as one, so this is also the most that a crash can leave half read.
const MOST_LETTERS: usize = 256;
const MOST_BYTES: usize = 64 << 10;
/// What is left of the server's `max_payload` for headers.
const HEADERS: usize = 256;

/// The header of the message that ends a run, and what it may say.
pub const END: &str = "Opportune-End";
pub const ENDINGS: [(Ending, &str); 4] =
    [(Ending::Idle, "idle"), (Ending::Halted, "halted"), (Ending::Until, "until"), (Ending::Cycles, "cycles")];

pub struct Item {
    /// A notice's subject, or an ending. A letter or an event has none.
    pub label: Option<String>,
    pub text: String,
}

impl Item {
    fn weight(&self) -> usize {
        self.text.len() + size_of::<Self>()
    }
}

#[derive(Clone)]
pub struct Queue {
    items: UnboundedSender<Item>,
    shared: Shared,
    largest: usize,
}

pub struct Batches {
    items: UnboundedReceiver<Item>,
    shared: Shared,
    /// It did not fit the last batch.
    next: Option<Item>,
    /// The weight of the last batch.
    taken: usize,
    most_bytes: usize,
}

pub fn queue(link: &Link, shared: &Shared) -> (Queue, Batches) {
    let ((sender, items), largest) = (unbounded_channel(), link.client.max_payload().saturating_sub(HEADERS));
    (
        Queue { items: sender, shared: shared.clone(), largest },
        Batches { items, shared: shared.clone(), next: None, taken: 0, most_bytes: largest.min(MOST_BYTES) },
    )
}

impl Queue {
    pub fn push(&self, label: Option<String>, text: String) {
        if text.len() > self.largest {
            let (size, start) = (text.len(), opportune_engine::trace::clipped(&text, 120));
            let problem =
                format!("the server's `max_payload` allows {} bytes, but this has {size}: {start}", self.largest);
            return self.shared.fail(problem);
        }
        let (item, mut state) = (Item { label, text }, self.shared.lock());
        // Nothing may arrive behind what could not be sent.
        if state.failure.is_none() {
            state.unsent += item.weight();
            state.activity += 1;
            drop(state);
            let _ = self.items.send(item);
        }
    }
}

impl Batches {
    /// Counts the last batch as sent, and gives what has gathered since.
    pub async fn next(&mut self) -> Option<Vec<Item>> {
        self.shared.confirm(std::mem::take(&mut self.taken));
        let first = if self.next.is_some() { self.next.take() } else { self.items.recv().await }?;
        self.taken = first.weight();
        let mut batch = vec![first];
        while let Ok(item) = self.items.try_recv() {
            if batch.len() == MOST_LETTERS || self.taken + item.weight() > self.most_bytes {
                self.next = Some(item);
                break;
            }
            self.taken += item.weight();
            batch.push(item);
        }
        Some(batch)
    }
}

/// Sends letters to one mailbox, a line each. The id of a batch is its sender, its mailbox and its number.
pub async fn post(link: Link, mut batches: Batches, subject: String, route: String) -> Result<(), String> {
    let mut number = 0;
    while let Some(batch) = batches.next().await {
        number += 1;
        let lines: Vec<&str> =
            batch.iter().filter(|item| item.label.is_none()).map(|item| item.text.as_str()).collect();
        let mut message = PublishMessage::build().payload(lines.join("\n").into());
        if let Some(ending) = batch.iter().find_map(|item| item.label.as_deref()) {
            message = message.header(END, ending);
        }
        link.store(&subject, &format!("{route}.{number}"), message).await?;
    }
    Ok(())
}

/// Stores notices. Only the last on each subject is kept, so only that is sent.
pub async fn announce(link: Link, mut batches: Batches, process: String) -> Result<(), String> {
    let mut number = 0;
    while let Some(mut batch) = batches.next().await {
        let mut subjects = HashSet::new();
        batch.reverse();
        batch.retain(|item| subjects.insert(item.label.clone()));
        for Item { label, text } in batch.into_iter().rev() {
            number += 1;
            let message = PublishMessage::build().payload(text.into());
            link.store(&label.unwrap_or_default(), &format!("{process}.{number}"), message).await?;
        }
    }
    Ok(())
}
