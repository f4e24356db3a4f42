//! Checks what is typed at a prompt, against a program that is checked already.

use super::Checker;
use super::purity::Place;
use super::scope::{Scope, Variable};
use crate::diagnostic::Diagnostic;
use crate::ir::*;
use crate::source::{File, FileId, Sources};
use crate::syntax::{self, ast};
use compact_str::CompactString;

/// The names of a program, and the variables that have been typed since.
pub struct Prompt {
    checker: Checker,
}

/// The prompt's variables at one moment.
#[derive(Clone, Default)]
pub struct Variables(Vec<Variable>);

/// Something whose answer changes nothing.
pub enum Question {
    Value(Expr, Type),
    /// A condition, with the variables that it binds; an object with no variable has its concept's name.
    Matches(Condition, Vec<(CompactString, Slot)>),
}

type Answer<T> = Result<T, Vec<Diagnostic>>;

impl Prompt {
    pub(super) fn new(mut checker: Checker) -> Self {
        let first_typed = Some(FileId(checker.sources.files().count() as u32));
        (checker.items.first_typed, checker.modifiers.first_typed) = (first_typed, first_typed);
        checker.scope = Scope::default();
        checker.requests.clear();
        Self { checker }
    }

    pub fn sources(&self) -> &Sources {
        &self.checker.sources
    }

    /// How many slots all that was checked so far needs.
    pub fn slots(&self) -> u32 {
        self.checker.scope.slots
    }

    pub fn variables(&self) -> Variables {
        Variables(self.checker.scope.variables.clone())
    }

    pub fn set_variables(&mut self, variables: Variables) {
        self.checker.scope.variables = variables.0;
    }

    /// Takes over the variables of the prompt of an earlier version of the program, where their types still exist.
    pub fn inherit(&mut self, earlier: &Prompt) {
        let (old, new) = (&earlier.checker.program, &self.checker.program);
        let translate = |variable: &Variable| {
            let ty = new.same_type(old, &variable.declared)?;
            Some(Variable { ty: ty.clone(), declared: ty, span: Default::default(), ..variable.clone() })
        };
        self.checker.scope.variables = earlier.checker.scope.variables.iter().filter_map(translate).collect();
        self.checker.scope.slots = earlier.slots();
    }

    /// Statements, and the commands of a test. Their variables stay.
    pub fn commands(&mut self, text: &str) -> Answer<Vec<Command>> {
        self.check(text, syntax::parse_commands, |checker, block| Some(checker.commands(&block)))
    }

    pub fn sentence(&mut self, text: &str) -> Answer<Sentence> {
        self.check(text, syntax::parse_sentence, |checker, sentence| {
            checker.within(Place::Pure("a question"), |checker| checker.sentence(&sentence))
        })
    }

    pub fn question(&mut self, text: &str) -> Answer<Question> {
        self.check(text, syntax::parse_expression, |checker, expr| {
            checker.within(Place::Pure("a question"), |checker| {
                checker.scoped("inside its question", |checker| Some(checker.question(&expr)))
            })
        })
    }

    fn check<P, T>(
        &mut self,
        text: &str,
        parse: fn(FileId, &str, &mut Vec<Diagnostic>) -> Option<P>,
        check: impl FnOnce(&mut Checker, P) -> Option<T>,
    ) -> Answer<T> {
        let (checker, mut diagnostics) = (&mut self.checker, Vec::new());
        let file = checker.sources.add(File { name: "prompt".into(), text: text.into() });
        let parsed = parse(file, text, &mut diagnostics).filter(|_| diagnostics.is_empty());
        let variables = checker.scope.variables.clone();
        (checker.diagnostics, checker.scope.broken) = (diagnostics, false);
        let checked = parsed.and_then(|parsed| check(checker, parsed));
        checker.check_calls();
        checker.check_requests();
        checker.check_uses();
        checker.requests.clear();
        checker.scope.gone.clear();
        // A `set` can tell what an earlier `[]` or `none` holds.
        for variable in &mut checker.scope.variables {
            if let Some(ty) = checker.refined.get(&variable.span).filter(|_| variable.declared.is_open()) {
                (variable.ty, variable.declared) = (ty.clone(), ty.clone());
            }
        }
        let errors: Vec<Diagnostic> = checker.diagnostics.drain(..).filter(Diagnostic::is_error).collect();
        checked.filter(|_| errors.is_empty()).ok_or_else(|| {
            checker.scope.variables = variables;
            errors
        })
    }
}

impl Variables {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|variable| variable.name.as_str())
    }
}

impl Checker {
    fn question(&mut self, expr: &ast::Expr) -> Question {
        if !self.is_binding(expr) {
            let (value, ty) = self.value(expr);
            return Question::Value(value, ty);
        }
        let known = self.scope.variables.len();
        let condition = self.condition(expr);
        let mut columns: Vec<(CompactString, Slot)> = Vec::new();
        for variable in self.scope.variables.split_off(known) {
            // Being shown is a use.
            self.count_as_used(variable.span);
            if condition.binds.contains(&variable.slot) && columns.iter().all(|(_, slot)| *slot != variable.slot) {
                columns.push((variable.name, variable.slot));
            }
        }
        for conjunct in &condition.conjuncts {
            if let ConjunctKind::Match { class, object, .. } = conjunct.kind
                && condition.binds.contains(&object)
                && columns.iter().all(|(_, slot)| *slot != object)
            {
                columns.push((self.program[class].name.clone(), object));
            }
        }
        columns.sort_by_key(|(_, slot)| *slot);
        Question::Matches(condition, columns)
    }
}
