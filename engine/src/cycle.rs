//! The cycle: perceive, settle the plans, choose, execute; and with nothing to execute, take input or move the clock.

use crate::agent::{Agent, Busy};
use crate::control_plan::{NodeKey, Origin};
use crate::dependency::Topic;
use crate::error::{Error, Fallible, Interruption};
use crate::executor::{Flow, Statement};
use crate::explain::{Actor, Deed, Moment};
use crate::input::{Feed, Record, Upcoming};
use crate::knowledge::{Body, Knowledge, Source};
use crate::recording::Move;
use crate::scheduler::{Possible, Rank};
use crate::stimulus::Stimulus;
use crate::timers::{Timer, deadline};
use crate::trace::{Choice, Event};
use crate::value::Value;
use opportune_lang::ir::Micros;

/// How far a run may go.
#[derive(Debug, Clone, Copy, Default)]
pub struct Horizon {
    /// What is due at this time still happens, and ticks go on until then.
    pub until: Option<Micros>,
    /// The number of the last cycle.
    pub cycles: Option<u64>,
    /// Nothing is chosen once the clock reads `until`.
    pub pauses: bool,
    /// The host moves the clock, as it also does while a call is out.
    pub paced: bool,
}

impl Horizon {
    #[inline]
    pub fn ending(&self, moment: Moment) -> Option<Ending> {
        if self.cycles.is_some_and(|last| moment.cycle >= last) {
            Some(Ending::Cycles)
        } else {
            (self.pauses && self.until.is_some_and(|until| moment.time >= until)).then_some(Ending::Until)
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    /// There may be more to do.
    Paused,
    /// The feed has no record ready, and nothing can happen without one.
    Starved,
    /// Nothing happens until a [`crate::Stimulus`] or a record comes, or the host moves the clock to this time.
    Waiting(Option<Micros>),
    Ended(Ending),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Turn {
    Executed,
    /// A record was taken, or the clock jumped.
    Perceived,
    Starved,
    Waiting(Option<Micros>),
    Ended(Ending),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    /// There is nothing left to do.
    Idle,
    Halted,
    Until,
    Cycles,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Perception {
    /// The records timed at 0s have waited long enough.
    pub opened: bool,
    /// Step 1 has fired the timers, and is waiting for the feed.
    pub perceived: bool,
    /// When `input-ended` was emitted.
    pub ended: Option<Moment>,
    /// Steps 1 and 2 have left nothing to do, and nothing has happened since.
    pub settled: bool,
    /// Room for the offsets and values of one record.
    pub fields: (Vec<u32>, Vec<Value>),
}

/// How many cycles, records and jumps of the clock one call takes before it lets its caller look up.
const STRETCH: usize = 1_024;

impl Agent {
    /// Runs on for a short while. It pauses as soon as there are entries to take.
    pub fn advance(&mut self, feed: &mut dyn Feed, horizon: Horizon) -> Result<Progress, Error> {
        let knowledge = self.m.knowledge.clone();
        for _ in 0..STRETCH {
            match (self.turn(&knowledge, feed, horizon)?, horizon.until) {
                (Turn::Ended(Ending::Until), Some(until)) if until > self.m.now => {
                    self.receive(&Stimulus::Clock(until))?
                }
                (Turn::Ended(ending), _) => return Ok(Progress::Ended(ending)),
                (Turn::Starved, _) => return Ok(Progress::Starved),
                (Turn::Waiting(next), _) => return Ok(Progress::Waiting(next)),
                _ if self.has_entries() => break,
                _ => {}
            }
        }
        Ok(Progress::Paused)
    }

    /// One cycle, or else one record or one jump of the clock.
    #[inline]
    pub(crate) fn turn(&mut self, k: &Knowledge, feed: &mut dyn Feed, horizon: Horizon) -> Result<Turn, Error> {
        if !self.settle(k, feed)? {
            return Ok(Turn::Starved);
        }
        if self.halted {
            return Ok(Turn::Ended(Ending::Halted));
        }
        if let Some(ending) = horizon.ending(self.moment()) {
            return Ok(Turn::Ended(ending));
        }
        let acted = self.with_society(|society, main| society.act(main, k)).unwrap_or_else(|| self.act_alone(k));
        let turn = match acted {
            Ok(Some(turn)) => Ok(turn),
            Ok(None) if self.is_following() => match self.wait_as_recorded(k, horizon.until).transpose() {
                Some(turn) => turn,
                None => return Ok(Turn::Perceived),
            },
            Ok(None) => self.wait(k, feed, horizon),
            Err(error) => Err(self.error(*error)),
        };
        self.perception.settled = matches!(turn, Ok(Turn::Starved | Turn::Waiting(_) | Turn::Ended(_)));
        self.statistics.turns += u64::from(!self.perception.settled && turn.is_ok());
        self.report_excused();
        turn
    }

    /// Steps 3 and 4, unless the perception filter holds an event that matters more. `None` if there is nothing to do.
    #[inline]
    pub(crate) fn act_alone(&mut self, k: &Knowledge) -> Fallible<Option<Turn>> {
        let (mut chosen, is_cut) = self.choose_in_time(k)?;
        if let Some(chosen) = chosen.as_mut().filter(|_| self.recording.is_some()) {
            *chosen = self.choice_as_recorded(k, *chosen, is_cut)?;
        }
        self.statistics.hurried += u64::from(is_cut);
        if self.filter.is_some() && self.admit_event(k, chosen)? {
            return Ok(Some(Turn::Perceived));
        }
        chosen.map(|(chosen, rank)| self.execute(k, chosen, rank).map(|()| Turn::Executed)).transpose()
    }

    /// Steps 1 and 2, until nothing moves. Says whether it got there; if not, the feed has kept it waiting.
    #[inline]
    pub(crate) fn settle(&mut self, k: &Knowledge, feed: &mut dyn Feed) -> Result<bool, Error> {
        if self.is_following() { self.settle_as_recorded(k) } else { self.settle_live(k, feed) }
    }

    #[inline]
    pub(crate) fn settle_live(&mut self, k: &Knowledge, feed: &mut dyn Feed) -> Result<bool, Error> {
        (self.m.rounds, self.m.adoptions) = (0, 0);
        let is_stirred = !self.perception.settled;
        while !self.perception.settled && !self.halted {
            self.perceive_once(k).map_err(|error| self.error(*error))?;
            if (self.perception.opened || self.m.now > 0) && feed.is_timed() && !self.take_due_records(k, feed)? {
                return Ok(false);
            }
            self.move_plans(k).map_err(|error| self.error(*error))?;
        }
        if is_stirred && let Some(Err(error)) = self.with_society(|society, main| society.settle(main, k)) {
            return Err(self.error(*error));
        }
        self.report_excused();
        Ok(true)
    }

    /// Steps 1 and 2 in this agent alone, with no input.
    #[inline]
    pub(crate) fn settle_unfed(&mut self, k: &Knowledge) -> Fallible<()> {
        (self.m.rounds, self.m.adoptions) = (0, 0);
        while !self.perception.settled && !self.halted {
            self.perceive_once(k)?;
            self.move_plans(k)?;
        }
        Ok(())
    }

    #[inline]
    fn move_plans(&mut self, k: &Knowledge) -> Fallible<()> {
        self.perception.perceived = false;
        self.perception.settled = !self.settle_round(k)? && !self.has_due();
        Ok(())
    }

    /// Whether it may have something to execute. Under a filter, only its turn can tell.
    #[inline]
    pub(crate) fn may_act(&mut self, k: &Knowledge) -> Fallible<bool> {
        Ok(self.filter.is_some() || self.choose_in_time(k)?.0.is_some())
    }

    /// When the next timer of any agent is due.
    pub fn next_timer(&self) -> Option<Micros> {
        self.m.timers.next_time().into_iter().chain(self.society.as_ref().and_then(|society| society.next_time())).min()
    }

    /// Whether no timer keeps the run alive.
    pub fn has_only_ticks(&self) -> bool {
        self.m.timers.only_ticks() && self.society.as_ref().is_none_or(|society| society.only_ticks())
    }

    #[inline]
    fn has_due(&self) -> bool {
        self.lifetimes.has_untested() || self.m.timers.next_time().is_some_and(|time| time <= self.m.now)
    }

    /// A slow feed must not make the timers of a round fire twice, between its records.
    #[inline]
    pub(crate) fn perceive_once(&mut self, k: &Knowledge) -> Fallible<()> {
        if std::mem::replace(&mut self.perception.perceived, true) {
            return Ok(());
        }
        self.collect_if_due(k);
        if self.has_due() { self.fire_due(k) } else { Ok(()) }
    }

    fn fire_due(&mut self, k: &Knowledge) -> Fallible<()> {
        self.remove_outlived(k)?;
        while let Some(timer) = self.m.timers.take_due(self.m.now) {
            match timer {
                Timer::Expiry(row) => {
                    let source = &k.sources[self.agenda.binding(row).0 as usize];
                    self.inquire_after_spending(k, source, |agent| agent.agenda.binding(row).1.to_vec(), true);
                    self.agenda.spend(&mut self.m, source, row, true);
                }
                Timer::Ripening(row) => self.agenda.ripen(k, row),
                Timer::Tick { lane, period } => {
                    if let Some(next) = self.m.now.checked_add(period) {
                        self.m.timers.set(next, timer);
                    }
                    if !self.agenda.has_pending(lane) {
                        let stamp = self.m.next_stamp();
                        self.act_as(|_| Actor::Ticker);
                        self.note(stamp, |_| Deed::Ticked);
                        self.inquire_before_trigger(k, &k.sources[lane as usize], None);
                        self.agenda.trigger(&mut self.m, k, &k.sources[lane as usize], None, stamp, None)?;
                        self.inquire_after_commit(k);
                    }
                }
                Timer::Event(event) => {
                    self.act_as(|agent| Actor::Timer("after", agent.m.board.store.serial(event)));
                    self.m.send(event, None);
                }
                Timer::Removal(object) => {
                    self.act_as(|agent| Actor::Timer("lasting", agent.m.board.store.serial(object)));
                    self.m.remove(object);
                }
                Timer::Step(step) => self.plans.mark(step),
                Timer::Request(step) => self.wake_step(step),
                Timer::Free => {
                    self.busy.take().into_iter().for_each(|busy| self.end_action(busy.request, &busy.counted))
                }
            }
            self.commit(k)?;
        }
        Ok(())
    }

    /// Takes the timed records that the clock has reached, and says whether the feed has told of them all.
    fn take_due_records(&mut self, k: &Knowledge, feed: &mut dyn Feed) -> Result<bool, Error> {
        loop {
            match feed.peek() {
                Upcoming::At(time) if time <= self.m.now => {
                    let Record { class, fields } = feed.take(self.moment());
                    self.make(k, &Move::Due(class, fields.into(), time))?;
                }
                upcoming => return Ok(upcoming != Upcoming::Pending),
            }
        }
    }

    /// With nothing to execute: takes a record, or moves the clock.
    fn wait(
        &mut self,
        k: &Knowledge,
        feed: &mut dyn Feed,
        Horizon { until, paced, .. }: Horizon,
    ) -> Result<Turn, Error> {
        let (is_free, has_calls, upcoming) = (self.busy.is_none(), !self.calls.out.is_empty(), feed.peek());
        let is_paced = paced || has_calls;
        let next_record = match upcoming {
            Upcoming::Pending if is_paced => None,
            Upcoming::Pending if is_free || feed.is_timed() => return Ok(Turn::Starved),
            Upcoming::Untimed if is_free => {
                let Record { class, fields } = feed.take(self.moment());
                return self.make(k, &Move::Take(class, fields.into())).map(|()| Turn::Perceived);
            }
            Upcoming::At(time) if time <= self.m.now => return self.make(k, &Move::Open).map(|()| Turn::Perceived),
            Upcoming::End if is_free && !has_calls && self.perception.ended.is_none() => {
                return self.make(k, &Move::EndInput).map(|()| Turn::Perceived);
            }
            Upcoming::At(time) => Some(time),
            _ => None,
        };
        let is_expecting = has_calls || (is_paced && (upcoming == Upcoming::Pending || self.is_spread()));
        let is_alive = is_expecting || until.is_some() || next_record.is_some() || !self.has_only_ticks();
        let next = self.next_timer().into_iter().chain(next_record).min().filter(|_| is_alive);
        Ok(match (next, until.filter(|until| next.is_none_or(|next| next > *until))) {
            (None, _) if !is_expecting => Turn::Ended(Ending::Idle),
            (_, Some(until)) if is_paced && self.m.now < until => Turn::Waiting(Some(until)),
            (_, Some(_)) => Turn::Ended(Ending::Until),
            (Some(next), None) if !is_paced => self.make(k, &Move::Jump(next)).map(|()| Turn::Perceived)?,
            (next, None) => Turn::Waiting(next),
        })
    }

    /// Whether `on every` has ticks to come, and no other timer is set.
    pub fn is_ticking(&self) -> bool {
        self.has_only_ticks() && self.next_timer().is_some()
    }

    pub(crate) fn move_clock(&mut self, k: &Knowledge, time: Micros) -> Fallible<()> {
        self.m.now = time;
        self.m.board.version += 1;
        self.perception.settled = false;
        self.m.subscriptions.publish(Topic::CLOCK);
        self.wake_subscribers(k, false)?;
        self.with_society(|society, main| society.wake(main, k)).unwrap_or(Ok(()))
    }

    /// Step 4.
    pub(crate) fn execute(&mut self, k: &Knowledge, chosen: Possible, rank: Rank) -> Fallible<()> {
        self.statistics.cycles += 1;
        (self.m.rounds, self.m.adoptions) = (0, 0);
        let stamp = k.preferred(rank.recency);
        let choice = (self.tracing || k.uses_rationale).then(|| self.account_for(k, chosen, stamp)).transpose()?;
        let (lane, frame) = match chosen {
            Possible::Row(row) => self.agenda.binding(row),
            Possible::Offer(step) => self.plans.offered(step),
        };
        let source = &k.sources[lane as usize];
        self.statistics.executions[source.action.index()] += 1;
        let outer = self.m.enter(frame, source.slots);
        self.act_as(|agent| Actor::action(k, source, agent.m.frame(source.slots), stamp, None));
        self.inquire_after_spending(k, source, |agent| agent.m.frame(source.binding_slots).to_vec(), false);
        let (waited, origin) = match chosen {
            Possible::Offer(step) => (self.plans.accept_offer(&mut self.m, step), Origin::Request(step)),
            Possible::Row(row) => {
                let waited = self.m.now - self.agenda.since(row);
                let remembered = self.agenda.spend(&mut self.m, source, row, false);
                (waited, if remembered { Origin::Row(row) } else { Origin::Other })
            }
        };
        let request = if let Possible::Offer(step) = chosen { Some(step) } else { None };
        if let Some(mut choice) = choice {
            choice.runner_up = self.runner_up(k, (source.immediate, rank));
            self.m.rationale = choice.rationale();
            self.trace(|_| Event::Executed(choice));
        }
        let done = self.counting_focuses(k, source.action).and_then(|counted| match &source.body {
            Body::Effect(effect) => self.execute_effect(k, source, effect, request, counted),
            Body::Plan { .. } => self.execute_plan(k, source, waited, origin, counted),
        });
        let done = done.map_err(|error| error.during(|| self.running_context(k, source, request)));
        self.m.leave(outer);
        done
    }

    #[cold]
    fn running_context(&self, k: &Knowledge, source: &Source, request: Option<NodeKey>) -> Vec<String> {
        [vec![self.m.doing("running", source, self.m.frame(source.slots))], self.plan_context(k, request)].concat()
    }

    /// The choice as the trace has it, while the action is still on the agenda.
    #[cold]
    fn account_for(&mut self, k: &Knowledge, chosen: Possible, stamp: u64) -> Fallible<Box<Choice>> {
        let mut choice = Box::new(self.explain(k, chosen)?);
        if let Some(chronicle) = self.chronicle.as_ref().filter(|_| self.tracing) {
            choice.causes = chronicle.causes(&self.m, stamp);
            choice.because = self.because(k, chosen);
        }
        if let Some((_, limit)) = self.sampling.filter(|(every, _)| self.statistics.cycles.is_multiple_of(*every)) {
            // The run itself may never come upon an error in a rival, so looking must not stop it.
            choice.agenda = self.list_agenda(k, limit).ok();
        }
        Ok(choice)
    }

    #[inline]
    fn execute_effect(
        &mut self,
        k: &Knowledge,
        source: &Source,
        effect: &Statement,
        request: Option<NodeKey>,
        counted: Vec<NodeKey>,
    ) -> Fallible<()> {
        let takes = source.takes.as_ref().map_or(Ok(0), |takes| takes.get(&mut self.m).map(Value::as_int));
        let (takes, flow) = match takes.and_then(|takes| Ok((takes, effect(&mut self.m)?))) {
            Ok(done) => done,
            Err(interruption) => {
                self.m.undo();
                let (reason, is_failure) = match *interruption {
                    Interruption::Failure(_, reason) => (reason, true),
                    _ => (self.excuse(interruption.during(|| self.running_context(k, source, request)))?, false),
                };
                self.trace(|_| Event::Failed { reason: reason.clone() });
                self.inquire_after_failure(&reason);
                self.count_over(&counted);
                match request {
                    Some(step) => self.fail_alternative(k, step, reason)?,
                    None if is_failure => self.count_failure(source.action, reason),
                    None => {}
                }
                return Ok(());
            }
        };
        self.commit(k)?;
        if let (Some(step), Flow::Return(result)) = (request, flow) {
            self.plans.keep_result(step, result);
        }
        if takes > 0 {
            let timer = self.m.timers.set(deadline(self.m.now, takes), Timer::Free);
            self.busy = Some(Busy { timer, request, counted });
        } else {
            self.end_action(request, &counted);
        }
        Ok(())
    }

    #[inline]
    fn end_action(&mut self, request: Option<NodeKey>, counted: &[NodeKey]) {
        self.count_over(counted);
        request.into_iter().for_each(|step| self.plans.complete(step));
    }
}
