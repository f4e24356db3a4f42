//! Ratings: the priority, plus the weighted matches against the active focuses. All are in thousandths.

use super::Goal;
use super::enablers::{Enablers, enabling};
use super::matching::Comparison;
use crate::control_plan::NodeKey;
use crate::error::{Fallible, fault};
use crate::executor::Machine;
use crate::knowledge::{Knowledge, Source};
use crate::trace::{Rating, Term};
use opportune_lang::ir::Micros;
use std::sync::Arc;

/// An active focus, as the scheduler sees it.
#[derive(Debug, Clone)]
pub struct Focus {
    pub node: NodeKey,
    pub goal: Arc<Goal>,
    /// With the weights above it multiplied in.
    pub weight: f64,
    pub only: bool,
    /// It ends after some number of actions.
    pub counts: bool,
    /// The number of its root plan.
    pub root: u64,
    /// Under `focus enablers`, while nothing serves it.
    pub enablers: Option<Enablers>,
}

impl Focus {
    pub fn describe(&self, m: &Machine) -> String {
        let weight = if self.weight == 1.0 { String::new() } else { format!(" weight {}", self.weight) };
        format!("focus {}{}{weight}", if self.only { "only " } else { "" }, self.goal.show(m))
    }
}

/// A priority past this could not be told from its neighbours in thousandths.
const HIGHEST_PRIORITY: f64 = 9e15;

#[inline]
pub fn thousandths(value: f64) -> i64 {
    // Rounds halves away from zero, as `round` does, which on most processors is a slow call.
    let scaled = value * 1e3;
    let whole = scaled as i64;
    let rest = scaled - whole as f64;
    whole.saturating_add(i64::from(rest >= 0.5) - i64::from(rest <= -0.5))
}

/// Joins the next weighted match to those so far.
#[inline]
fn integrate(k: &Knowledge, so_far: Option<i64>, next: i64) -> Option<i64> {
    Some(
        so_far.map_or(
            next,
            |so_far| if k.program.integrate_max { so_far.max(next) } else { so_far.saturating_add(next) },
        ),
    )
}

/// How the bindings of one knowledge source are rated: the part that they share, and what is left for each.
#[derive(Debug, Clone, Default)]
pub struct Profile {
    pub shared: i64,
    pub variation: Variation,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Variation {
    priority: bool,
    focuses: Vec<Varying>,
    /// Under `integrate max`: the best of the matches that all bindings share.
    floor: Option<i64>,
    admission: Admission,
}

/// A focus that tells a source's bindings apart.
#[derive(Debug, Clone)]
struct Varying {
    node: NodeKey,
    weight: f64,
    only: bool,
    comparison: Comparison,
}

impl PartialEq for Varying {
    fn eq(&self, other: &Self) -> bool {
        (self.node, self.weight) == (other.node, other.weight)
    }
}

/// Which bindings the `focus only` steps let run.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
enum Admission {
    #[default]
    All,
    Fitting,
    Nothing,
}

impl Profile {
    pub fn new(m: &mut Machine, k: &Knowledge, source: &Source) -> Self {
        let (mut variation, mut uniform) = (Variation::default(), None);
        let (mut restricted, mut all_fit) = (false, source.immediate);
        for focus in m.focuses.iter() {
            restricted |= focus.only;
            let comparison = focus.goal.compare(&k.program, source.action);
            match comparison.known() {
                Some(matched) => {
                    uniform = integrate(k, uniform, thousandths(focus.weight * matched.degree));
                    all_fit |= focus.only && matched.fits;
                }
                None => variation.focuses.push(Varying {
                    node: focus.node,
                    weight: focus.weight,
                    only: focus.only,
                    comparison,
                }),
            }
        }
        if restricted && !all_fit {
            variation.admission =
                if variation.focuses.iter().any(|focus| focus.only) { Admission::Fitting } else { Admission::Nothing };
        }
        if k.program.integrate_max && !variation.focuses.is_empty() {
            variation.floor = uniform.take();
        }
        // If a shared priority is an error, it is left to the bindings: the `when` may guard it, and there may be none.
        let shared =
            (!source.priority_varies).then(|| m.in_frame(&[], source.slots, |m| priority(m, source)).ok()).flatten();
        variation.priority = shared.is_none();
        let shared = shared.unwrap_or(0).saturating_add(enabling(m, k, source.action, None));
        Self { shared: shared.saturating_add(uniform.unwrap_or(0)), variation }
    }

