//! Where effects, random draws and `now` may stand, directly or through functions.

use super::Checker;
use crate::ir::FunctionId;
use crate::source::Span;
use foldhash::HashMap;

/// What the code being checked is part of. The texts name that for a message.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Place {
    #[default]
    Statement,
    Pure(&'static str),
    /// A condition that the engine follows, so it cannot depend on the clock either.
    Standing(&'static str),
    /// Anything goes, and limits where the function may be called.
    Function(FunctionId),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Impurity {
    Effect,
    Clock,
}

#[derive(Default)]
pub struct Purity {
    /// For each function, one thing that it does of each kind, and where.
    deeds: HashMap<(FunctionId, Impurity), (&'static str, Span)>,
    calls: Vec<(Place, FunctionId, Span)>,
}

impl Checker {
    pub(super) fn within<T>(&mut self, place: Place, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.scope.place, place);
        let checked = check(self);
        self.scope.place = outer;
        checked
    }

    /// Notes that the code at `span` does `deed`, such as "prints".
    pub(super) fn impure(&mut self, impurity: Impurity, deed: &'static str, span: Span) {
        match self.scope.place {
            Place::Function(id) => _ = self.purity.deeds.entry((id, impurity)).or_insert((deed, span)),
            place => self.forbid(place, impurity, span, format!("this {deed}"), None),
        }
    }

    pub(super) fn note_call(&mut self, callee: FunctionId, span: Span) {
        if self.scope.place != Place::Statement {
            self.purity.calls.push((self.scope.place, callee, span));
        }
    }

    fn forbid(&mut self, place: Place, impurity: Impurity, span: Span, deed: String, origin: Option<Span>) {
        let error = match (place, impurity) {
            (Place::Pure(what) | Place::Standing(what), Impurity::Effect) => self
                .error(span, format!("{deed}, and {what} may have no effects"))
                .help("effects and random draws belong in statements, and in the sentences and durations of steps"),
            (Place::Standing(what), Impurity::Clock) => self
                .error(span, format!("{deed}, which {what} may not"))
                .help("to act on time, use `after`, `expires` or `lasting`"),
            _ => return,
        };
        error.notes.extend(origin.map(|origin| (origin, "here".to_string())));
    }

    /// Hands what each function does up to its callers, then checks the calls.
    pub(super) fn check_calls(&mut self) {
        let calls = std::mem::take(&mut self.purity.calls);
        let mut callers: HashMap<FunctionId, Vec<FunctionId>> = HashMap::default();
        for &(place, callee, _) in &calls {
            if let Place::Function(caller) = place {
                callers.entry(callee).or_default().push(caller);
            }
        }
        let deeds = &mut self.purity.deeds;
        let mut news: Vec<_> = deeds.iter().map(|(key, deed)| (*key, *deed)).collect();
        news.sort_by_key(|(_, (_, span))| *span);
        while let Some(((callee, impurity), deed)) = news.pop() {
            self.program[callee].pure &= impurity != Impurity::Effect;
            for &caller in callers.get(&callee).into_iter().flatten() {
                deeds.entry((caller, impurity)).or_insert_with(|| news.push_mut(((caller, impurity), deed)).1);
            }
        }
        for (place, callee, span) in calls {
            for impurity in [Impurity::Effect, Impurity::Clock] {
                if let Some(&(deed, origin)) = self.purity.deeds.get(&(callee, impurity)) {
                    self.forbid(place, impurity, span, format!("`{}` {deed}", self.program[callee].name), Some(origin));
                }
            }
        }
    }
}
