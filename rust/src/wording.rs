//! The answers to `why` and `why not`, as text. The REPL says the same, with emphasis.

use opportune_engine::explain::*;
use opportune_engine::trace::{Entry, Event, Margin, clipped};
use opportune_lang::diagnostic::{counted, listed};
use opportune_lang::ir::Seconds;
use std::fmt::Display;
use std::io::Write;

const MOST_ANSWERS: usize = 10;
/// A change to a long list would otherwise fill the screen. `--trace-json` has it whole.
const WIDEST_VALUE: usize = 200;

/// Kinds of emphasis. Each begins with `{}` and ends with `{:#}`.
pub struct Wording<S> {
    pub strong: S,
    pub faint: S,
    pub bad: S,
}

pub const PLAIN: Wording<&str> = Wording { strong: "", faint: "", bad: "" };

/// The text with its control characters spelled out, so that a user's data cannot command the terminal.
pub fn plain(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() && !matches!(character, '\n' | '\t') {
            plain.extend(character.escape_default());
        } else {
            plain.push(character);
        }
    }
    plain
}

/// Rows in aligned columns.
pub fn columns(rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut writer = tabwriter::TabWriter::new(Vec::new()).minwidth(1);
    for row in rows {
        let _ = writeln!(writer, "{}", plain(&row.join("\t")));
    }
    let text = String::from_utf8(writer.into_inner().unwrap_or_default()).unwrap_or_default();
    text.lines().map(|line| format!("{}\n", line.trim_end())).collect()
}

pub fn moment(Moment { cycle, time }: Moment) -> String {
    format!("cycle {cycle}, at {}s", Seconds(time))
}

fn diagnosis(Diagnosis { condition, found, .. }: &Diagnosis) -> String {
    plain(&if found.is_empty() { format!("`{condition}`") } else { format!("`{condition}`: {}", found.join("; ")) })
}

pub fn standing(standing: &Standing) -> String {
    match standing {
        Standing::Ready => String::new(),
        Standing::Ripening(time) => format!("waiting for its `after`, until {}s", Seconds(*time)),
        Standing::Needs(need) => format!("waiting for {}", diagnosis(need)),
        Standing::ShutOut(focuses) => {
            format!("shut out by {}", listed(focuses.iter().map(|focus| format!("focus only {focus}")), "and"))
        }
    }
}

/// How the first of two came before the second.
fn margin(margin: Margin) -> String {
    match margin {
        Margin::Immediate => "is `immediate`".into(),
        Margin::Rating(by) => format!("is rated {by} higher"),
        Margin::Stamp => "is rated the same, and wins the tie by its stamp".into(),
        Margin::Declaration => "has the same rating and stamp, and is declared first".into(),
        Margin::MatchOrder => "has the same rating and stamp, and wins by the order of matches".into(),
        Margin::Choice => "was chosen by hand".into(),
    }
}

impl<S: Display> Wording<S> {
    pub fn causes(&self, causes: &[Cause]) -> String {
        let Self { faint, .. } = self;
        let each = causes.iter().enumerate().map(|(index, Cause { moment: when, actor, deed })| {
            format!(
                "  {} {} {}  {faint}{}{faint:#}\n",
                if index == 0 { "because" } else { "  after" },
                plain(actor),
                plain(deed),
                moment(*when)
            )
        });
        each.collect()
    }

