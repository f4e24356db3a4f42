//! Which run a society is in, of what program, and which process hosts which agents.
//!
//! That is one record on the server, which is changed only if nobody else has changed it since it was read.

use super::link::{Link, PAUSE, fresh_id};
use super::watch::is_alive;
use crate::console;
use async_nats::jetstream::context::PublishErrorKind;
use async_nats::jetstream::message::{PublishMessage, StreamMessage};
use async_nats::jetstream::stream::{Config, LastRawMessageErrorKind, RetentionPolicy};
use futures_util::TryStreamExt;
use futures_util::future::{join, select_ok};
use opportune_engine::{Knowledge, WIRE_VERSION};
use opportune_lang::diagnostic::listed;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Roster {
    program: String,
    pub run: String,
    has_ended: bool,
    /// By process.
    pub hosts: BTreeMap<String, Host>,
    /// The agents that have had a process in this run.
    pub hosted: BTreeSet<String>,
    replacements: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Host {
    pub agents: BTreeSet<String>,
    life: u64,
}

/// This process in its run. Each run has streams and subjects of its own, so none gets another's letters.
#[derive(Clone)]
pub struct Place {
    pub society: String,
    pub run: String,
    pub process: String,
    pub agents: BTreeSet<String>,
    pub life: u64,
}

/// The same wherever the files are, and however their lines end.
pub fn fingerprint(knowledge: &Knowledge) -> String {
    let mut hash = Sha256::new_with_prefix(format!("{} {WIRE_VERSION}", env!("CARGO_PKG_VERSION")));
    for file in knowledge.files.files() {
        hash.update(Sha256::digest(file.text.lines().collect::<Vec<_>>().join("\n")));
    }
    format!("{:x}", hash.finalize())
}

pub fn some<'a>(agents: impl IntoIterator<Item = &'a String>) -> String {
    let agents: Vec<&String> = agents.into_iter().collect();
    match agents.len() {
        ..=5 => listed(agents, "and"),
        count => format!("`{}` and {} more", agents[0], count - 1),
    }
}

pub async fn last_on(link: &Link, stream: &str, subject: &str) -> Result<Option<StreamMessage>, String> {
    let attempt = || async {
        match link.jetstream.get_stream_no_info(stream).await?.get_last_raw_message_by_subject(subject).await {
            Err(error) if error.kind() == LastRawMessageErrorKind::NoMessageFound => Ok(None),
            found => Ok::<_, async_nats::Error>(Some(found?)),
        }
    };
    link.persist("read the society's state", attempt).await
}

impl Place {
    pub fn stream(&self, part: &str) -> String {
        format!("opportune_{}_{}_{part}", self.society, self.run)
    }

    pub fn mailbox(&self, agent: &str) -> String {
        format!("opportune.{}.{}.mail.{agent}", self.society, self.run)
    }

    pub fn notice(&self, topic: &str) -> String {
        format!("opportune.{}.{}.notices.{topic}", self.society, self.run)
    }

    pub fn status(&self, process: &str) -> String {
        format!("opportune.{}.status.{process}", self.society)
    }

    /// A mailbox allows one consumer. So a process that has been replaced cannot take it back.
    pub fn consumer(&self, agent: &str) -> String {
        format!("{agent}@{}", self.process)
    }

    fn roster(&self) -> (String, String) {
        (format!("opportune_{}", self.society), format!("opportune.{}.roster", self.society))
    }

    /// With its revision.
    pub async fn read(&self, link: &Link) -> Result<(Roster, u64), String> {
        let (stream, subject) = self.roster();
        let Some(message) = last_on(link, &stream, &subject).await? else { return Ok(Default::default()) };
        let roster = serde_json::from_slice(&message.payload);
        let unreadable = |_| format!("the message on `{subject}` is not a roster; choose another --society");
        Ok((roster.map_err(unreadable)?, message.sequence))
    }

    /// Says whether it is known to have been written.
    async fn write(&self, link: &Link, roster: &Roster, revision: u64) -> Result<bool, String> {
        let json = serde_json::to_vec(roster).map_err(|error| error.to_string())?;
        let message = PublishMessage::build().payload(json.into()).expected_last_subject_sequence(revision);
        let attempt = || async {
            match link.jetstream.send_publish(self.roster().1, message.clone()).await?.await {
                Err(error) if error.kind() == PublishErrorKind::WrongLastSequence => Ok(false),
                stored => stored.map(|_| true),
            }
        };
        link.persist("write the society's roster", attempt).await
    }

