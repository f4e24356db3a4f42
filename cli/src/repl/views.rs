//! The engine's answers, as text.

use crate::console::{BAD, FAINT, GOOD, NOTABLE, STRONG, plain};
use crate::output::change;

use opportune_engine::explain::*;
use opportune_engine::trace::{Entry, Event, Margin, Rating, clipped};

use opportune_lang::diagnostic::{counted, listed};
use opportune_lang::ir::Seconds;
use std::io::Write;

/// More focuses than this share one column.
const MOST_COLUMNS: usize = 8;
const WIDEST_CELL: usize = 60;
const MOST_ANSWERS: usize = 10;

/// Rows in aligned columns. The first is the heading if `headed`.
pub fn table(rows: impl IntoIterator<Item = Vec<String>>, headed: bool) -> String {
    let mut writer = tabwriter::TabWriter::new(Vec::new()).minwidth(1);
    for row in rows {
        let _ = writeln!(writer, "{}", plain(&row.join("\t")));
    }
    let text = String::from_utf8(writer.into_inner().unwrap_or_default()).unwrap_or_default();
    let lines = text.lines().map(str::trim_end).enumerate();
    lines
        .map(
            |(index, line)| {
                if headed && index == 0 { format!("{STRONG}{line}{STRONG:#}\n") } else { format!("{line}\n") }
            },
        )
        .collect()
}

pub fn moment(Moment { cycle, time }: Moment) -> String {
    format!("cycle {cycle}, at {}s", Seconds(time))
}

pub fn answer(answer: &Answer) -> String {
    match answer {
        Answer::Value(value) => value.clone(),
        Answer::Matches { total: 0, .. } => "no match".into(),
        Answer::Matches { columns, rows, total } => {
            let shown = if rows.len() < *total { format!("the first {} of ", rows.len()) } else { String::new() };
            let count = if *total == 1 { "1 match".into() } else { format!("{total} matches") };
            format!(
                "{}{FAINT}{shown}{count}{FAINT:#}",
                table([columns.clone()].into_iter().chain(rows.iter().cloned()), true)
            )
        }
    }
}

/// On one line.
pub fn brief(answer: &Answer) -> String {
    match answer {
        Answer::Matches { rows, total, .. } if *total > 0 => {
            let rows: Vec<String> = rows.iter().map(|row| format!("({})", row.join(", "))).collect();
            format!(
                "{}{}",
                rows.join(" "),
                if rows.len() < *total { format!(" and {} more", total - rows.len()) } else { String::new() }
            )
        }
        _ => self::answer(answer),
    }
}

/// Objects of one concept.
pub fn objects(objects: &[ObjectView], total: usize) -> String {
    let Some(first) = objects.first() else { return String::new() };
    let heading =
        [first.concept.clone()].into_iter().chain(first.fields.iter().map(|(name, _)| name.clone())).collect();
    let row = |object: &ObjectView| {
        [object.name.clone()]
            .into_iter()
            .chain(object.fields.iter().map(|(_, value)| clipped(value, WIDEST_CELL)))
            .collect()
    };
    let more = if total > objects.len() {
        format!("{FAINT}and {} more{FAINT:#}\n", total - objects.len())
    } else {
        String::new()
    };
    table([heading].into_iter().chain(objects.iter().map(row)), true) + &more
}

pub fn object(object: &ObjectView) -> String {
    let fields = object.fields.iter().map(|(name, value)| vec![format!("  {name}"), value.clone()]);
    format!(
        "{STRONG}{}{STRONG:#}: {}{}\n{}",
        object.name,
        object.concept,
        if object.removed { " (removed)" } else { "" },
        table(fields, false)
    )
}

fn diagnosis(Diagnosis { condition, found, .. }: &Diagnosis) -> String {
    plain(&if found.is_empty() { format!("`{condition}`") } else { format!("`{condition}`: {}", found.join("; ")) })
}

/// What sets a possible action apart, other than its rating.
pub fn remark(action: &Listed) -> String {
    [if action.immediate { "immediate" } else { "" }, &standing(&action.standing)].join(" ").trim().into()
}