    /// `entries` start with the choice, and go on with what followed in its cycle.
    pub fn choice(&self, entries: &[Entry]) -> String {
        let Self { strong, .. } = self;
        let Some((Entry { cycle, time, event: Event::Executed(choice), agent }, rest)) = entries.split_first() else {
            return String::new();
        };
        let mut text = format!(
            "{strong}{}{strong:#} ran in {}\n",
            plain(&choice.sentence),
            moment(Moment { cycle: *cycle, time: *time })
        );
        text += &if choice.causes.is_empty() {
            "It was possible because its `when` held\n".into()
        } else {
            format!("It was possible\n{}", self.causes(&choice.causes))
        };
        text += &format!("It was rated {strong}{}{strong:#}\n", choice.rating);
        text +=
            &columns(choice.terms.iter().map(|term| vec![format!("  {}", term.worth), format!("for {}", term.source)]));
        text += &match &choice.runner_up {
            Some(rival) => format!(
                "The runner-up was {strong}{}{strong:#}, rated {}; the winner {}\n",
                plain(&rival.sentence),
                rival.rating,
                margin(rival.margin)
            ),
            None => "Nothing else could run\n".into(),
        };
        if let Some(because) = &choice.because {
            text += "Its own reasons were\n";
            text += &columns(because.lines().map(|line| vec![format!("  {line}")]));
        }

        let line = |entry: &Entry| match entry.agent.as_deref().unwrap_or("main") {
            other if entry.agent != *agent => format!("  {other}: {}\n", self.change(&entry.event)),
            _ => format!("  {}\n", self.change(&entry.event)),
        };
        let lines: String = rest.iter().take(MOST_ANSWERS).map(line).collect();
        let more =
            if rest.len() > MOST_ANSWERS { format!("  and {} more", rest.len() - MOST_ANSWERS) } else { String::new() };
        if rest.is_empty() { text } else { format!("{text}Then\n{lines}{more}") }
    }

    pub fn why_not(&self, answers: &[WhyNot], now: Moment) -> String {
        let Self { strong, .. } = self;
        let lines: String = answers
            .iter()
            .take(MOST_ANSWERS)
            .map(|WhyNot { action, reason }| {
                format!("{strong}{}{strong:#} {}\n", plain(action), self.reason(reason, now).trim_end())
            })
            .collect();
        match answers.len() {
            0 => "no action under that class can take these parameters".into(),
            count if count > MOST_ANSWERS => format!("{lines}and {}", counted(count - MOST_ANSWERS, "more action")),
            _ => lines,
        }
    }

    fn reason(&self, reason: &Reason, now: Moment) -> String {
        let Self { strong, .. } = self;
        let never = |since: u64| {
            if since == 0 {
                "was never triggered".into()
            } else {
                format!("has not been triggered since cycle {since}")
            }
        };
        match reason {
            Reason::Next => "is next: `step` runs it".into(),
            Reason::Turn { agent } => format!("is this agent's choice, but `{agent}` has its turn first"),
            Reason::Foreign { home: Some(home) } => format!("is not this agent's: only a `{home}` has it"),
            Reason::Foreign { home: None } => {
                "is not this agent's: it is declared at the top level and is not `on request`, so only `main` has it"
                    .into()
            }
            Reason::Halted => "is on the agenda, but the program has halted".into(),
            Reason::Busy { until } => format!("is waiting for the agent, which is busy until {}s", Seconds(*until)),
            Reason::Held(held) => format!("is {}", standing(held)),
            Reason::Outrated { own, winner, margin: by } => {
                let terms = |action: &Listed| {
                    action
                        .terms
                        .iter()
                        .map(|term| format!("{} for {}", term.worth, term.source))
                        .collect::<Vec<_>>()
                        .join(", ")
                };
                let rows = [winner, own]
                    .map(|action| vec![format!("  {}", action.rating), action.sentence.clone(), terms(action)]);
                format!("is outrated: {strong}{}{strong:#} {}\n{}", plain(&winner.sentence), margin(*by), columns(rows))
            }
            Reason::InReserve { step, first } => {
                plain(&format!("is outrated among the alternatives of `{step}`, and in reserve behind {first}"))
            }
            Reason::FailedAlternative { step } => plain(&format!(
                "is spent: it failed as an alternative of `{step}`, and returns only after it has stopped holding"
            )),
            Reason::Suspended { step } => plain(&format!("is waiting, since a `needs` suspends `{step}`")),
            Reason::Running => "is running now; `plans` shows where it is".into(),
            Reason::Spent { time, expired, once, failure } => format!(
                "is spent: it {} at {}s{}. It returns when its `when` has lapsed{}",
                if *expired { "expired" } else { "ran" },
                Seconds(*time),
                failure.as_ref().map(|reason| format!(", and failed: {}", plain(reason))).unwrap_or_default(),
                if *once { ", since it is `once`" } else { " or a named field changes" }
            ),
            Reason::Ended { moment: when, failure: Some(reason), .. } => {
                format!("is spent: it ran, and failed in {}: {}", moment(*when), plain(reason))
            }
            Reason::Ended { moment: when, stopped, .. } => {
                format!(
                    "is spent: it ran, and {} in {}",
                    if *stopped { "was stopped" } else { "succeeded" },
                    moment(*when)
                )
            }
            Reason::PassedOver { moment: when, step } => {
                format!("was withdrawn in {}: `{}` ended before it was chosen", moment(*when), plain(step))
            }
            Reason::Ran { moment: when, failure: None } => format!("is spent: it ran in {}", moment(*when)),
            Reason::Ran { moment: when, failure: Some(reason) } => {
                format!("is spent: it ran in {}, and failed: {}", moment(*when), plain(reason))
            }
            Reason::Expired { moment: when } => {
                format!("is spent: it expired at {}s, after cycle {}", Seconds(when.time), when.cycle)
            }
            Reason::Withdrawn { moment: when, by, diagnosis: failed } => {
                let deeds: Vec<String> =
                    by.iter().map(|cause| format!("  {} {}\n", plain(&cause.actor), plain(&cause.deed))).collect();
                let failed = failed.as_ref().map_or("  and the object that triggered it was gone".into(), |failed| {
                    format!("  and its `when` then failed at {}", diagnosis(failed))
                });
                format!("was withdrawn in {}:\n{}{failed}", moment(*when), deeds.concat())
            }
            Reason::Refused { moment: when, trigger, diagnosis: failed } => {
                format!(
                    "was not triggered by {} in {}: its `when` failed at {}",
                    plain(trigger),
                    moment(*when),
                    diagnosis(failed)
                )
            }
            Reason::Unmet { diagnosis: failed, since } if *since > 0 && *since == now.cycle => {
                format!("is not possible: its `when` fails at {}", diagnosis(failed))
            }
            Reason::Unmet { diagnosis: failed, since } => {
                format!("{}: its `when` fails at {}", never(*since), diagnosis(failed))
            }
            Reason::Unfit => "is possible, but a modifier of the sentence gives 0 for each of its bindings".into(),
            Reason::Unticked { trigger, since } => {
                format!("{}: no tick of `{}` has made it possible yet", never(*since), plain(trigger))
            }
            Reason::Untriggered { trigger, since } => {
                format!("{}: nothing that fits the sentence came for `{}`", never(*since), plain(trigger))
            }
            Reason::Unrequested => "is not triggered: it is `on request`, and no `do` is asking for it".into(),
        }
    }

