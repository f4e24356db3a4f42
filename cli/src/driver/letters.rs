//! The driver's side of a run over the network. A letter is taken as a record is: at the time when it came.

use super::{Driver, Step};
use opportune_engine::{Agent, Error, Horizon, Stimulus};
use opportune_lang::ir::Micros;

impl Driver {
    /// Agents that join a society late begin at its present time, and with what they must know of it.
    pub fn start(&mut self, agent: &mut Agent) -> Result<(), Error> {
        if let Some(network) = self.network.as_mut().filter(|network| network.is_late()) {
            network.brief(|stimulus| self.senses.give(agent, stimulus))?;
            self.senses.give(agent, &Stimulus::Clock(self.pace.now()))?;
        }
        agent.start()
    }

    #[inline(never)]
    pub(super) fn step_linked(&mut self, agent: &mut Agent, horizon: Horizon) -> Result<Step, Error> {
        match self.network.as_mut().map_or(Ok(true), |network| network.wake()) {
            Ok(true) => {}
            Ok(false) => return Ok(Step::Idle(None)),
            Err(stop) => return Ok(Step::Broken(stop)),
        }
        let step = self.step_alone(agent, horizon);
        let Some(network) = &mut self.network else { return step };
        network.send(agent);
        match step? {
            // An agent hears of the end when it has nothing to execute, which this one may never have.
            Step::Going if self.load.is_saturated() => Ok(network.ending().map_or(Step::Going, Step::Ended)),
            Step::Idle(patience) => {
                let is_fed = self.input.is_some() && !self.has_ended;
                let is_timed = !agent.has_only_ticks() || (horizon.until.is_some() && agent.is_ticking());
                network.rest(!is_fed && !is_timed && !agent.has_calls_out());
                Ok(Step::Idle(patience))
            }
            step => Ok(step),
        }
    }

    /// When the next letter came.
    pub(super) fn next_letter(&mut self) -> Option<Micros> {
        self.network.as_mut()?.peek().map(|arrival| self.pace.wall(arrival))
    }

    pub(super) fn take_letter(&mut self, agent: &mut Agent) -> Result<(), Error> {
        self.network.as_mut().map_or(Ok(()), |network| network.hand_over(|stimulus| self.senses.give(agent, stimulus)))
    }
}
