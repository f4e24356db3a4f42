//! Goal-directed reasoning: under `focus enablers`, a focus that nothing serves rates the actions that lead to it.
//!
//! What an enabler gains is the same for all of its bindings, so no row is rated anew when a focus is served or unserved.

use super::{Focus, Goal, Possible, thousandths, weighted};
use crate::agenda::RowKey;
use crate::agent::Agent;
use crate::control_plan::NodeKey;
use crate::error::Fallible;
use crate::executor::Machine;
use crate::knowledge::Knowledge;
use crate::trace::{Rating, Term};
use foldhash::HashMap;
use opportune_lang::diagnostic::counted;
use opportune_lang::ir::{ActionId, Causes, Chain};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

type Chains = Arc<HashMap<ActionId, Chain>>;

/// The actions that lead to a focus, and the weight of the `focus enablers` step.
#[derive(Debug, Clone)]
pub struct Enablers {
    chains: Chains,
    weight: f64,
}

/// What an agent keeps once it has come to a `focus enablers`.
#[derive(Clone)]
pub struct Pursuit {
    causes: Arc<Causes>,
    /// By the actions that they lead to.
    chains: HashMap<Vec<ActionId>, Chains>,
    watches: HashMap<NodeKey, Watch>,
}

/// The search for something that serves one focus.
#[derive(Clone)]
struct Watch {
    chains: Chains,
    /// The lanes that could serve it. Where the binding decides that: the rows not known not to, since they were rated.
    lanes: BTreeMap<u32, Option<BTreeSet<RowKey>>>,
}

/// What each unserved focus adds to the rating of an action, with the focus's place and the chain to it.
fn gains<'a>(m: &'a Machine, k: &'a Knowledge, action: ActionId) -> impl Iterator<Item = (i64, usize, Chain, f64)> {
    m.focuses.iter().enumerate().filter_map(move |(index, Focus { enablers, goal, weight, .. })| {
        let (enablers, program) = (enablers.as_ref()?, &k.program);
        let chain = *enablers.chains.get(&action)?;
        // The match credits an action of the focus's own class already.
        if program.is_a(program[action].class, program[goal.action].class) {
            return None;
        }
        // The chain stands in for the action's phrase, and a parameter that the enabler lacks is not held against it.
        let parameters = goal.heads().map(|(parameter, ..)| &program[goal.action].parameters[parameter]);
        let lacking = parameters.filter(|parameter| program.corresponding(parameter, action).is_none()).count();
        let degree = 100.0 * (1.0 / f64::from(chain.links + 1) + lacking as f64) / (1 + goal.phrases.len()) as f64;
        let weight = weight * enablers.weight;
        Some((thousandths(weight * degree), index, chain, weight))
    })
}

/// What the action gains by leading to unserved focuses. `terms` takes the parts.
#[inline]
pub(super) fn enabling(m: &Machine, k: &Knowledge, action: ActionId, mut terms: Option<&mut Vec<Term>>) -> i64 {
    let mut total = 0i64;
    let mut count = |(worth, index, chain, weight): (i64, usize, Chain, f64)| {
        total = total.saturating_add(worth);
        if let Some(terms) = &mut terms {
            let (next, links) = (&k.program[chain.next].name, counted(chain.links, "link"));
            let focus = weighted("the unserved focus", &m.focuses[index].goal.show(m), weight);
            let source = format!("enabling `{next}` ({links} from {focus})");
            terms.push(Term { focus: Some(index), source, worth: Rating(worth) });
        }
    };
    if k.program.integrate_max {
        gains(m, k, action).max_by_key(|gain| gain.0).into_iter().for_each(&mut count);
    } else {
        gains(m, k, action).for_each(&mut count);
    }
    total
}

impl Agent {
    /// Finds the focuses that nothing serves, once the plans have settled. Says whether that changed any rating.
    #[cold]
    pub(crate) fn pursue_focuses(&mut self, k: &Knowledge) -> Fallible<bool> {
        let before: Vec<_> = self.m.focuses.iter().map(|focus| focus.enablers.as_ref().map(|own| own.weight)).collect();
        let enablers = match self.plans.enabling_weight() {
            Some(weight) => {
                let mut pursuit = self.plans.pursuit.take().unwrap_or_else(|| {
                    let causes = Arc::new(Causes::new(&k.program, self.m.agent_class()));
                    Box::new(Pursuit { causes, chains: HashMap::default(), watches: HashMap::default() })
                });
                let unserved = self.unserved(k, &mut pursuit)?;
                self.plans.pursuit = Some(pursuit);
                unserved.into_iter().map(|chains| chains.map(|chains| Enablers { chains, weight })).collect()
            }
            None => {
                self.plans.pursuit.iter_mut().for_each(|pursuit| pursuit.watches.clear());
                self.agenda.rated = None;
                vec![None; before.len()]
            }
        };
        let changed = !enablers.iter().map(|own| own.as_ref().map(|own| own.weight)).eq(before);
        self.set_enablers(enablers);
        if changed {
            self.plans.reconsider_all();
        }
        Ok(changed)
    }

