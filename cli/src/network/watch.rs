//! Processes ask each other how they are: to tell a crash, and to see that the whole society has nothing left to do.

use super::link::{Link, PAUSE};
use super::roster::{Place, Roster, some};
use super::state::Shared;
use crate::console;
use async_nats::Subscriber;
use futures_util::StreamExt;
use futures_util::future::join_all;
use opportune_engine::Ending;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::time::{Duration, Instant};

/// How long a process may be unknown to the server, as it is just after a restart, and still count as alive.
pub const GRACE: Duration = Duration::from_secs(2);
/// How often a process looks whether it has been replaced.
const ROUND: Duration = Duration::from_secs(1);

#[derive(PartialEq, Serialize, Deserialize)]
struct Status {
    is_idle: bool,
    activity: u64,
}

pub async fn answer(link: Link, mut questions: Subscriber, shared: Shared) {
    while let Some(question) = questions.next().await {
        let status = {
            let state = shared.lock();
            Status { is_idle: state.is_resting && state.unsent == 0, activity: state.activity }
        };
        if let Some((reply, json)) = question.reply.zip(serde_json::to_vec(&status).ok()) {
            let _ = link.client.publish(reply, json.into()).await;
        }
    }
}

/// `None` if it does not answer.
async fn ask(link: &Link, subject: String) -> Option<Status> {
    serde_json::from_slice(&link.client.request(subject, Default::default()).await.ok()?.payload).ok()
}

pub async fn is_alive(link: &Link, subject: String) -> bool {
    loop {
        let (changes, began) = (link.up().await, Instant::now());
        while began.elapsed() < GRACE {
            if ask(link, subject.clone()).await.is_some() {
                return true;
            }
            tokio::time::sleep(PAUSE).await;
        }
        if !changes.has_changed().unwrap_or(false) {
            return false;
        }
    }
}

pub struct Watch {
    pub link: Link,
    pub place: Place,
    pub shared: Shared,
    /// The agents without which this process cannot end: all for the main agent's process, and that one for the others.
    pub awaited: BTreeSet<String>,
    pub hosts_main: bool,
}

impl Watch {
    pub async fn keep(self) -> Result<(), String> {
        let (mut missing, mut since, mut looked) = (BTreeSet::new(), None, Instant::now());
        loop {
            tokio::time::sleep(if self.hosts_main { PAUSE } else { ROUND }).await;
            let is_resting = self.shared.lock().is_resting;
            if !is_resting && looked.elapsed() < ROUND {
                continue;
            }
            looked = Instant::now();
            let (roster, _) = self.place.read(&self.link).await?;
            if self.shared.lock().is_flushing {
                return Ok(());
            } else if !roster.hosts.contains_key(&self.place.process) {
                let agents = some(&self.place.agents);
                return Err(format!("the process of {agents} was out of reach, and has lost its place in the society"));
            }
            let mut changes = self.link.up().await;
            let absent = tokio::select! {
                absent = self.survey(&roster) => absent,
                Ok(()) = changes.changed() => continue,
            };
            if absent != missing {
                (missing, since) = (absent, Some(Instant::now()));
            } else if since.take_if(|since| since.elapsed() > GRACE).is_some() && !missing.is_empty() {
                console::note(&format!("waiting for a process to host {}", some(&missing)));
            }
        }
    }

    /// Gives the awaited agents that have no process. The society is idle if no letter was on the server between two
    /// waves of questions, in which all were idle and between which none did anything.
    async fn survey(&self, roster: &Roster) -> BTreeSet<String> {
        let hosts = || roster.hosts.iter().filter(|(_, host)| !host.agents.is_disjoint(&self.awaited));
        let wave = || join_all(hosts().map(|(process, _)| ask(&self.link, self.place.status(process))));
        let (first, mut absent) = (wave().await, self.awaited.clone());
        for ((_, host), _) in hosts().zip(&first).filter(|(_, status)| status.is_some()) {
            host.agents.iter().for_each(|agent| _ = absent.remove(agent));
        }
        if self.hosts_main && absent.is_empty() && first.iter().flatten().all(|status| status.is_idle) {
            let mail = self.link.jetstream.get_stream(self.place.stream("mail")).await;
            if mail.is_ok_and(|mail| mail.cached_info().state.messages == 0) && wave().await == first {
                self.shared.lock().verdict = Some(Ending::Idle);
                self.shared.agent.unpark();
            }
        }
        absent
    }
}
