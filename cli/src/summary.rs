//! What `run` says on standard error before and after a run.

use crate::console;
use opportune_engine::{Agent, Ending, Knowledge, Loss};
use opportune_lang::diagnostic::{counted, listed};
use opportune_lang::ir::{ClassId, Happening, Node, Seconds, Statement, StatementKind, Trigger};

const MOST_LISTED: usize = 10;

/// The checker cannot know whether an event will come as input. A run can: it has none, or only `main` gets it.
pub fn warn_of_unfed(knowledge: &Knowledge, has_input: bool) {
    let program = &knowledge.program;
    let mut happens = vec![false; program.classes.len()];
    for class in [ClassId::STARTED, ClassId::PLAN_FAILED]
        .into_iter()
        .chain(program.society.iter().map(|society| society.undelivered))
    {
        happens[class.index()] = true;
    }
    program.walk(&mut |node| {
        if let Node::Statement(Statement { kind: StatementKind::Emit { class, .. }, .. }) = node {
            program[*class].lineage.iter().for_each(|class| happens[class.index()] = true);
        }
    });
    let unfed = |trigger: &Trigger| match trigger {
        Trigger::Pattern { happening: Happening::Event, class, .. } if !happens[class.index()] => {
            Some(&program[*class].name)
        }
        _ => None,
    };
    let (mut actions, mut events) = (Vec::new(), std::collections::BTreeSet::new());
    for action in program.actions.iter().filter(|action| !action.sources.is_empty()) {
        // A library may offer more events than the program uses.
        if (has_input && program.home(action.span).is_none()) || knowledge.files.file(action.span.file).is_standard() {
            continue;
        }
        if let Some(names) = action.sources.iter().map(|source| unfed(&source.trigger)).collect::<Option<Vec<_>>>() {
            actions.push(&action.name);
            events.extend(names);
        }
    }
    if !actions.is_empty() {
        let others = if actions.len() > 1 {
            format!(" or {}", counted(actions.len() - 1, "other action"))
        } else {
            String::new()
        };
        let events = listed(events.into_iter().take(MOST_LISTED), "or");
        let cause = if has_input { "input goes only to `main`, which can send it on" } else { "there is no --input" };
        console::warning(&format!(
            "nothing triggers `{}`{others}: the program never emits {events}, and {cause}",
            actions[0]
        ));
    }
}

pub fn cause(ending: Option<Ending>) -> &'static str {
    match ending {
        None => "interrupted",
        Some(Ending::Cycles) => "stopped by --max-cycles",
        Some(Ending::Until) => "stopped by --until",
        Some(Ending::Halted) => "halted by the program",
        Some(Ending::Idle) => "ran until nothing was left to do",
    }
}

/// `ending` is `None` after Ctrl-C. `pushed_late` are the late records that the agent did not take by itself.
pub fn summarise(agent: &Agent, ending: Option<Ending>, waiting: &[String], pushed_late: u64) {
    let (statistics, program) = (agent.statistics(), &agent.knowledge().program);
    if matches!(ending, None | Some(Ending::Cycles)) {
        let mut busiest: Vec<_> =
            statistics.executions.iter().zip(&program.actions).filter(|(count, _)| **count > 0).collect();
        busiest.sort_by_key(|(count, _)| std::cmp::Reverse(**count));
        let cause = cause(ending);
        let heading = format!("{cause} after {}, at {}s", counted(statistics.cycles, "cycle"), Seconds(agent.now()));
        let lines: Vec<String> = busiest
            .iter()
            .take(5)
            .map(|(count, action)| format!("`{}` ran {}", action.name, counted(count, "time")))
            .collect();
        list(&if lines.is_empty() { heading } else { heading + "; these ran most:" }, &lines);
    }
    if !waiting.is_empty() {
        list("these plans were still running, and were stopped:", waiting);
    }
    list_failures(agent);
    let late = statistics.late_records + pushed_late;
    if late > 0 {
        console::warning(&format!("{} came timed before the clock, and arrived at once", counted(late, "record")));
    }
    if statistics.errors > 0 {
        console::warning(&format!("skipped {}", counted(statistics.errors, "run-time error")));
    }
    if !statistics.shed.is_empty() {
        let by_class = statistics.shed.iter().map(|(class, count)| format!("{count} of `{}`", program[*class].name));
        let total = counted(statistics.shed.values().sum::<u64>(), "event");
        list(&format!("the perception filter shed {total}:"), &by_class.collect::<Vec<_>>());
    }
    if statistics.hurried > 0 {
        console::note(&format!(
            "--budget cut {} of {} short",
            statistics.hurried,
            counted(statistics.cycles, "choice")
        ));
    }
    list_losses(&statistics.losses);
    list_deadlocks(&statistics.deadlocks);
    for (plan, reason) in &statistics.failed_starts {
        console::error(&format!("the plan `{plan}` failed: {reason}"));
    }
}

pub fn list_failures(agent: &Agent) {
    let (statistics, program) = (agent.statistics(), &agent.knowledge().program);
    let failures = statistics.failures.iter().map(|(action, (count, reason))| {
        format!(
            "`{}` failed {}{}: {reason}",
            program[*action].name,
            counted(count, "time"),
            if *count > 1 { ", last with" } else { "" }
        )
    });
    if !statistics.failures.is_empty() {
        list("there were failures that no step asked for:", &failures.collect::<Vec<_>>());
    }
}

pub fn list_losses(losses: &std::collections::BTreeMap<Loss, (u64, String)>) {
    for (loss, (count, first)) in losses {
        let what = match loss {
            Loss::Undelivered => "could not be delivered",
            Loss::Unheeded => "came when nothing was waiting",
            Loss::Late => "came too late",
        };
        console::warning(&format!(
            "{} {what}: {}{first}",
            counted(count, "message"),
            if *count > 1 { "first, " } else { "" }
        ));
    }
}

pub fn list_deadlocks(circles: &[Vec<String>]) {
    for circle in circles.iter().take(MOST_LISTED) {
        console::error(&listing("these agents are deadlocked:", circle));
    }
}

pub fn count_skipped(files: impl Iterator<Item = (String, u64)>) {
    for (name, count) in files {
        console::warning(&format!("skipped {} of {name}", counted(count, "bad record")));
    }
}

fn list(heading: &str, lines: &[String]) {
    console::note(&listing(heading, lines));
}

fn listing(heading: &str, lines: &[String]) -> String {
    let shown = lines.iter().take(MOST_LISTED).map(|line| format!("\n  {line}")).collect::<String>();
    let rest =
        if lines.len() > MOST_LISTED { format!("\n  and {} more", lines.len() - MOST_LISTED) } else { String::new() };
    format!("{heading}{shown}{rest}")
}
