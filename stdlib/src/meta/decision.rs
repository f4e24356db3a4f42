//! From the agent's situation, through profiles and the policy, to what it should do next.

use super::mdp::{MetaAlternatives, Method, Problem, Prospect};
use super::performance::{Classifier, Feature, Profile};
use super::policy::{MOST_STATES, Policy};
use serde::{Deserialize, Serialize};

/// The time up to the last deadline is cut into this many ticks.
const TICKS: f64 = 100.0;

/// Each further mode doubles the states.
const MOST_MODES: usize = 10;

/// Once there is a solution, a mode is worth its time if it is expected to add this share of the bound over its cost.
const LEAST_GAIN: f64 = 0.001;

#[derive(Debug, Clone, Deserialize)]
pub struct Situation {
    pub cases: Vec<Case>,
    pub classifiers: Vec<Classifier>,
    pub running: Option<Running>,
}

/// An open problem.
#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Case {
    pub name: String,
    pub features: Vec<Feature>,
    pub bound: f64,
    /// Of a second.
    pub cost: f64,
    pub seconds_left: f64,
    /// Of the best solution so far.
    pub quality: f64,
    /// Those that it has not tried.
    pub modes: Vec<String>,
}

/// An attempt that is under way.
#[derive(Debug, Clone, Deserialize)]
pub struct Running {
    pub case: usize,
    pub mode: String,
    pub seconds: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Decision {
    pub case: usize,
    /// With none, the case is to be settled as it stands.
    pub mode: Option<String>,
    pub exact: bool,
}

/// One mode for one case.
#[derive(Clone)]
pub(super) struct Forecast {
    pub profile: Profile,
    /// It is too new to judge, and taken to reach the upper bound.
    pub is_trusted: bool,
    /// Each with its probability, quality and seconds.
    prospects: Vec<(f64, f64, f64)>,
}

impl Forecast {
    /// A mode is taken on trust while its profile has less support than twice the root of the `most` that a rival's has.
    /// Some hope that it does well, and in time, always remains. So early bad luck does not last.
    fn new(case: &Case, profile: Profile, most: f64) -> Self {
        let is_new = profile.support < most.min(2.0 * most.sqrt());
        let hope = 1.0 / ((1.0 + profile.support) * (1.0 + profile.support));
        // An unknown mode is as likely to miss the deadline as to be perfect, which lets a known one go first.
        let unknown = [(0.5, case.bound, 0.0), (0.5, 0.0, 2.0 * case.seconds_left.max(0.0))];
        let mut prospects = if profile.types.is_empty() { unknown.into() } else { Vec::new() };
        for &(kind, probability) in &profile.types {
            let (tenths, seconds) = (if is_new { 10 } else { kind.tenths }, profile.seconds[kind.third]);
            prospects.push((probability * (1.0 - hope), case.bound * (tenths as f64 / 10.0), seconds));
            prospects.push((probability * hope, case.bound, seconds.min(case.seconds_left.max(0.0))));
        }
        prospects.retain(|(probability, ..)| *probability > 0.0);
        Self { profile, is_trusted: is_new || hope == 1.0, prospects }
    }

    /// What is left of it after so long. An attempt that has outlasted every forecast is taken to be halfway.
    fn after(&self, elapsed: f64) -> Self {
        let mut prospects: Vec<_> =
            self.prospects.iter().map(|&(p, quality, all)| (p, quality, all - elapsed)).collect();
        let still: f64 = prospects.iter().filter(|(.., seconds)| *seconds >= 0.0).map(|(p, ..)| p).sum();
        if still > 0.0 {
            prospects.retain(|(.., seconds)| *seconds >= 0.0);
            prospects.iter_mut().for_each(|(probability, ..)| *probability /= still);
        } else {
            prospects.iter_mut().for_each(|(.., seconds)| *seconds = elapsed);
        }
        Self { prospects, ..self.clone() }
    }

    /// What it is charged for. An unknown mode is free, or under a far deadline it would never be tried.
    fn seconds(&self, case: &Case) -> f64 {
        if self.profile.types.is_empty() {
            return 0.0;
        }
        self.prospects.iter().map(|(probability, _, seconds)| probability * seconds.min(case.seconds_left)).sum()
    }

    /// What it is expected to add if it runs now, less its cost.
    fn gain(&self, case: &Case) -> f64 {
        let in_time = self.prospects.iter().filter(|(.., seconds)| *seconds <= case.seconds_left);
        let added: f64 = in_time.map(|(probability, quality, _)| probability * (quality - case.quality).max(0.0)).sum();
        added - case.cost * self.seconds(case)
    }