    /// The first of these processes that turns out to be alive.
    async fn survivor<'a>(&self, link: &Link, hosts: Vec<(&String, &'a Host)>) -> Option<&'a Host> {
        let probe = |(process, host)| {
            Box::pin(async move { is_alive(link, self.status(process)).await.then_some(host).ok_or(()) })
        };
        let probes: Vec<_> = hosts.into_iter().map(|(process, host)| probe((process.as_str(), host))).collect();
        if probes.is_empty() { None } else { select_ok(probes).await.ok().map(|(host, _)| host) }
    }

    /// Joins the run that is going on, or begins one if no process of the last is left.
    pub async fn join(&mut self, link: &Link, program: &str, everyone: &BTreeSet<String>) -> Result<(), String> {
        let (name, subject) = self.roster();
        create(link, Config { name, subjects: vec![subject], max_messages_per_subject: 1, ..Config::default() })
            .await?;
        let (society, mut has_waited) = (self.society.clone(), false);
        loop {
            let (mut roster, revision) = self.read(link).await?;
            if let Some(host) = roster.hosts.get(&self.process) {
                (self.run, self.life) = (roster.run, host.life);
                return self.furnish(link, everyone).await;
            }
            let is_rival = |host: &Host| !host.agents.is_disjoint(&self.agents);
            let (rivals, others) = roster.hosts.iter().partition(|(_, host)| is_rival(host));
            let (rival, other) = join(self.survivor(link, rivals), self.survivor(link, others)).await;
            let mut previous = None;
            match rival.or(other) {
                None => previous = Some(std::mem::take(&mut roster).run),
                Some(_) if roster.has_ended => {
                    if !std::mem::replace(&mut has_waited, true) {
                        console::note(&format!("waiting for the last run of the society `{society}` to end"));
                    }
                    tokio::time::sleep(PAUSE).await;
                    continue;
                }
                Some(host) if roster.program != program => {
                    return Err(format!(
                        "the process that hosts {} in the society `{society}` runs a different program, or another \
                         version of Opportune; use the same files, or another --society",
                        some(&host.agents)
                    ));
                }
                Some(host) if is_rival(host) => {
                    return Err(format!(
                        "another process of the society `{society}` already hosts {}; choose others with --host, or \
                         another --society",
                        some(host.agents.intersection(&self.agents))
                    ));
                }
                Some(_) => roster.hosts.retain(|_, host| !is_rival(host)),
            }
            if previous.is_some() {
                (roster.program, roster.run) = (program.into(), fresh_id(link));
            }
            let replaces = !roster.hosted.is_disjoint(&self.agents);
            roster.replacements += u64::from(replaces);
            roster.hosted.extend(self.agents.iter().cloned());
            let host = Host { agents: self.agents.clone(), life: if replaces { roster.replacements } else { 0 } };
            roster.hosts.insert(self.process.clone(), host);
            if self.write(link, &roster, revision).await?
                && let Some(run) = previous.filter(|run| !run.is_empty())
            {
                Self { run, ..self.clone() }.clear(link).await;
            }
        }
    }

    /// Makes the run's streams, and frees the mailboxes of this process from their last readers.
    async fn furnish(&self, link: &Link, everyone: &BTreeSet<String>) -> Result<(), String> {
        let (name, subjects) = (self.stream("mail"), everyone.iter().map(|agent| self.mailbox(agent)).collect());
        create(link, Config { name, subjects, retention: RetentionPolicy::WorkQueue, ..Config::default() }).await?;
        let (name, subjects) = (self.stream("notices"), vec![self.notice(">")]);
        create(link, Config { name, subjects, max_messages_per_subject: 1, ..Config::default() }).await?;
        let attempt = || async {
            let mail = link.jetstream.get_stream(self.stream("mail")).await?;
            for consumer in mail.consumer_names().try_collect::<Vec<_>>().await? {
                if consumer.rsplit_once('@').is_some_and(|(agent, _)| self.agents.contains(agent)) {
                    mail.delete_consumer(&consumer).await?;
                }
            }
            Ok::<_, async_nats::Error>(())
        };
        link.persist("take over the mailboxes", attempt).await
    }

    /// Gives the agents that have had a process. The last to leave clears the run away.
    pub async fn leave(&self, link: &Link, has_ended: bool) -> Result<BTreeSet<String>, String> {
        loop {
            let (mut roster, revision) = self.read(link).await?;
            if roster.hosts.remove(&self.process).is_none() {
                if roster.run == self.run && roster.hosts.is_empty() {
                    self.clear(link).await;
                }
                return Ok(roster.hosted);
            }
            roster.has_ended |= has_ended;
            self.write(link, &roster, revision).await?;
        }
    }

    /// Another process may have done it already.
    async fn clear(&self, link: &Link) {
        for part in ["mail", "notices"] {
            let _ = link.jetstream.delete_stream(self.stream(part)).await;
        }
    }
}

async fn create(link: &Link, config: Config) -> Result<(), String> {
    link.persist("make a stream", || link.jetstream.get_or_create_stream(config.clone())).await.map(drop)
}
