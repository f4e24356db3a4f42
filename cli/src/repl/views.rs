//! The engine's answers, as text.

use crate::console::{BAD, FAINT, GOOD, NOTABLE, STRONG, plain};
pub use opportune::internal::moment;
use opportune::internal::{columns, standing};
use opportune_engine::explain::*;
use opportune_engine::trace::{Rating, clipped};
use opportune_lang::ir::Seconds;

/// More focuses than this share one column.
const MOST_COLUMNS: usize = 8;
const WIDEST_CELL: usize = 60;

/// Rows in aligned columns. The first is the heading if `headed`.
pub fn table(rows: impl IntoIterator<Item = Vec<String>>, headed: bool) -> String {
    let text = columns(rows);
    match text.split_once('\n').filter(|_| headed) {
        Some((heading, rest)) => format!("{STRONG}{heading}{STRONG:#}\n{rest}"),
        None => text,
    }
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

/// What sets a possible action apart, other than its rating.
pub fn remark(action: &Listed) -> String {
    [if action.immediate { "immediate" } else { "" }, &standing(&action.standing)].join(" ").trim().into()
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
