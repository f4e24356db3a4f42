//! The language's own words, each with its form and meaning.

use super::describe::Kind;

pub struct Term {
    pub kind: Kind,
    pub form: &'static str,
    pub meaning: &'static str,
}

/// A word is the start of its form.
pub fn look_up(word: &str) -> Option<Term> {
    [(Kind::Keyword, KEYWORDS), (Kind::Function, FUNCTIONS), (Kind::Type, TYPES)].into_iter().find_map(
        |(kind, terms)| {
            let starts = |form: &str| {
                form.strip_prefix(word).is_some_and(|rest| rest.is_empty() || rest.starts_with([' ', '(']))
            };
            terms.iter().find(|(form, _)| starts(form)).map(|&(form, meaning)| Term { kind, form, meaning })
        },
    )
}

/// Words that only go on with a form that another began.
pub const CONNECTIVES: &[&str] = &[
    "to",
    "and",
    "or",
    "not",
    "in",
    "then",
    "else",
    "by",
    "true",
    "false",
    "none",
    "std",
    "oldest",
    "newest",
    "possible",
    "impossible",
    "next",
    "printed",
    "nothing",
    "rated",
    "done",
    "choose",
    "output",
];

const KEYWORDS: &[(&str, &str)] = &[
    ("concept NAME is PARENT { FIELDS }", "A class of objects on the blackboard."),
    ("event NAME is PARENT { FIELDS }", "Something that happens. It triggers actions, and does not stay."),
    ("record NAME { FIELDS }", "An immutable value, compared by its fields."),
    ("object NAME: CONCEPT(FIELDS)", "An object that is on the blackboard from the start."),
    ("action NAME TEMPLATE is PARENT { CLAUSES }", "With an `effect` it is terminal; without, a class of actions."),
    ("plan NAME TEMPLATE is PARENT { CLAUSES }", "A terminal action whose `steps` take time."),
    ("fn NAME(PARAMETERS) -> TYPE", "A function."),
    ("modifier NAME for @SUBJECT: TYPE = VALUE", "A word that rates its subject in a sentence, from 0 to 100."),
    ("correspond @A, @B", "These parameters play the same part in their sentences."),
    ("test \"NAME\" { COMMANDS }", "Starts from the freshly loaded program."),
    ("use \"FILE.dsl\"", "Loads a file, or with `std/NAME` a standard module, once."),
    ("private DECLARATION", "Keeps the name inside its file."),
    ("ties newest", "Among equal ratings, prefers the newest stamp."),
    ("integrate max", "Takes the largest weighted match instead of the sum."),
    ("key FIELD: TYPE", "Identifies an object, and never changes."),
    ("is CLASS", "Names a parent, or tests an object's class."),
    ("on PATTERN", "Triggers the action at each such event."),
    ("added PATTERN", "Triggers the action at each such new object."),
    ("changed PATTERN", "Triggers the action when a field that the pattern names changes."),
    ("removed PATTERN", "Triggers the action when such an object is removed."),
    ("every TIME", "Triggers the action at each multiple of the time."),
    ("request", "Lets a plan ask for the action, with `do` or `start`."),
    ("when CONDITION", "Must hold for the action to be possible."),
    ("needs CONDITION", "The action or step waits while this is false."),
    ("after TIME", "Delays a possible action, or an event."),
    ("expires TIME", "The action is gone this long after it became possible."),
    ("once", "A changed field does not renew the action."),
    ("priority NUMBER", "Is added to the rating. A focus is worth up to 100."),
    ("takes TIME", "The agent is busy for this long after the effect."),
    ("external", "The host carries the action out, as with `--tool`. The agent goes on meanwhile."),
    ("native", "In place of a function's body: the host supplies the function."),
    (
        "stub ACTION = VALUE after TIME",
        "Stands in for an external action. A block may `return` or `fail` in place of the value.",
    ),
    (
        "agent NAME is PARENT { FIELDS; DECLARATIONS }",
        "A concept whose objects each have a blackboard, an agenda and plans. In a test, `agent NAME` turns to one.",
    ),
    ("self", "The agent that runs this code."),
    ("immediate", "Runs before all other actions, even while the agent is busy."),
    ("effect { STATEMENTS }", "What the action does, atomically."),
    ("steps { STEPS }", "What the plan does, in order."),
    ("finally { STATEMENTS }", "Runs once, however the plan ends."),
    ("until CONDITION", "The step succeeds, or the object goes, once this holds."),
    ("lasting TIME", "The step succeeds, or the object goes, after this long."),
    ("within TIME", "The step fails if it takes longer."),
    ("weight NUMBER", "Multiplies the weights of the focuses and requests below."),
    ("times COUNT", "The focus ends when this many actions that fit it are over."),
    ("reconsider MARGIN", "Switches to an alternative that ranks higher by more than this."),
    ("add CONCEPT(FIELDS)", "Puts an object on the blackboard, or updates the one with its key."),
    ("set TARGET = VALUE", "Changes a field or a variable."),
    ("let @NAME = VALUE", "Binds a variable. As a condition, it holds if the value is not `none`."),
    ("remove OBJECT", "Takes an object off the blackboard."),
    ("emit EVENT(FIELDS)", "Makes an event happen."),
    ("if CONDITION", "Binds the condition's first match."),
    ("for CONDITION { }", "Walks the matches as they were when it began."),
    ("while CONDITION { }", "Repeats as long as the condition holds."),
    ("start SENTENCE", "Adopts the best plan that fits, as a root of its own."),
    ("stop DECISION", "Ends a running plan or focus."),
    ("print VALUE", "Writes a line to standard output."),
    ("fail REASON", "Undoes the effect, or fails the step."),
    ("fail when CONDITION", "The step fails once this holds."),
    ("halt", "Ends the run once the effect is committed."),
    ("return VALUE", "Ends a function, an effect or a plan with success."),
    ("focus SENTENCE", "Rates the agenda by its match with the sentence, while the step is active."),
    ("only SENTENCE", "Lets nothing run that does not fit a `focus only`."),
    ("enablers", "After `focus`: while nothing serves a focus, favours the actions that lead to one that would."),
    ("anything", "Skips a parameter of the sentence."),
    ("do SENTENCE -> @RESULT", "Requests the best action or plan that fits, and ends with it."),
    ("wait TIME", "Also `wait until CONDITION` and `wait for PATTERN`."),
    ("all { STEPS }", "Runs steps side by side, and succeeds when all have."),
    ("any { STEPS }", "Runs steps side by side, and succeeds with the first that does."),
    ("race { STEPS }", "Runs steps side by side, and ends as the first to end does."),
    ("try { STEPS } else { STEPS }", "Runs the second block if the first fails."),
    ("step COUNT", "Runs one cycle, or this many."),
    ("run for TIME", "Runs to the end, or until the clock has moved this far."),
    ("expect CONDITION", "Also `expect possible`, `impossible` or `next` with a sentence, and `expect printed`."),
    ("now", "The time on the run's clock."),
    ("waited", "The time since the action became possible."),
    ("rationale", "Why the scheduler chose the running action."),
];

