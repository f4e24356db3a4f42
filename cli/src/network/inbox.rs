//! The letters that have come for this process's agents. A batch stays on the server until all of it has been read.

use super::link::Link;
use super::outbox::{END, ENDINGS};
use super::roster::Place;
use super::state::Shared;
use super::tail::Tail;
use async_nats::header::NATS_MESSAGE_ID;
use async_nats::jetstream::Message;
use async_nats::jetstream::consumer::push;
use opportune_engine::Ending;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Instant;
use tokio::sync::mpsc::UnboundedSender;

/// How many batches of one mailbox may be here unread.
const LEAD: i64 = 32;

pub struct Delivery {
    mailbox: Arc<str>,
    message: Message,
    arrival: Instant,
    /// How many of its bytes have been read. A repeat starts with all.
    read: usize,
    ending: Option<Ending>,
}

pub struct Inbox {
    deliveries: Receiver<Delivery>,
    current: Option<Delivery>,
    acknowledgements: UnboundedSender<Message>,
    /// The mailboxes whose last letter is yet to come.
    open: HashSet<Arc<str>>,
    /// How another process has ended the run, once all that it sent before has been read.
    pub ending: Option<Ending>,
}

impl Inbox {
    pub fn open(link: &Link, place: &Place, shared: &Shared, runtime: &tokio::runtime::Handle) -> Self {
        let ((sender, deliveries), (acknowledgements, mut read)) =
            (channel(), tokio::sync::mpsc::unbounded_channel::<Message>());
        let open: HashSet<Arc<str>> = place.agents.iter().map(|agent| agent.as_str().into()).collect();
        for mailbox in &open {
            shared
                .spawn(runtime, collect(link.clone(), place.clone(), mailbox.clone(), sender.clone(), shared.clone()));
        }
        // If one is lost, its batch comes again, as a repeat.
        runtime.spawn(async move {
            while let Some(message) = read.recv().await {
                let _ = message.ack().await;
            }
        });
        Self { deliveries, current: None, acknowledgements, open, ending: None }
    }

    /// When the next letter came.
    pub fn peek(&mut self) -> Option<Instant> {
        while self.ending.is_none() {
            match self.current.take_if(|current| current.read >= current.message.payload.len()) {
                Some(Delivery { mailbox, message, ending, .. }) => {
                    self.ending = ending.filter(|_| self.open.remove(&mailbox) && self.open.is_empty());
                    let _ = self.acknowledgements.send(message);
                }
                None if self.current.is_some() => return self.current.as_ref().map(|current| current.arrival),
                None => self.current = Some(self.deliveries.try_recv().ok()?),
            }
        }
        None
    }

    /// The letter that [`Self::peek`] has announced, and whom it is for.
    pub fn take(&mut self) -> Option<(Arc<str>, Result<String, std::str::Utf8Error>)> {
        let Delivery { mailbox, message, read, .. } = self.current.as_mut()?;
        let line = message.payload.get(*read..)?.split(|byte| *byte == b'\n').next()?;
        *read += line.len() + 1;
        Some((mailbox.clone(), str::from_utf8(line).map(String::from)))
    }
}

async fn collect(
    link: Link,
    place: Place,
    mailbox: Arc<str>,
    deliveries: Sender<Delivery>,
    shared: Shared,
) -> Result<(), String> {
    let name = Some(place.consumer(&mailbox));
    let config = push::Config {
        durable_name: name.clone(),
        name,
        filter_subject: place.mailbox(&mailbox),
        max_ack_pending: LEAD,
        ..Default::default()
    };
    // The server forgets ids after two minutes, and knows nothing of what was read but not yet acknowledged.
    let (mut tail, mut last) = (Tail::new(&link, &place.stream("mail"), config).await?, HashMap::<String, u64>::new());
    loop {
        let (_, message) = tail.next().await?;
        let header = |name: &str| Some(message.headers.as_ref()?.get(name)?.as_str());
        let id = header(NATS_MESSAGE_ID.as_ref()).and_then(|id| id.rsplit_once('.'));
        let id = id.and_then(|(route, number)| Some((route, number.parse::<u64>().ok()?)));
        let is_repeat = id.is_some_and(|(route, number)| {
            let last = last.entry(route.into()).or_default();
            std::mem::replace(last, number.max(*last)) >= number
        });
        let ending = ENDINGS.iter().find(|(_, word)| header(END) == Some(word)).map(|(ending, _)| *ending);
        // Even a repeat has to queue, or it would be acknowledged before the first copy is read.
        let read = if is_repeat { message.payload.len() } else { 0 };
        if deliveries
            .send(Delivery { mailbox: mailbox.clone(), message, arrival: Instant::now(), read, ending })
            .is_err()
        {
            return Ok(());
        }
        shared.agent.unpark();
    }
}