    /// What happened, behind its sign.
    pub fn change(&self, event: &Event) -> String {
        let Self { bad, .. } = self;
        match event {
            Event::Executed(choice) => plain(&choice.sentence),
            Event::Failed { reason } => format!("✗ {bad}failed{bad:#} and was undone: {}", plain(reason)),
            Event::Printed { text } | Event::Output { json: text } => format!("│ {}", plain(text)),
            Event::Called { call, action, arguments } => format!("→ call {call}: {action} {}", plain(arguments)),
            Event::Cancelled { call } => format!("✗ call {call} is cancelled"),
            Event::Skipped { place, error, .. } => {
                format!("✗ {bad}skipped{bad:#} an error at {place}: {}", plain(error))
            }
            Event::Received { from, message, .. } => format!("← {from}: {}", plain(message)),
            Event::Lost { reason, .. } => format!("✗ {bad}lost{bad:#}: {}", plain(reason)),
            Event::Added { object, fields } => format!("+ {object}: {}", clipped(fields, WIDEST_VALUE)),
            Event::Changed { object, field, from, to } => {
                format!("~ {object}.{field}: {} → {}", clipped(from, WIDEST_VALUE), clipped(to, WIDEST_VALUE))
            }
            Event::Removed { object } => format!("- {object}"),
            Event::Emitted { event } => format!("! {event}"),
            Event::Adopted { plan, .. } => format!("▶ plan {plan}"),
            Event::Ended { plan, outcome, .. } => format!("■ plan {plan} {}", plain(outcome)),
            Event::Focused { focus, weight, .. } if *weight == 1.0 => format!("▶ focus {focus}"),
            Event::Focused { focus, weight, .. } => format!("▶ focus {focus} weight {weight}"),
            Event::Unfocused { focus, .. } => format!("■ focus {focus}"),
            Event::Suspended { focus, .. } => format!("‖ focus {focus}"),
            Event::Resumed { focus, .. } => format!("▶ focus {focus} resumes"),
            Event::Observed(_) => String::new(),
        }
    }
}
