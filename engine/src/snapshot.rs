//! A run as bytes: its program's text, and the state of every agent.
//!
//! Indexes, ratings and subscriptions are left out, and are worked out again. The rest is MessagePack, with the fields of a
//! struct by position, so a new field goes last and has a default; any other change needs a new version.

use crate::agenda::Agenda;
use crate::agent::{Agent, Busy, Options, Statistics};
use crate::blackboard::{Blackboard, Store};
use crate::calendar::Calendar;
use crate::control_plan::{Calls, ControlPlan, NodeKey};
use crate::cycle::Perception;
use crate::error::Limits;
use crate::explain::Moment;
use crate::filter::Filter;
use crate::heap::Heap;
use crate::knowledge::Knowledge;
use crate::lifetimes::{Lifetimes, SavedLifetime};
use crate::native::Natives;
use crate::society::{Card, Post, Society};
use crate::timers::Timers;
use crate::value::Object;
use opportune_lang::Archive;
use opportune_lang::ir::Micros;
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::sync::Arc;

const MAGIC: &[u8] = b"opportune snapshot\n";
const VERSION: u8 = 1;

#[derive(Serialize, Deserialize)]
struct Run<'a> {
    program: Archive,
    /// Of the numbers that the compiler gave to the program's parts, which the state is written in.
    numbering: u32,
    limits: Limits,
    keep_going: bool,
    halted: bool,
    calendar: Option<Arc<Calendar>>,
    statistics: Cow<'a, Statistics>,
    calls: Cow<'a, Calls>,
    post: Cow<'a, Post>,
    filter: Option<Cow<'a, Filter>>,
    society: Option<Cow<'a, Society>>,
    /// The main agent first.
    agents: Vec<State<'a>>,
}

#[derive(Serialize, Deserialize)]
struct State<'a> {
    now: Micros,
    stamp: u64,
    store: Cow<'a, Store>,
    heap: Cow<'a, Heap>,
    timers: Cow<'a, Timers>,
    random: ChaCha8Rng,
    rationale: String,
    own: Object,
    acquaintances: Vec<(Object, Arc<Card>)>,
    agenda: Cow<'a, Agenda>,
    plans: Cow<'a, ControlPlan>,
    focuses: Vec<NodeKey>,
    lifetimes: Vec<SavedLifetime>,
    busy: Option<Busy>,
    opened: bool,
    perceived: bool,
    settled: bool,
    input_ended: Option<(u64, Micros)>,
}

fn numbering(k: &Knowledge) -> u32 {
    let program = &k.program;
    let offsets = |class: &opportune_lang::ir::Class| {
        class.members.iter().map(|member| program[member.field].offset).collect::<Vec<_>>()
    };
    let classes: Vec<_> =
        program.classes.iter().map(|class| (class.name.as_str(), class.size, offsets(class))).collect();
    let sources: Vec<_> = k
        .sources
        .iter()
        .map(|source| (source.binding_slots, &source.identity, source.standing().map(|own| own.routes.len())))
        .collect();
    let steps: Vec<_> = k.steps.iter().map(|step| step.span).collect();
    crc32fast::hash(&rmp_serde::to_vec(&(classes, sources, steps, k.constants.pinned_texts())).unwrap_or_default())
}

impl Knowledge {
    /// Whether the two are compiled from the same text.
    pub fn is_same(&self, other: &Knowledge) -> bool {
        Archive::new(&self.files).is_same(&Archive::new(&other.files))
    }
}

impl Agent {
    /// The whole run, but for the entries that have not been taken, stubs and the time budget.
    pub fn snapshot(&self) -> Vec<u8> {
        let others = self.society.iter().flat_map(|society| society.others());
        let run = Run {
            program: Archive::new(&self.m.knowledge.files),
            numbering: numbering(&self.m.knowledge),
            limits: self.m.limits,
            keep_going: self.m.keep_going,
            halted: self.halted,
            calendar: self.m.calendar.clone(),
            statistics: Cow::Borrowed(&self.statistics),
            calls: Cow::Borrowed(&self.calls),
            post: Cow::Borrowed(&self.m.post),
            filter: self.filter.as_deref().map(Cow::Borrowed),
            society: self.society.as_deref().map(Cow::Borrowed),
            agents: [self].into_iter().chain(others).map(Agent::state).collect(),
        };
        let mut bytes = [MAGIC, &[VERSION]].concat();
        rmp_serde::encode::write(&mut bytes, &run).expect("all state can be written to memory");
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes
    }