    pub fn is_worthwhile(&self, case: &Case) -> bool {
        case.seconds_left > 0.0 && self.gain(case) > if case.quality > 0.0 { LEAST_GAIN * case.bound } else { 0.0 }
    }
}

impl Case {
    fn check(&self) -> Result<(), String> {
        let fault = if self.modes.len() > MOST_MODES {
            format!("{} alternatives, but at most {MOST_MODES} can be weighed", self.modes.len())
        } else if !(f64::MIN_POSITIVE..1e100).contains(&self.bound) {
            format!("a `bound` of {}, but that must be above 0 and below 1e100", self.bound)
        } else if !(0.0..1e100).contains(&self.cost) {
            format!("a `cost` of {}, but that must be at least 0 and below 1e100", self.cost)
        } else {
            return Ok(());
        };
        Err(format!("{} has {fault}", self.name))
    }
}

impl Situation {
    /// By case and mode.
    pub(super) fn forecasts(&self) -> Result<Vec<Vec<Forecast>>, String> {
        let classifier = |mode: &String| self.classifiers.iter().find(|classifier| classifier.mode == *mode);
        let each = |case: &Case| {
            case.check()?;
            let profile =
                |mode| classifier(mode).map_or(Ok(Profile::default()), |known| known.classify(&case.features));
            let profiles = case.modes.iter().map(profile).collect::<Result<Vec<_>, _>>()?;
            let most = profiles.iter().map(|profile| profile.support).fold(0.0, f64::max);
            Ok(profiles.into_iter().map(|profile| Forecast::new(case, profile, most)).collect())
        };
        self.cases.iter().map(each).collect()
    }

    pub(super) fn alternatives(&self, forecasts: &[Vec<Forecast>]) -> MetaAlternatives {
        // Time that all the modes together could not fill would only make the ticks coarser.
        let longest = |forecast: &Forecast| forecast.prospects.iter().map(|(.., seconds)| *seconds).fold(0.0, f64::max);
        let needed = 2.0 * forecasts.iter().flatten().map(longest).sum::<f64>();
        let horizon = self.cases.iter().map(|case| case.seconds_left).fold(0.0, f64::max).min(needed);
        let ticks =
            |seconds: f64| if horizon > 0.0 { (TICKS * seconds.min(horizon) / horizon).round() as usize } else { 0 };
        let problem = |(case, forecasts): (&Case, &Vec<Forecast>)| {
            let deadline = ticks(case.seconds_left);
            let prospect = |&(probability, quality, seconds): &(f64, f64, f64)| Prospect {
                probability,
                quality,
                ticks: if seconds <= case.seconds_left { ticks(seconds) } else { deadline + 1 },
            };
            let method = |forecast: &Forecast| Method {
                cost: case.cost * forecast.seconds(case),
                prospects: forecast.prospects.iter().map(prospect).collect(),
            };
            Problem { quality: case.quality, deadline, methods: forecasts.iter().map(method).collect() }
        };
        MetaAlternatives { problems: self.cases.iter().zip(forecasts).map(problem).collect() }
    }

    /// The worthwhile case and mode of the highest value. Among equals, the one that gains fastest.
    fn best(&self, forecasts: &[Vec<Forecast>], policy: &Policy) -> Option<(usize, usize)> {
        let all = forecasts.iter().enumerate().flat_map(|(case, modes)| (0..modes.len()).map(move |mode| (case, mode)));
        let worthwhile = all.filter(|&(case, mode)| forecasts[case][mode].is_worthwhile(&self.cases[case]));
        let value = |&(case, mode): &(usize, usize)| policy.choices[case][mode];
        let highest = worthwhile.clone().map(|choice| value(&choice)).reduce(f64::max)?;
        let slowness = |&(case, mode): &(usize, usize)| {
            forecasts[case][mode].seconds(&self.cases[case]) / forecasts[case][mode].gain(&self.cases[case])
        };
        worthwhile
            .filter(|choice| is_as_good(value(choice), highest))
            .min_by(|a, b| slowness(a).total_cmp(&slowness(b)))
    }

    /// Settles a case for which no mode is worth its time, or else picks the policy's first step.
    pub fn decide(&self) -> Result<Decision, String> {
        let forecasts = self.forecasts()?;
        let is_done = |(case, modes): (&Case, &Vec<Forecast>)| !modes.iter().any(|mode| mode.is_worthwhile(case));
        if let Some(case) = self.cases.iter().zip(&forecasts).position(is_done) {
            return Ok(Decision { case, mode: None, exact: true });
        }
        let policy = self.alternatives(&forecasts).policy(MOST_STATES);
        let (case, mode) = self.best(&forecasts, &policy).ok_or("there is no problem to decide about")?;
        Ok(Decision { case, mode: Some(self.cases[case].modes[mode].clone()), exact: policy.exact })
    }

    /// Whether to finish the running attempt is as good as to give up its work so far and choose afresh.
    pub fn should_go_on(&self) -> Result<bool, String> {
        let Some(Running { case, mode, seconds }) = &self.running else { return Ok(false) };
        let place = self.cases.get(*case).and_then(|case| case.modes.iter().position(|own| own == mode));
        let Some(mode) = place else { return Ok(false) };
        let mut forecasts = self.forecasts()?;
        let afresh = self.alternatives(&forecasts).policy(MOST_STATES);
        // To start the same attempt again would be no change of plan.
        if self.best(&forecasts, &afresh) == Some((*case, mode)) {
            return Ok(true);
        }
        forecasts[*case][mode] = forecasts[*case][mode].after(*seconds);
        Ok(is_as_good(self.alternatives(&forecasts).policy(MOST_STATES).choices[*case][mode], afresh.value))
    }
}

/// But for rounding.
fn is_as_good(value: f64, other: f64) -> bool {
    value >= other - 1e-9 * other.abs()
}