    /// A guess at the best rating of the source's bindings. A priority that varies is judged by the best one `seen`.
    pub fn promise(&self, seen: Option<i64>) -> i64 {
        let matches = thousandths(self.variation.focuses.iter().map(|focus| 100.0 * focus.weight.max(0.0)).sum());
        self.shared.saturating_add(if self.variation.priority {
            matches.max(seen.unwrap_or(i64::MAX))
        } else {
            matches
        })
    }
}

impl Variation {
    /// Every binding has the same rating.
    #[inline]
    pub fn is_uniform(&self) -> bool {
        !self.priority && self.focuses.is_empty()
    }

    #[inline]
    pub fn admits_nothing(&self) -> bool {
        self.admission == Admission::Nothing
    }

    /// The own part of the rating of the binding in the current frame, or `None` if a `focus only` shuts it out.
    #[inline]
    pub fn rate(&self, m: &mut Machine, k: &Knowledge, source: &Source) -> Fallible<Option<i64>> {
        let (mut matches, mut admitted) = (self.floor, self.admission != Admission::Fitting);
        for focus in &self.focuses {
            let matched = focus.comparison.rate(m, k)?;
            matches = integrate(k, matches, thousandths(focus.weight * matched.degree));
            admitted |= focus.only && matched.fits;
        }
        let priority = if self.priority && admitted { priority(m, source)? } else { 0 };
        Ok(admitted.then(|| priority.saturating_add(matches.unwrap_or(0))))
    }
}

fn priority(m: &mut Machine, source: &Source) -> Fallible<i64> {
    let mut sum = 0.0;
    for (term, span) in &source.priority {
        sum += term.get(m)?.as_number();
        if sum.abs() > HIGHEST_PRIORITY {
            return fault(*span, "this priority is too large to compare");
        }
    }
    Ok(thousandths(sum))
}

/// The whole rating of one binding.
#[derive(Debug, Clone, Copy)]
pub struct Appraisal {
    pub rating: i64,
    /// It fits a `focus only`.
    pub favoured: bool,
}

/// Rates the binding in the current frame. `terms` takes the parts.
pub fn appraise(
    m: &mut Machine,
    k: &Knowledge,
    source: &Source,
    waited: Micros,
    mut terms: Option<&mut Vec<Term>>,
) -> Fallible<Appraisal> {
    m.waited = waited;
    let priority = priority(m, source)?;
    let (mut matches, mut favoured) = (None, false);
    if let Some(terms) = &mut terms {
        terms.push(Term { focus: None, source: "its priority".into(), worth: Rating(priority) });
    }
    for (index, focus) in m.focuses.clone().iter().enumerate() {
        let matched = focus.goal.rate(m, k, source.action)?;
        let worth = thousandths(focus.weight * matched.degree);
        if let Some(terms) = terms.as_mut().filter(|_| !k.program.integrate_max || matches < Some(worth)) {
            terms.truncate(if k.program.integrate_max { 1 } else { usize::MAX });
            terms.push(Term {
                focus: Some(index),
                source: weighted("the focus", &focus.goal.show(m), focus.weight),
                worth: Rating(worth),
            });
        }
        matches = integrate(k, matches, worth);
        favoured |= focus.only && matched.fits;
    }
    let rating = priority.saturating_add(enabling(m, k, source.action, terms)).saturating_add(matches.unwrap_or(0));
    Ok(Appraisal { rating, favoured })
}

pub fn weighted(what: &str, sentence: &str, weight: f64) -> String {
    if weight == 1.0 { format!("{what} `{sentence}`") } else { format!("{what} `{sentence}` at weight {weight}") }
}