const FUNCTIONS: &[(&str, &str)] = &[
    ("abs(value)", "The value without its sign."),
    ("min(a, b)", "The least value. `min(VALUE for CONDITION)` is `none` if nothing matches."),
    ("max(a, b)", "The greatest value. `max(VALUE for CONDITION)` is `none` if nothing matches."),
    ("sqrt(number) -> number", "The square root."),
    ("log(number) -> number", "The natural logarithm."),
    ("exp(number) -> number", "The exponential."),
    ("div(a, b) -> int", "The quotient, rounded down."),
    ("len(list) -> int", "The length of a list or a text."),
    ("floor(number) -> int", "Rounds down."),
    ("ceil(number) -> int", "Rounds up."),
    ("round(number) -> int", "Rounds, with halves away from zero."),
    ("range(from, to) -> [int]", "The integers from `from`, with `to` excluded."),
    ("random() -> number", "A random number from 0 to 1."),
    ("pick(list)", "A random element."),
    ("date(time) -> text", "The date at which the clock reads this, or its seconds if the run has no dates."),
    ("count(CONDITION) -> int", "How many matches there are."),
    ("exists(CONDITION) -> bool", "Whether there is a match. Its variables stay inside."),
    ("sum(VALUE for CONDITION)", "The exact sum over the matches, rounded once."),
    ("mean(VALUE for CONDITION)", "The mean over the matches, or `none`."),
    ("best(VALUE for CONDITION by SCORE)", "The first value with the highest score, or `none`."),
];

const TYPES: &[(&str, &str)] = &[
    ("int", "A 64-bit integer. It widens to `number`."),
    ("number", "A 64-bit float."),
    ("bool", "`true` or `false`."),
    ("text", "In a text, `{ }` holds a value."),
    ("time", "Whole microseconds, written as `200ms`, `1.5s`, `2min`, `1h` or `3d`."),
];
