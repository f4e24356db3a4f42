//! Reads a stream in order, across any break in the connection.
//!
//! A consumer would send what a break has lost again only later, behind newer messages. So after each break it is made
//! anew, and starts with the oldest message that is still wanted. That may repeat some, which the reader has to know.

use super::link::Link;
use async_nats::Subscriber;
use async_nats::jetstream::consumer::{AckPolicy, DeliverPolicy, push};
use async_nats::jetstream::{Message, stream::Stream};
use futures_util::StreamExt;
use std::time::Duration;
use tokio::sync::{Semaphore, watch};

/// The server makes consumers one by one, so hundreds that were asked for at once would time out.
static TURNS: Semaphore = Semaphore::const_new(8);

pub struct Tail {
    link: Link,
    stream: Stream<()>,
    config: push::Config,
    /// The subscription, the number of the last delivery, and news of the connection.
    open: Option<(Subscriber, u64, watch::Receiver<u64>)>,
}

impl Tail {
    /// `config` names the consumer, and says what it reads and how many messages may be unacknowledged.
    pub async fn new(link: &Link, stream: &str, config: push::Config) -> Result<Self, String> {
        let stream = link.jetstream.get_stream_no_info(stream).await.map_err(|error| error.to_string())?;
        let config = push::Config { ack_policy: AckPolicy::Explicit, ack_wait: Duration::from_secs(60), ..config };
        Ok(Self { link: link.clone(), stream, config, open: None })
    }

    /// The next message, with its place in the stream.
    pub async fn next(&mut self) -> Result<(u64, Message), String> {
        loop {
            let Some((subscriber, delivered, changes)) = &mut self.open else {
                let (_turn, changes) = (TURNS.acquire().await, self.link.up().await);
                self.open = Some((self.link.persist("read a stream", || self.subscribe()).await?, 0, changes));
                continue;
            };
            let message = tokio::select! {
                message = subscriber.next() => message,
                Ok(()) = changes.changed() => None,
            };
            *delivered += 1;
            let message = message.map(|message| Message { message, context: self.link.jetstream.clone() });
            let info = message.as_ref().and_then(|message| message.info().ok());
            let place = info.filter(|info| info.consumer_sequence == *delivered).map(|info| info.stream_sequence);
            let Some((place, message)) = place.zip(message) else {
                self.open = None;
                continue;
            };
            if let DeliverPolicy::ByStartSequence { start_sequence } = &mut self.config.deliver_policy {
                *start_sequence = (place + 1).max(*start_sequence);
            }
            return Ok((place, message));
        }
    }

    async fn subscribe(&self) -> Result<Subscriber, async_nats::Error> {
        let config = push::Config { deliver_subject: self.link.client.new_inbox(), ..self.config.clone() };
        // There may be none. If there is and this fails, so does the making.
        let _ = self.stream.delete_consumer(config.name.as_deref().unwrap_or_default()).await;
        let subscriber = self.link.client.subscribe(config.deliver_subject.clone()).await?;
        self.stream.create_consumer(config).await?;
        Ok(subscriber)
    }
}