fn standing(standing: &Standing) -> String {
    match standing {
        Standing::Ready => String::new(),
        Standing::Ripening(time) => format!("waiting for its `after`, until {}s", Seconds(*time)),
        Standing::Needs(need) => format!("waiting for {}", diagnosis(need)),
        Standing::ShutOut(focuses) => {
            format!("shut out by {}", listed(focuses.iter().map(|focus| format!("focus only {focus}")), "and"))
        }
    }
}

pub fn agenda(agenda: &AgendaView) -> String {
    let worth = |action: &Listed, wanted: &dyn Fn(Option<usize>) -> bool| {
        Rating(action.terms.iter().filter(|term| wanted(term.focus)).map(|term| term.worth.0).sum())
    };
    let counts = |focus: &usize| {
        agenda.focuses.len() <= MOST_COLUMNS
            || agenda.actions.iter().any(|action| worth(action, &|own| own == Some(*focus)).0 != 0)
    };
    let focuses: Vec<usize> = (0..agenda.focuses.len()).filter(counts).take(MOST_COLUMNS).collect();
    let is_other = |focus: Option<usize>| focus.is_some_and(|focus| !focuses.contains(&focus));
    let has_others = agenda.actions.iter().any(|action| worth(action, &is_other).0 != 0);
    let mut heading = ["#", "action", "rating", "own"].map(String::from).to_vec();
    heading.extend(
        (1..=focuses.len())
            .map(|column| format!("F{column}"))
            .chain(has_others.then(|| "others".into()))
            .chain([String::new()]),
    );
    let rows = agenda.actions.iter().zip(1..).map(|(action, rank)| {
        let number = if action.standing == Standing::Ready { format!("{rank}") } else { "-".into() };
        let with = if action.variables.is_empty() {
            String::new()
        } else {
            format!(" ({})", clipped(&action.variables, WIDEST_CELL))
        };
        let mut row = vec![
            number,
            format!("{}{with}", action.sentence),
            action.rating.to_string(),
            worth(action, &|focus| focus.is_none()).to_string(),
        ];
        row.extend(
            focuses
                .iter()
                .map(|focus| worth(action, &|own| own == Some(*focus)).to_string())
                .chain(has_others.then(|| worth(action, &is_other).to_string())),
        );
        row.push(remark(action));
        row
    });
    let mut text = if agenda.actions.is_empty() && !agenda.more {
        "nothing is possible\n".into()
    } else {
        table([heading].into_iter().chain(rows), true)
    };
    let legend =
        focuses.iter().zip(1..).map(|(focus, column)| format!("F{column}: {}", plain(&agenda.focuses[*focus])));
    let more = agenda.more.then(|| "there are more; `agenda N` or `agenda all` shows them".into());
    let busy = agenda.busy_until.map(|time| format!("the agent is busy until {}s", Seconds(time)));
    legend.chain(more).chain(busy).for_each(|line: String| text += &format!("{FAINT}{line}{FAINT:#}\n"));
    text
}

pub fn plans(lines: &[PlanLine], more: bool) -> String {
    let each = lines.iter().map(|line| {
        let (style, sign, remark) = match line.stage {
            Stage::Active => (STRONG, "▶", None),
            Stage::Suspended => (NOTABLE, "‖", Some("suspended")),
            Stage::Done => (FAINT, "✓", None),
            Stage::ToCome => (FAINT, "·", None),
            Stage::Offered => (GOOD, "→", Some("on the agenda")),
            Stage::Reserve => (anstyle::Style::new(), "○", Some("in reserve")),
            Stage::Failed => (BAD, "✗", Some("failed")),
        };
        let details: Vec<&str> = remark.into_iter().chain(line.details.iter().map(String::as_str)).collect();
        let details = if details.is_empty() {
            String::new()
        } else {
            format!("  {FAINT}[{}]{FAINT:#}", plain(&details.join("; ")))
        };
        format!("{}{style}{sign} {}{style:#}{details}\n", "  ".repeat(line.depth.min(40)), plain(&line.text))
    });
    let rest = if lines.is_empty() {
        "no plan is running"
    } else if more {
        "and more"
    } else {
        ""
    };
    each.collect::<String>() + rest
}

