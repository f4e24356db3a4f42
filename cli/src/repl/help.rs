//! What `help` says.

use crate::Stop;

const COMMANDS: [(&str, &str); 30] = [
    ("step [N]", "run one cycle, or N, and show what each did"),
    ("run [for T]", "run to the end, or for so long; Ctrl-C interrupts"),
    ("run to T", "run until the clock reads T, and stop before anything is chosen then"),
    ("choose N", "run the action of that rank on the agenda, in place of the scheduler's pick"),
    ("back [N]", "go back one cycle, or N; going on from there gives the same run"),
    ("goto CYCLE", "go to just after that cycle, in the past or the future"),
    ("agents [CLASS]", "the agents, with what each is doing"),
    ("agent NAME", "turn to that agent: commands and questions then concern it; `agent main` turns back"),
    ("agenda [N|all]", "the possible actions by rating, and what the waiting ones wait for"),
    ("plans", "the running plans, with their steps, guards and alternatives"),
    ("board [CONCEPT]", "the objects on the blackboard"),
    ("draw [AGENT]", "the grid world; with a name, that world or the part around that body"),
    ("show NAME", "an object's fields, or a declaration's text"),
    ("why", "the last choice: its trigger, its rating and the runner-up"),
    ("why OBJECT.FIELD", "who set it, and what led to that"),
    ("why not SENTENCE", "what keeps such an action from running"),
    ("break SENTENCE", "stop before such an action runs"),
    ("break when CONDITION", "stop when that comes to hold"),
    ("break end NAME", "stop when such a plan or focus ends"),
    ("watch EXPRESSION", "show its value whenever that changes"),
    ("break", "list the breakpoints and watches"),
    ("delete N|all", "drop a breakpoint or a watch"),
    ("reload", "take in the edited files, and keep the blackboard"),
    ("save test FILE", "write what was typed so far as a test"),
    ("help [COMMAND]", "show this"),
    ("quit", "leave; so does Ctrl-D"),
    ("EXPRESSION", "show its value, or a condition's matches; `job#7` is the object that prints so"),
    ("STATEMENT", "run it, as in a test: `set`, `add`, `emit`, `start`, `let` and the others"),
    ("DECLARATION", "add it to the program, or replace the one of its name"),
    ("expect ...", "check something, as in a test"),
];

pub fn commands() -> impl Iterator<Item = &'static str> {
    COMMANDS.iter().filter_map(|(usage, _)| usage.split(' ').next()).filter(|word| word.starts_with(char::is_lowercase))
}

pub fn help(topic: &str) -> Result<String, Stop> {
    let rows: Vec<Vec<String>> = COMMANDS
        .iter()
        .filter(|(usage, _)| usage.starts_with(topic))
        .map(|(usage, text)| vec![usage.to_string(), text.to_string()])
        .collect();
    if rows.is_empty() {
        Err(Stop::Problem(format!("there is no command `{topic}`; `help` lists them all")))
    } else {
        Ok(super::views::table(rows, false))
    }
}
