//! A decision in words, for the REPL's `why`.

use super::decision::{Case, Forecast, Situation};
use super::policy::{MOST_LEADERS, MOST_STATES};

const MOST_TYPES: usize = 3;

/// To about four digits.
fn brief(number: f64) -> String {
    let rounded: f64 = format!("{number:.3e}").parse().unwrap_or(number);
    (rounded + 0.0).to_string()
}

fn profile(case: &Case, Forecast { profile, is_trusted, .. }: &Forecast) -> String {
    if profile.types.is_empty() {
        return "unknown\t".into();
    }
    let likely = profile.ranked().into_iter().take(MOST_TYPES).filter(|(_, probability)| *probability >= 0.05);
    let types: Vec<String> = likely.map(|(kind, probability)| format!("{kind} {:.0}%", 100.0 * probability)).collect();
    let trust = if *is_trusted { "; too new to judge" } else { "" };
    format!("{} in {}s\t{}{trust}", brief(case.bound * profile.quality()), brief(profile.duration()), types.join(", "))
}

impl Situation {
    /// Lines of text, with tabs between the columns of a table.
    pub fn account(&self) -> Result<String, String> {
        let (decision, forecasts) = (self.decide()?, self.forecasts()?);
        let alternatives = self.alternatives(&forecasts);
        let policy = alternatives.policy(MOST_STATES);
        let (value, settled) = (brief(policy.value), &self.cases[decision.case]);
        let mut lines = vec![match decision.mode {
            None if settled.modes.is_empty() => format!("{} has no mode left to try", settled.name),
            None => format!("no further mode is worth its time for {}", settled.name),
            _ if policy.exact => format!("the optimal policy expects {value}"),
            _ => format!(
                "an approximate policy expects {value}: the optimal one has over {MOST_STATES} states, and expects at most {}",
                brief(alternatives.ceiling())
            ),
        }];
        lines.push("choice\tpredicted\tlikely types\texpected value".into());
        for (index, case) in self.cases.iter().enumerate() {
            for ((mode, forecast), value) in case.modes.iter().zip(&forecasts[index]).zip(&policy.choices[index]) {
                let remark = match forecast.is_worthwhile(case) {
                    true if decision.case == index && decision.mode.as_ref() == Some(mode) => "chosen",
                    true => "",
                    false => "not worth its time",
                };
                lines.push(format!("{mode} {}\t{}\t{}\t{remark}", case.name, profile(case, forecast), brief(*value)));
            }
        }
        lines.push(format!("stop\t\t\t{}", brief(alternatives.quality())));
        if !policy.exact && self.cases.len() > MOST_LEADERS {
            lines.push(format!(
                "past the {MOST_LEADERS} most urgent problems, a value assumes that all before are dropped"
            ));
        }
        Ok(lines.join("\n"))
    }
}