pub fn causes(causes: &[Cause]) -> String {
    let each = causes.iter().enumerate().map(|(index, Cause { moment: when, actor, deed })| {
        format!(
            "  {} {} {}  {FAINT}{}{FAINT:#}\n",
            if index == 0 { "because" } else { "  after" },
            plain(actor),
            plain(deed),
            moment(*when)
        )
    });
    each.collect()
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

/// `entries` start with the choice, and go on with what followed in its cycle.
pub fn choice(entries: &[Entry]) -> String {
    let Some((Entry { cycle, time, event: Event::Executed(choice), agent }, rest)) = entries.split_first() else {
        return String::new();
    };
    let mut text = format!(
        "{STRONG}{}{STRONG:#} ran in {}\n",
        plain(&choice.sentence),
        moment(Moment { cycle: *cycle, time: *time })
    );
    text += &if choice.causes.is_empty() {
        "It was possible because its `when` held\n".into()
    } else {
        format!("It was possible\n{}", causes(&choice.causes))
    };
    text += &format!("It was rated {STRONG}{}{STRONG:#}\n", choice.rating);
    text += &table(
        choice.terms.iter().map(|term| vec![format!("  {}", term.worth), format!("for {}", term.source)]),
        false,
    );
    text += &match &choice.runner_up {
        Some(rival) => format!(
            "The runner-up was {STRONG}{}{STRONG:#}, rated {}; the winner {}\n",
            plain(&rival.sentence),
            rival.rating,
            margin(rival.margin)
        ),
        None => "Nothing else could run\n".into(),
    };
    if let Some(because) = &choice.because {
        text += "Its own reasons were\n";
        text += &table(because.lines().map(|line| vec![format!("  {line}")]), false);
    }

    let line = |entry: &Entry| match entry.agent.as_deref().unwrap_or(super::agents::MAIN) {
        other if entry.agent != *agent => format!("  {other}: {}\n", change(&entry.event)),
        _ => format!("  {}\n", change(&entry.event)),
    };
    let lines: String = rest.iter().take(MOST_ANSWERS).map(line).collect();
    let more =
        if rest.len() > MOST_ANSWERS { format!("  and {} more", rest.len() - MOST_ANSWERS) } else { String::new() };
    if rest.is_empty() { text } else { format!("{text}Then\n{lines}{more}") }
}

pub fn why_not(answers: &[WhyNot], now: Moment) -> String {
    let lines: String = answers
        .iter()
        .take(MOST_ANSWERS)
        .map(|WhyNot { action, reason }| {
            format!("{STRONG}{}{STRONG:#} {}\n", plain(action), self::reason(reason, now).trim_end())
        })
        .collect();
    match answers.len() {
        0 => "no action under that class can take these parameters".into(),
        count if count > MOST_ANSWERS => format!("{lines}and {}", counted(count - MOST_ANSWERS, "more action")),
        _ => lines,
    }
}

fn reason(reason: &Reason, now: Moment) -> String {
    let never = |since: u64| {
        if since == 0 { "was never triggered".into() } else { format!("has not been triggered since cycle {since}") }
    };
    match reason {
        Reason::Next => "is next: `step` runs it".into(),
        Reason::Turn { agent } => format!("is this agent's choice, but `{agent}` has its turn first"),
        Reason::Foreign { home: Some(home) } => format!("is not this agent's: only a `{home}` has it"),
        Reason::Foreign { home: None } => {
            "is not this agent's: it is declared at the top level and is not `on request`, so only `main` has it".into()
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
            format!(
                "is outrated: {STRONG}{}{STRONG:#} {}\n{}",
                plain(&winner.sentence),
                margin(*by),
                table(rows, false)
            )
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
            format!("is spent: it ran, and {} in {}", if *stopped { "was stopped" } else { "succeeded" }, moment(*when))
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