    fn set_enablers(&mut self, all: Vec<Option<Enablers>>) {
        for (index, enablers) in all.into_iter().enumerate() {
            if self.m.focuses[index].enablers.as_ref().map(|own| own.weight) != enablers.as_ref().map(|own| own.weight)
            {
                Arc::make_mut(&mut self.m.focuses)[index].enablers = enablers;
                self.m.focus_epoch += 1;
            }
        }
    }

    /// For each active focus: the chains to it, if it is wanted and nothing that can run fits it.
    fn unserved(&mut self, k: &Knowledge, pursuit: &mut Pursuit) -> Fallible<Vec<Option<Chains>>> {
        let (focuses, mut known) = (self.m.focuses.clone(), std::mem::take(&mut pursuit.watches));
        let wanted = || focuses.iter().filter(|focus| focus.weight > 0.0);
        self.agenda.rated.get_or_insert_default();
        for focus in wanted() {
            let watch = known.remove(&focus.node).map_or_else(|| self.watch(k, pursuit, &focus.goal), Ok)?;
            // This rates all that has changed in the lanes.
            watch.lanes.keys().try_for_each(|lane| self.agenda.best_of(&mut self.m, k, *lane).map(|_| ()))?;
            pursuit.watches.insert(focus.node, watch);
        }
        for (lane, row) in self.agenda.rated.replace(Vec::new()).unwrap_or_default() {
            for rows in pursuit.watches.values_mut().filter_map(|watch| watch.lanes.get_mut(&lane)?.as_mut()) {
                if rows.len() > 64 + 2 * self.agenda.len() {
                    rows.retain(|row| self.agenda.row_ticket(*row).is_some());
                }
                rows.insert(row);
            }
        }
        let mut unserved = Vec::new();
        for focus in focuses.iter() {
            let Some(watch) = pursuit.watches.get_mut(&focus.node) else {
                unserved.push(None);
                continue;
            };
            let is_served = self.row_serves(k, &focus.goal, watch)? || self.offer_serves(k, &focus.goal)?;
            unserved.push((!is_served).then(|| watch.chains.clone()));
        }
        Ok(unserved)
    }

    fn watch(&mut self, k: &Knowledge, pursuit: &mut Pursuit, goal: &Goal) -> Fallible<Watch> {
        let (mut targets, mut lanes) = (Vec::new(), BTreeMap::new());
        for lane in k.lanes_under(goal.action) {
            let action = k.sources[lane as usize].action;
            let comparison = goal.compare(&k.program, action);
            if comparison.could_fit() {
                let rows = comparison.known().is_none().then(|| self.agenda.rows_of(&mut self.m, k, lane));
                lanes.insert(lane, rows.transpose()?.map(BTreeSet::from_iter));
                targets.push(action);
            }
        }
        let search = |targets: &Vec<ActionId>| Arc::new(pursuit.causes.chains_to(&k.program, targets));
        Ok(Watch { chains: pursuit.chains.entry(targets).or_insert_with_key(search).clone(), lanes })
    }

    fn row_serves(&mut self, k: &Knowledge, goal: &Goal, watch: &mut Watch) -> Fallible<bool> {
        for (lane, rows) in &mut watch.lanes {
            let Some(best) = self.agenda.best_of(&mut self.m, k, *lane)? else { continue };
            let Some(rows) = rows else {
                if self.agenda.rank_of(k, best).is_some() {
                    return Ok(true);
                }
                continue;
            };
            // A row that does not serve comes to do so only by a change that has it rated anew.
            while let Some(&row) = rows.first() {
                if self.agenda.is_possible(&mut self.m, k, row)?
                    && self.agenda.rank_of(k, row).is_some()
                    && self.fits(k, Possible::Row(row), goal)?
                {
                    return Ok(true);
                }
                rows.pop_first();
            }
        }
        Ok(false)
    }

    fn offer_serves(&mut self, k: &Knowledge, goal: &Goal) -> Fallible<bool> {
        let class = |goal: &Goal| k.program[goal.action].class;
        let steps = self.plans.requests_for(|asked| k.program.overlap(class(asked), class(goal)));
        if steps.is_empty() {
            return Ok(false);
        }
        // An enabler must not hide the alternative that a step would offer if it had no such gain.
        self.set_enablers(vec![None; self.m.focuses.len()]);
        self.refresh_offers(k)?;
        for step in steps {
            if self.plans.can_run(step) && self.fits(k, Possible::Offer(step), goal)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
