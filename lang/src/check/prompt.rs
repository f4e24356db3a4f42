//! Checks what is typed at a prompt, against a program that is checked already.

use super::Checker;
use super::index::Symbol;
use super::names::Item;
use super::purity::Place;
use super::scope::{Scope, Variable};
use crate::diagnostic::Diagnostic;
use crate::ir::*;
use crate::source::{File, FileId, Sources, Span};
use crate::syntax::{self, ast, lexer};
use compact_str::CompactString;

/// The names of a program, and the variables that have been typed since.
pub struct Prompt {
    checker: Checker,
    /// The `let`s that load the objects which the last text named by number.
    numbered: Vec<Command>,
}

/// The prompt's variables at one moment, and the body of the agent whose names it sees.
#[derive(Clone, Default)]
pub struct Variables(Vec<Variable>, Option<usize>);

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
        Self { checker, numbered: Vec::new() }
    }

    pub fn sources(&self) -> &Sources {
        &self.checker.sources
    }

    /// How many slots all that was checked so far needs.
    pub fn slots(&self) -> u32 {
        self.checker.scope.slots
    }

    pub fn variables(&self) -> Variables {
        Variables(self.checker.scope.variables.clone(), self.checker.items.homes.viewed)
    }

    pub fn set_variables(&mut self, variables: Variables) {
        self.checker.scope.variables = variables.0;
        (self.checker.items.homes.viewed, self.checker.modifiers.homes.viewed) = (variables.1, variables.1);
    }

    /// Checks what follows with the names of such an agent, or with `None` of the main one.
    pub fn view(&mut self, class: Option<ClassId>) {
        self.checker.view(class);
    }

    /// Forgets the variables that cannot go along to another agent.
    pub fn leave_objects_behind(&mut self) {
        self.checker.leave_objects_behind();
    }

    /// The classes, objects, functions and modifiers that can be named here.
    pub fn names(&self) -> impl Iterator<Item = (&str, Symbol)> {
        let place = Span::at(self.checker.items.first_typed.unwrap_or_default(), 0);
        let modifiers = self.checker.modifiers.visible_from(place).map(|(name, id)| (name, Symbol::Modifier(id)));
        self.checker.items.visible_from(place).filter_map(|(name, item)| Some((name, item.symbol()?))).chain(modifiers)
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

    /// Forgets what was typed. What follows has the names of such an agent, and these variables as its first slots.
    pub fn begin_afresh(&mut self, agent: Option<ClassId>, variables: &[(String, Type)]) {
        self.checker.scope = Scope::default();
        self.checker.view(agent);
        for (name, ty) in variables {
            self.checker.new_variable(&ast::Name { text: name.into(), span: Span::default() }, ty.clone());
        }
    }

    /// What must run before the last text can, if that had an object such as `job#7`.
    pub fn numbered_objects(&mut self) -> Vec<Command> {
        std::mem::take(&mut self.numbered)
    }

    /// Turns each `job#7` into a variable of the same length, `@job7`, where a file would have a comment.
    fn name_numbered(&mut self, file: FileId, text: &str) -> String {
        let mut text = text.to_string();
        self.numbered.clear();
        loop {
            let lexed = lexer::lex(file, &text, &mut Vec::new());
            let found = lexed.comments.iter().find_map(|comment| {
                let name = lexed
                    .tokens
                    .iter()
                    .find(|token| token.span.end == comment.start && token.kind == lexer::Kind::Name)?
                    .span;
                let digits = text[comment.range()][1..].split(|c: char| !c.is_ascii_digit()).next()?;
                let written = ast::Name { text: text[name.range()].into(), span: name };
                let Item::Class(class) = self.checker.items.get(&written)? else { return None };
                Some((Span { end: name.end + 1 + digits.len() as u32, ..name }, class, digits.parse().ok()?))
            });
            let Some((span, class, number)) = found else { return text };
            let name = format!("@{}", text[span.range()].replace('#', ""));
            text.replace_range(span.range(), &name);
            let slot = self.checker.new_variable(&ast::Name { text: name.into(), span }, Type::Object(class)).slot;
            let value = Expr {
                kind: ExprKind::Builtin(Builtin::Numbered(class), vec![super::literal(Literal::Int(number), span)]),
                span,
            };
            self.numbered.push(Command {
                kind: CommandKind::Statement(Statement { kind: StatementKind::Let(slot, value), span }),
                span,
            });
        }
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
        let file = self.checker.sources.add(File { name: "prompt".into(), text: text.into() });
        let variables = self.variables();
        let (text, mut diagnostics) = (self.name_numbered(file, text), Vec::new());
        let parsed = parse(file, &text, &mut diagnostics).filter(|_| diagnostics.is_empty());
        let checker = &mut self.checker;
        (checker.diagnostics, checker.scope.broken) = (diagnostics, false);
        let checked = parsed.and_then(|parsed| check(checker, parsed));
        checker.check_calls();
        checker.check_requests();
        checker.check_uses();
        checker.requests.clear();
        checker.scope.gone.clear();
        checker.scope.variables.retain(|variable| self.numbered.iter().all(|load| load.span != variable.span));
        // A `set` can tell what an earlier `[]` or `none` holds.
        for variable in &mut checker.scope.variables {
            if let Some(ty) = checker.refined.get(&variable.span).filter(|_| variable.declared.is_open()) {
                (variable.ty, variable.declared) = (ty.clone(), ty.clone());
            }
        }
        let errors: Vec<Diagnostic> = checker.diagnostics.drain(..).filter(Diagnostic::is_error).collect();
        checked.filter(|_| errors.is_empty()).ok_or_else(|| {
            self.set_variables(variables);
            errors
        })
    }
}

impl Variables {
    /// Those that exist once the typed command at `span` has run.
    pub fn through(&self, span: Span) -> Self {
        Self(
            self.0
                .iter()
                .filter(|variable| variable.span.file != span.file || variable.span.start < span.end)
                .cloned()
                .collect(),
            self.1,
        )
    }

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