    fn state(&self) -> State<'_> {
        let (m, Perception { opened, perceived, settled, ended, .. }) = (&self.m, &self.perception);
        State {
            now: m.now,
            stamp: m.stamp,
            store: Cow::Borrowed(&m.board.store),
            heap: Cow::Borrowed(&m.heap),
            timers: Cow::Borrowed(&m.timers),
            random: m.random.clone(),
            rationale: m.rationale.clone(),
            own: m.own,
            acquaintances: m.acquaintances.values().cloned().collect(),
            agenda: Cow::Borrowed(&self.agenda),
            plans: Cow::Borrowed(&self.plans),
            focuses: m.focuses.iter().map(|focus| focus.node).collect(),
            lifetimes: self.lifetimes.saved(),
            busy: self.busy.clone(),
            opened: *opened,
            perceived: *perceived,
            settled: *settled,
            input_ended: ended.map(|moment| (moment.cycle, moment.time)),
        }
    }

    /// The run of a snapshot, under the program that it was taken with. That is compiled anew unless it is `known`;
    /// [`Self::reloaded`] moves it to another. Of the options, the seed, the limits and the buffer are the snapshot's.
    pub fn restore(
        bytes: &[u8],
        known: Option<&Arc<Knowledge>>,
        natives: &Natives,
        options: Options,
    ) -> Result<Self, String> {
        let run: Run =
            rmp_serde::from_slice(body(bytes)?).map_err(|error| format!("the snapshot cannot be read: {error}"))?;
        let k = match known.filter(|known| Archive::new(&known.files).is_same(&run.program)) {
            Some(known) => known.clone(),
            None => {
                let checked = run.program.check().and_then(|checked| Some((checked.program?, checked.sources)));
                checked.map(|(program, files)| Knowledge::new(program, files, natives)).ok_or(OTHER_RELEASE)?
            }
        };
        k.require_natives().map_err(|error| error.into_error().message)?;
        if numbering(&k) != run.numbering {
            return Err(OTHER_RELEASE.into());
        }
        let mut main =
            Agent::blank(k.clone(), Options { limits: run.limits, keep_going: run.keep_going, ..options }, None);
        let (mut states, mut society) =
            (run.agents.into_iter(), run.society.map(|society| Box::new(society.into_owned())));
        main.society = None;
        main.take_on(&k, states.next(), run.halted)?;
        for (card, seat) in society.iter_mut().flat_map(|society| society.others_mut()) {
            seat.insert(main.member(card)).take_on(&k, states.next(), run.halted)?;
        }
        (main.society, main.m.calendar, main.filter) =
            (society, run.calendar, run.filter.map(|filter| Box::new(filter.into_owned())));
        (*main.statistics, *main.calls, *main.m.post) =
            (run.statistics.into_owned(), run.calls.into_owned(), run.post.into_owned());
        main.calls.hosted = options.answers_calls;
        Ok(main)
    }

    fn take_on(&mut self, k: &Knowledge, state: Option<State>, halted: bool) -> Result<(), String> {
        let (state, m) = (state.ok_or(OTHER_RELEASE)?, &mut self.m);
        (m.now, m.stamp, m.random, m.rationale, m.own) =
            (state.now, state.stamp, state.random, state.rationale, state.own);
        m.board = Blackboard::with_store(&k.program, state.store.into_owned());
        (m.heap, m.timers) = (state.heap.into_owned(), state.timers.into_owned());
        m.acquaintances = state.acquaintances.into_iter().map(|(object, card)| (card.id, (object, card))).collect();
        (self.agenda, self.plans, self.busy, self.halted) =
            (state.agenda.into_owned(), state.plans.into_owned(), state.busy, halted);
        self.lifetimes = Lifetimes::restored(k, state.lifetimes).ok_or(OTHER_RELEASE)?;
        (self.perception.opened, self.perception.perceived) = (state.opened, state.perceived);
        self.perception.ended = state.input_ended.map(|(cycle, time)| Moment { cycle, time });
        self.agenda.relist(k);
        self.publish_all_focuses(state.focuses.into_iter());
        // Nothing is subscribed yet, so everyone must look again. An agent that was settled finds nothing to do.
        self.aftermath.betrayed = true;
        let woken = self.commit_as(k, false).and_then(|()| self.resume_pursuit(k));
        woken
            .and_then(|()| if state.settled { self.settle_unfed(k) } else { Ok(()) })
            .map_err(|error| error.into_error().message)?;
        self.m.excused.clear();
        Ok(())
    }
}

const OTHER_RELEASE: &str = "the snapshot is of a release of Opportune that compiles its program in another way";

fn body(bytes: &[u8]) -> Result<&[u8], String> {
    let (checked, sum) =
        bytes.split_last_chunk().filter(|(checked, _)| checked.starts_with(MAGIC)).ok_or("this is not a snapshot")?;
    match &checked[MAGIC.len()..] {
        _ if crc32fast::hash(checked) != u32::from_le_bytes(*sum) => Err("the snapshot is damaged or cut short".into()),
        [VERSION, body @ ..] => Ok(body),
        _ => Err("the snapshot is in a later format; use the release of Opportune that took it".into()),
    }
}
