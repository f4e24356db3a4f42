//! Performance types, and the classifier that learns one solver mode's from its outcomes.

use super::bayes::NaiveBayes;
use super::mean;
use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Feature {
    pub name: String,
    pub value: f64,
}

/// How one attempt went.
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct Outcome {
    pub values: Vec<f64>,
    /// As a share of the upper bound; `None` if the attempt was cut off.
    pub quality: Option<f64>,
    pub seconds: f64,
}

/// Tenths of the upper bound, and the third of the mode's range of run times. It prints as in the paper: `9H`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct PerformanceType {
    pub tenths: usize,
    pub third: usize,
}

impl fmt::Display for PerformanceType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}", self.tenths, ["L", "M", "H"][self.third])
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Classifier {
    pub mode: String,
    pub features: Vec<String>,
    /// The mean run time in each third.
    pub seconds: [f64; 3],
    bayes: NaiveBayes,
}

/// What a mode is expected to do for one problem.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Profile {
    pub types: Vec<(PerformanceType, f64)>,
    pub seconds: [f64; 3],
    /// How many outcomes it rests on, by the problem's rarest feature.
    pub support: f64,
}

/// The values of the features, in the order of the names that `mode` has learned from.
pub fn align(mode: &str, names: &[String], features: &[Feature]) -> Result<Vec<f64>, String> {
    let value = |(at, name): (usize, &String)| {
        features.get(at).into_iter().chain(features).find(|feature| feature.name == *name).map(|feature| feature.value)
    };
    let values: Option<Vec<f64>> = names.iter().enumerate().map(value).collect();
    values.filter(|values| values.len() == features.len()).ok_or_else(|| {
        let given: Vec<&str> = features.iter().map(|feature| feature.name.as_str()).collect();
        format!("`{mode}` has learned from the features {names:?}, but this problem has {given:?}")
    })
}

/// Each outcome's features, quality and run time. An attempt that was cut off tells only that the mode is slow: it
/// counts as one of the slower ones that finished, or else as just over the longest wait, so that the mode is tried
/// again when there is more time than that. One that was cut off early is left out.
fn completed(outcomes: &[Outcome]) -> Vec<(&[f64], f64, f64)> {
    let mut finished: Vec<f64> =
        outcomes.iter().filter_map(|outcome| outcome.quality.and(Some(outcome.seconds))).collect();
    finished.sort_by(f64::total_cmp);
    let usual = mean(outcomes.iter().filter_map(|outcome| outcome.quality)).unwrap_or(1.0);
    let longest = outcomes.iter().map(|outcome| outcome.seconds).fold(0.0, f64::max);
    let each = outcomes.iter().filter_map(|Outcome { values, quality, seconds }| {
        if let Some(quality) = quality {
            return Some((&values[..], *quality, *seconds));
        }
        let slower = &finished[finished.partition_point(|finished| finished <= seconds)..];
        let seconds = slower.get(slower.len() / 2).copied().unwrap_or(1.01 * longest);
        (2 * slower.len() <= finished.len()).then_some((&values[..], usual, seconds))
    });
    each.collect()
}

fn check(mode: &str, features: &[String], outcomes: &[Outcome]) -> Result<(), String> {
    let mut names = std::collections::HashSet::new();
    if let Some(name) = features.iter().find(|name| !names.insert(*name)) {
        return Err(format!("`{mode}` is given the feature {name:?} twice"));
    }
    for (outcome, number) in outcomes.iter().zip(1..) {
        let fault = if outcome.values.len() != features.len() {
            format!("{} values for the features {features:?}", outcome.values.len())
        } else if outcome.quality.is_some_and(|quality| !(0.0..=1.0).contains(&quality)) {
            "a quality outside 0 to 1".into()
        } else if !(0.0..1e13).contains(&outcome.seconds) {
            format!("a run time of {} seconds", outcome.seconds)
        } else {
            continue;
        };
        return Err(format!("outcome {number} of `{mode}` has {fault}"));
    }
    Ok(())
}

impl Classifier {
    /// The thirds and the categories follow the range of what was seen, so each outcome calls for a new fit.
    pub fn fit(mode: String, features: Vec<String>, outcomes: &[Outcome]) -> Result<Self, String> {
        check(&mode, &features, outcomes)?;
        let completed = completed(outcomes);
        let times = || completed.iter().map(|(_, _, seconds)| *seconds);
        let (least, most) = (times().fold(f64::MAX, f64::min), times().fold(0.0, f64::max));
        let third =
            |seconds: f64| if most > least { ((3.0 * (seconds - least) / (most - least)) as usize).min(2) } else { 0 };
        // Only nothing at all counts as no tenth, or a poor solution would not be worth having.
        let tenths = |quality: f64| ((10.0 * quality).round() as usize).max(usize::from(quality > 0.0));
        let label = |quality, seconds| 3 * tenths(quality) + third(seconds);
        let examples: Vec<_> =
            completed.iter().map(|&(values, quality, seconds)| (values, label(quality, seconds))).collect();
        Ok(Self {
            seconds: [0, 1, 2].map(|wanted| mean(times().filter(|&seconds| third(seconds) == wanted)).unwrap_or(0.0)),
            bayes: NaiveBayes::fit(features.len(), &examples),
            mode,
            features,
        })
    }

    pub fn classify(&self, features: &[Feature]) -> Result<Profile, String> {
        let values = align(&self.mode, &self.features, features)?;
        let typed = |(label, probability)| (PerformanceType { tenths: label / 3, third: label % 3 }, probability);
        Ok(Profile {
            types: self.bayes.posterior(&values).into_iter().map(typed).collect(),
            seconds: self.seconds,
            support: self.bayes.support(&values),
        })
    }
}

impl Profile {
    /// The expected share of the upper bound.
    pub fn quality(&self) -> f64 {
        self.types.iter().map(|(kind, probability)| probability * kind.tenths as f64 / 10.0).fold(0.0, |a, b| a + b)
    }

    pub fn duration(&self) -> f64 {
        self.types.iter().map(|(kind, probability)| probability * self.seconds[kind.third]).fold(0.0, |a, b| a + b)
    }

    /// The types, likeliest first.
    pub fn ranked(&self) -> Vec<(PerformanceType, f64)> {
        let mut types = self.types.clone();
        types.sort_by(|a, b| b.1.total_cmp(&a.1));
        types
    }
}
