//! Counts what the runs really did, so that agreement on idle programs cannot pass for a result.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use crate::model::*;

/// Every one of these must happen in the corpus.
const REQUIRED: &[Name] = &[
    "a skipped tick",
    "a withdrawal",
    "`once` holding back a renewal",
    "a renewal",
    "a new stamp",
    "an expiry",
    "a win by `immediate`",
    "a win by rating",
    "a win by the newest stamp",
    "a win by the oldest stamp",
    "a win by declaration",
    "a win by the order of matches",
    "a change undone",
    "an upsert",
    "`focus only` holding an action back",
    "a choice that fits a focus",
    "a failed root plan",
    "a `do` that succeeds",
    "a stopped decision",
    "a step suspended or resumed",
    "`within`",
    "an event taken by `wait for`",
    "a plan reconsidered",
    "a failed alternative",
    "a failed alternative that may return",
    "`times`",
    "a branch that decides",
    "an object's `until`",
    "an object's `lasting`",
    "a timed record",
    "an untimed record",
    "a `takes` cut short",
    "a step's `until`",
    "a step's `lasting`",
    "`until done`",
    "`fail when`",
    "a join of two",
    "a join of three",
    "a `when` with no pattern",
    "several `on` clauses",
    "`needs`",
    "`after`",
    "`takes`",
    "an adoption",
    "`on added`",
    "`on changed`",
    "`on removed`",
    "`on every`",
    "`on` an event",
    "`not`",
    "`or`",
    "`exists`",
    "`let`",
    "`in`",
    "an aggregate",
    "a function",
    "`waited`",
    "a field that only input changes",
    "a read through two references",
    "a read through a reference",
];

#[derive(Default)]
pub struct Coverage(RefCell<BTreeMap<Name, usize>>);

impl Display for Coverage {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.0.borrow().iter().try_for_each(|(what, count)| writeln!(f, "{count:9} {what}"))
    }
}

impl Coverage {
    pub fn note(&self, what: Name) {
        *self.0.borrow_mut().entry(what).or_default() += 1;
    }

    pub fn absorb(&self, other: Coverage) {
        for (what, count) in other.0.into_inner() {
            *self.0.borrow_mut().entry(what).or_default() += count;
        }
    }

    pub fn rarer_than(&self, least: usize) -> Vec<Name> {
        let counts = self.0.borrow();
        REQUIRED.iter().copied().filter(|what| counts.get(what).is_none_or(|count| *count < least)).collect()
    }

    /// Notes what an action that was executed is made of.
    pub fn note_clauses(&self, action: &Action) {
        let patterns = action.when.iter().filter(|part| matches!(part, Expr::Pattern(_))).count();
        let clauses = [
            (patterns == 2, "a join of two"),
            (patterns > 2, "a join of three"),
            (patterns == 0 && action.on.is_empty() && !action.when.is_empty(), "a `when` with no pattern"),
            (action.on.len() > 1, "several `on` clauses"),
            (action.needs.is_some(), "`needs`"),
            (action.after.is_some(), "`after`"),
            (action.takes.is_some(), "`takes`"),
            (matches!(action.body, Body::Plan(_)), "an adoption"),
        ];
        clauses.into_iter().filter(|(has, _)| *has).for_each(|(_, what)| self.note(what));
        for trigger in &action.on {
            self.note(match trigger {
                Trigger::On(Occasion::Added, _) => "`on added`",
                Trigger::On(Occasion::Changed, _) => "`on changed`",
                Trigger::On(Occasion::Removed, _) => "`on removed`",
                Trigger::Every(_) => "`on every`",
                _ => "`on` an event",
            });
        }
        for expr in action.when.iter().chain(&action.priority) {
            expr.walk(&mut |expr| feature(expr).into_iter().for_each(|what| self.note(what)));
        }
    }
}

fn feature(expr: &Expr) -> Option<Name> {
    Some(match expr {
        Expr::Not(_) => "`not`",
        Expr::Or(..) => "`or`",
        Expr::Exists(_) => "`exists`",
        Expr::Let(..) => "`let`",
        Expr::In(..) => "`in`",
        Expr::Count(_) | Expr::Aggregate(..) | Expr::Best(..) => "an aggregate",
        Expr::Call(..) => "a function",
        Expr::Waited => "`waited`",
        Expr::Field(_, "heat" | "dial") => "a field that only input changes",
        Expr::Field(owner, _) => match &**owner {
            Expr::Field(further, _) if matches!(**further, Expr::Field(..)) => "a read through two references",
            Expr::Field(..) => "a read through a reference",
            _ => return None,
        },
        _ => return None,
    })
}
