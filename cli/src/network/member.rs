//! This process as a member of its society: joining, the letters out and in, and leaving.

use super::inbox::Inbox;
use super::link::{PAUSE, fresh_id};
use super::outbox::{self, ENDINGS, Queue};
use super::roster::{Place, fingerprint, last_on, some};
use super::watch::{self, Watch};
use super::{Network, Outside};
use crate::console;
use futures_util::TryStreamExt;
use opportune_engine::{Dispatch, Ending, Knowledge, Share};
use opportune_lang::ir::{Micros, ObjectId};
use std::collections::{BTreeMap, BTreeSet};

/// The topic of the notice that `main` has begun. It says when, in microseconds from 1970.
const BEGUN: &str = "begun";

pub struct Member {
    place: Place,
    pub share: Share,
    pub hosts_main: bool,
    /// The agents of other processes, each with its queue once it has had a letter.
    others: BTreeMap<ObjectId, (String, Option<Queue>)>,
    notices: Queue,
    /// The moment that is 0s, once `main` has begun.
    pub zero: Option<Micros>,
    /// The state of the shared objects, to be read before the agents begin.
    pub briefing: Vec<String>,
    /// `None` if all agents live here.
    pub inbox: Option<Inbox>,
}

impl Outside {
    /// Takes a place in the roster. Unless this process hosts `main`, it then waits for that to begin.
    pub async fn join(
        &self,
        society: &str,
        knowledge: &Knowledge,
        homes: BTreeSet<ObjectId>,
    ) -> Result<Member, String> {
        let (Self { link, shared, runtime }, catalogue) = (self, knowledge.catalogue());
        if !link.client.server_info().jetstream {
            return Err(format!("{} has no JetStream; start it with --jetstream", link.server));
        }
        let named = |homes: &mut dyn Iterator<Item = &ObjectId>| homes.map(|home| catalogue.name(*home)).collect();
        let (agents, everyone): (_, BTreeSet<String>) = (named(&mut homes.iter()), named(&mut catalogue.homes.iter()));
        let mut place = Place { society: society.into(), run: String::new(), process: fresh_id(link), agents, life: 0 };
        let questions = link.persist("subscribe", || link.client.subscribe(place.status(&place.process))).await?;
        runtime.spawn(watch::answer(link.clone(), questions, shared.clone()));
        place.join(link, &fingerprint(knowledge), &everyone).await?;

        let main = knowledge.program.society.iter().map(|society| society.main).collect::<Vec<_>>();
        let hosts_main = main.iter().any(|main| homes.contains(main));
        let awaited = if hosts_main { everyone } else { named(&mut main.iter()) };
        let watch = Watch { link: link.clone(), place: place.clone(), shared: shared.clone(), awaited, hosts_main };
        shared.spawn(runtime, watch.keep());
        let zero = loop {
            match last_on(link, &place.stream("notices"), &place.notice(BEGUN)).await? {
                None if !hosts_main => tokio::time::sleep(PAUSE / 2).await,
                begun => break begun.and_then(|begun| serde_json::from_slice(&begun.payload).ok()),
            }
        };
        let mut briefing = if hosts_main { Vec::new() } else { self.notices(&place, "first").await? };
        if place.life > 0 {
            briefing.extend(self.notices(&place, "last").await?);
        }

        let others = catalogue.homes.iter().filter(|home| !homes.contains(home));
        let others: BTreeMap<_, _> = others.map(|home| (*home, (catalogue.name(*home), None))).collect();
        let (notices, batches) = outbox::queue(link, shared);
        shared.spawn(runtime, outbox::announce(link.clone(), batches, place.process.clone()));
        let inbox = (!others.is_empty()).then(|| Inbox::open(link, &place, shared, runtime));
        Ok(Member {
            share: Share { homes, life: place.life },
            place,
            hosts_main,
            others,
            notices,
            zero,
            briefing,
            inbox,
        })
    }

    async fn notices(&self, place: &Place, age: &str) -> Result<Vec<String>, String> {
        let (link, stream, mut notices) = (&self.link, place.stream("notices"), Vec::new());
        let list = || async {
            let stream = link.jetstream.get_stream(&stream).await?;
            let subjects = stream.info_with_subjects(place.notice(&format!("{age}.*"))).await?;
            Ok::<Vec<_>, async_nats::Error>(subjects.try_collect().await?)
        };
        for (subject, _) in link.persist("list the shared objects", list).await? {
            notices.extend(last_on(link, &stream, &subject).await?);
        }
        notices.sort_by_key(|notice| notice.sequence);
        Ok(notices.iter().map(|notice| String::from_utf8_lossy(&notice.payload).into()).collect())
    }
}

impl Member {
    fn mailbox(&mut self, home: ObjectId, Outside { link, shared, runtime }: &Outside) -> Option<&Queue> {
        let (agent, queue) = self.others.get_mut(&home)?;
        Some(queue.get_or_insert_with(|| {
            let ((queue, batches), route) = (outbox::queue(link, shared), format!("{}.{}", self.place.process, home.0));
            shared.spawn(runtime, outbox::post(link.clone(), batches, self.place.mailbox(agent), route));
            queue
        }))
    }

    pub fn send(&mut self, dispatch: Dispatch, outside: &Outside) {
        let (topic, json) = match dispatch {
            Dispatch::Letter { home, json } => {
                return self
                    .mailbox(home, outside)
                    .into_iter()
                    .zip([json])
                    .for_each(|(queue, json)| queue.push(None, json));
            }
            Dispatch::Notice { object, is_first, json } => {
                (format!("{}.{}", if is_first { "first" } else { "last" }, object.0), json)
            }
            Dispatch::Begun => (BEGUN.into(), self.zero.unwrap_or_default().to_string()),
        };
        self.notices.push(Some(self.place.notice(&topic)), json);
    }
}

impl Network {
    /// Tells the others of an ending that began here, behind the letters that they have yet to read.
    pub(super) fn spread(&mut self, ending: Option<Ending>) -> bool {
        let member =
            self.member.as_mut().filter(|member| member.inbox.as_ref().is_some_and(|inbox| inbox.ending.is_none()));
        let Some((member, (_, word))) = member.zip(ENDINGS.iter().find(|(own, _)| Some(*own) == ending)) else {
            return false;
        };
        for home in member.others.keys().copied().collect::<Vec<_>>() {
            member
                .mailbox(home, &self.outside)
                .into_iter()
                .for_each(|queue| queue.push(Some((*word).into()), String::new()));
        }
        true
    }

    /// Gives up its place, so that another process can take it at once.
    pub(super) fn leave(&mut self, has_ended: bool, ended_here: bool) -> Option<tokio::task::JoinHandle<()>> {
        let (Member { place, others, .. }, link) = (self.member.take()?, self.outside.link.clone());
        Some(self.outside.runtime.spawn(async move {
            let Ok(hosted) = place.leave(&link, has_ended).await else { return };
            let absent: Vec<&String> =
                others.values().map(|(agent, _)| agent).filter(|agent| !hosted.contains(*agent)).collect();
            if ended_here && !absent.is_empty() {
                console::warning(&format!("the run ended before any process hosted {}", some(absent)));
            }
        }))
    }
}
