//! The connection to the server. Credentials go no further than this file, and messages name only the host and port.

use super::NetworkOptions;
use crate::{console, project};
use async_nats::{Client, ConnectErrorKind, ConnectOptions, Event, ServerAddr, jetstream};
use std::collections::HashSet;
use std::fmt::Display;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::{Duration, Instant};
use tokio::sync::watch;

/// Between two attempts at anything.
pub const PAUSE: Duration = Duration::from_millis(100);
pub const TIMEOUT: Duration = Duration::from_secs(5);
/// How long a server that is connected may go on refusing something.
const PATIENCE: Duration = Duration::from_secs(15);
/// How long the server may take to start.
const START_UP: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct Link {
    pub client: Client,
    pub jetstream: jetstream::Context,
    /// "the server at HOST:PORT"
    pub server: String,
    /// How often the connection has gone or come back, so it is up while this is even.
    pub changes: watch::Receiver<u64>,
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// The address, and what stands before its `@`. A URL parser would take part of a password with a `/` for the host.
fn split(url: &str) -> Result<(ServerAddr, Option<&str>), String> {
    let (scheme, rest) = url.split_once("://").unwrap_or(("nats", url));
    let (secret, host) = rest.rsplit_once('@').map_or((None, rest), |(secret, host)| (Some(secret), host));
    let address = format!("{scheme}://{host}").parse::<ServerAddr>().ok();
    let address =
        address.filter(|address| !address.is_websocket() && !address.host().is_empty() && !host.contains(','));
    Ok((address.ok_or("--nats takes one URL, such as nats://HOST:4222 or tls://USER:PASSWORD@HOST:4222")?, secret))
}

fn secured(options: &NetworkOptions, secret: Option<&str>) -> Result<ConnectOptions, String> {
    let decoded = |text: &str| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
    let mut connect = match secret.map(|secret| secret.split_once(':').ok_or(secret)) {
        Some(Ok((user, password))) => ConnectOptions::with_user_and_password(decoded(user), decoded(password)),
        Some(Err(token)) => ConnectOptions::with_token(decoded(token)),
        None => match (variable("NATS_USER").zip(variable("NATS_PASSWORD")), variable("NATS_TOKEN")) {
            (Some((user, password)), _) => ConnectOptions::with_user_and_password(user, password),
            (None, Some(token)) => ConnectOptions::with_token(token),
            (None, None) => ConnectOptions::new(),
        },
    };
    // A file is named by its option, since someone may have given its content in place of its path.
    let file = |given: &Option<PathBuf>, option: &str, name: &str| {
        let path = given.clone().or_else(|| variable(name).map(PathBuf::from));
        let read = path.map(|path| std::fs::read_to_string(&path).map(|text| (path, text))).transpose();
        read.map_err(|error| project::unreadable(&format!("{option} or ${name}"), &error))
    };
    if let Some((_, text)) = file(&options.nats_creds, "--nats-creds", "NATS_CREDS")? {
        connect = connect.credentials(&text).map_err(|_| "the credentials file must hold a user's JWT and seed")?;
    }
    if let Some((path, _)) = file(&options.nats_ca, "--nats-ca", "NATS_CA")? {
        connect = connect.add_root_certificates(path).require_tls(true);
    }
    match (file(&options.nats_cert, "--nats-cert", "NATS_CERT")?, file(&options.nats_key, "--nats-key", "NATS_KEY")?) {
        (Some((certificate, _)), Some((key, _))) => {
            Ok(connect.add_client_certificate(certificate, key).require_tls(true))
        }
        (None, None) => Ok(connect),
        _ => Err("--nats-cert and --nats-key need each other".into()),
    }
}

/// Counts the changes of the connection, and tells the user of them.
struct Observer {
    server: String,
    changes: watch::Sender<u64>,
    said: Mutex<HashSet<String>>,
}

impl Observer {
    fn observe(&self, event: Event) {
        let (server, is_up) = (&self.server, self.changes.borrow().is_multiple_of(2));
        let problem = match event {
            Event::Disconnected if is_up => {
                self.changes.send_modify(|changes| *changes += 1);
                return console::warning(&format!("lost {server}; messages wait until it is back"));
            }
            Event::Connected if !is_up => {
                self.changes.send_modify(|changes| *changes += 1);
                return console::note(&format!("{server} is back"));
            }
            Event::SlowConsumer(_) => {
                "a subject's messages come faster than they are read, and some are dropped".into()
            }
            Event::ServerError(error) => format!("{server} says: {error}"),
            Event::ClientError(error) if !error.to_string().ends_with(&ConnectErrorKind::Io.to_string()) => {
                format!("cannot get back to {server}: {error}")
            }
            _ => return,
        };
        if self.said.lock().is_ok_and(|mut said| said.len() < 20 && said.insert(problem.clone())) {
            console::warning(&problem);
        }
    }
}

impl Link {
    pub async fn open(url: &str, options: &NetworkOptions) -> Result<Self, String> {
        let url = if url.is_empty() { variable("NATS_URL") } else { Some(url.into()) };
        let url = url.ok_or("--nats needs a URL, after it or in $NATS_URL")?;
        let (address, secret) = split(&url)?;
        let (server, began) = (format!("the server at {}:{}", address.host(), address.port()), Instant::now());
        loop {
            let (sender, changes) = watch::channel(0);
            let observer = Observer { server: server.clone(), changes: sender, said: Mutex::default() };
            let connect = secured(options, secret)?
                .name("opportune")
                .ping_interval(TIMEOUT)
                .request_timeout(Some(TIMEOUT))
                .reconnect_delay_callback(|attempts| if attempts > 1 { PAUSE } else { Duration::ZERO })
                .event_callback(move |event| {
                    observer.observe(event);
                    std::future::ready(())
                });
            match connect.connect(address.clone()).await {
                Ok(client) => return Ok(Self { jetstream: jetstream::new(client.clone()), client, server, changes }),
                Err(error) if error.kind() == ConnectErrorKind::Io && began.elapsed() < START_UP => {
                    tokio::time::sleep(PAUSE).await
                }
                Err(error) if error.kind() == ConnectErrorKind::AuthorizationViolation => {
                    return Err(format!("{server} wants other credentials"));
                }
                Err(error) => return Err(format!("cannot connect to {server}: {error}")),
            }
        }
    }

    /// Waits until the connection is up, and gives something that tells of its next change.
    pub async fn up(&self) -> watch::Receiver<u64> {
        let mut changes = self.changes.clone();
        let _ = changes.wait_for(|changes| changes.is_multiple_of(2)).await;
        changes
    }

    /// Tries until it works, however long the server is away. So `attempt` must be safe to repeat, and to drop halfway.
    pub async fn persist<T, E: Display, F: Future<Output = Result<T, E>>>(
        &self,
        task: &str,
        attempt: impl Fn() -> F,
    ) -> Result<T, String> {
        loop {
            let (mut changes, began) = (self.up().await, Instant::now());
            let attempts = async {
                loop {
                    match attempt().await {
                        Ok(done) => return Ok(done),
                        // A connection that has gone silent takes three pings to be given up.
                        Err(error) if began.elapsed() > PATIENCE + TIMEOUT => {
                            return Err(format!("cannot {task} on {}: {error}", self.server));
                        }
                        Err(_) => {}
                    }
                    tokio::time::sleep(PAUSE).await;
                }
            };
            tokio::select! {
                outcome = attempts => return outcome,
                Ok(()) = changes.changed() => {}
            }
        }
    }

    /// Has a stream keep a message. The server drops a repeat, which it knows by `id`.
    pub async fn store(
        &self,
        subject: &str,
        id: &str,
        message: jetstream::message::PublishMessage,
    ) -> Result<(), String> {
        let message = message.message_id(id);
        let attempt = || async { self.jetstream.send_publish(subject.to_string(), message.clone()).await?.await };
        self.persist("store a message", attempt).await.map(drop)
    }

    /// Returns once the server has read all that was sent before. Nobody listens to the request, and the server says so.
    pub async fn round_trip(&self) {
        self.up().await;
        let _ = self.client.request(self.client.new_inbox(), Default::default()).await;
    }
}

/// Unlike any other, on any machine.
pub fn fresh_id(link: &Link) -> String {
    link.client.new_inbox().rsplit('.').next().unwrap_or_default().into()
}
