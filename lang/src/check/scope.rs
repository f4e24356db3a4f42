//! Variables: what is in scope, in which slot, and whether it is ever used.

use super::purity::Place;
use super::{Checker, Typed, invalid};
use crate::diagnostic::{Diagnostic, nearest};
use crate::ir::*;
use crate::source::Span;
use crate::syntax::ast::Name;
use compact_str::CompactString;

#[derive(Debug, Clone)]
pub struct Variable {
    pub name: CompactString,
    pub slot: Slot,
    /// As `is` has narrowed it.
    pub ty: Type,
    pub declared: Type,
    pub settable: bool,
    pub span: Span,
}

/// The state of the body that is being checked.
#[derive(Default)]
pub struct Scope {
    /// Innermost last. Narrowing pushes the variable again.
    pub variables: Vec<Variable>,
    pub slots: u32,
    pub place: Place,
    /// A syntax error cost the body some part, which may have bound or used a variable.
    pub broken: bool,
    /// Variables that have gone out of scope, with the reason.
    pub gone: Vec<(Variable, &'static str)>,
    /// The action's parameters that nothing has bound yet.
    pub unbound: Vec<Variable>,
    /// If the action is checked as `on request`: the parameters that only the request can give.
    pub requested: Option<Vec<Variable>>,
    /// In an ancestor's clause: its parameters' names with the action's own.
    pub aliases: Vec<(CompactString, CompactString)>,
    /// Whose result a `return` gives, and its type.
    pub result: Option<(CompactString, Type)>,
    pub in_priority: bool,
    /// The innermost loop around the current step is a `while`.
    pub in_while: bool,
}

/// The variables that `field: @x` binds, which must be used.
#[derive(Default)]
pub struct Uses {
    bound: Vec<(Name, Option<String>)>,
    used: foldhash::HashSet<Span>,
}

impl Checker {
    /// Checks a body in a frame of its own.
    pub(super) fn framed<T>(&mut self, place: Place, broken: bool, mut check: impl FnMut(&mut Self) -> T) -> Framed<T> {
        // A `set` can tell what `let @x = []` holds, and then the body is checked again with that known.
        loop {
            let (diagnostics, requests, refined) = (self.diagnostics.len(), self.requests.len(), self.refined.len());
            let (mentions, services) = (self.mention_count(), self.services.len());
            self.scope = Scope { place, broken, ..Scope::default() };
            let code = check(self);
            if self.refined.len() == refined {
                return Framed { code, slots: self.scope.slots };
            }
            self.diagnostics.truncate(diagnostics);
            self.requests.truncate(requests);
            self.services.truncate(services);
            self.keep_mentions(mentions);
        }
    }

    pub(super) fn new_slot(&mut self) -> Slot {
        self.scope.slots += 1;
        self.scope.slots - 1
    }

    pub(super) fn new_variable(&mut self, name: &Name, ty: Type) -> &mut Variable {
        let (slot, span, name) = (self.new_slot(), name.span, self.own_name(name));
        self.mention_variable(span, span, &ty);
        self.scope.variables.push_mut(Variable { name, slot, declared: ty.clone(), ty, settable: false, span })
    }

    /// Checks something whose variables stay inside it. `reason` tells that to whoever uses one outside.
    pub(super) fn scoped<T>(&mut self, reason: &'static str, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.variables.len();
        let checked = check(self);
        let Scope { variables, gone, .. } = &mut self.scope;
        gone.extend(variables.drain(outer..).map(|variable| (variable, reason)));
        checked
    }

    pub(super) fn own_name(&self, name: &Name) -> CompactString {
        let alias = self.scope.aliases.iter().find(|(inherited, _)| *inherited == name.text);
        alias.map_or(&name.text, |(_, own)| own).clone()
    }

    /// The variable in scope, which this counts as a use of.
    pub(super) fn variable(&mut self, name: &Name) -> Option<Variable> {
        let own = self.own_name(name);
        let variable = self.scope.variables.iter().rev().find(|variable| variable.name == own).cloned();
        let variable = variable.or_else(|| self.requested_parameter(&own))?;
        self.uses.used.insert(variable.span);
        self.mention_variable(name.span, variable.span, &variable.ty);
        Some(variable)
    }

    /// Reading a parameter before the `when` binds it settles that the request must give it.
    fn requested_parameter(&mut self, name: &str) -> Option<Variable> {
        let Scope { requested, unbound, .. } = &mut self.scope;
        let given = requested.as_mut()?;
        given.extend(unbound.extract_if(.., |parameter| parameter.name == name));
        given.iter().find(|parameter| parameter.name == name).cloned()
    }

    /// Takes the parameter of this name for binding, if nothing has bound or read it yet.
    pub(super) fn take_unbound(&mut self, name: &Name) -> Option<Variable> {
        let own = self.own_name(name);
        let index = self.scope.unbound.iter().position(|parameter| parameter.name == own)?;
        Some(self.scope.unbound.remove(index))
    }

    pub(super) fn read_variable(&mut self, name: &Name) -> Typed {
        let Some(variable) = self.variable(name) else {
            self.unknown_variable(name);
            return invalid(name.span);
        };
        let mut expr = Expr { kind: ExprKind::Variable(variable.slot), span: name.span };
        if let (true, Type::Object(class)) = (variable.settable && variable.ty != variable.declared, &variable.ty) {
            expr.kind = ExprKind::Narrowed(Box::new(expr.clone()), *class);
        }
        (expr, variable.ty)
    }

    pub(super) fn unknown_variable(&mut self, name: &Name) {
        if self.scope.broken && self.as_subtraction(&name.text).is_none() {
            return;
        }
        let text = &name.text;
        let mut error = Diagnostic::error(name.span, format!("nothing binds `{text}`"));
        if let Some((variable, reason)) = self.scope.gone.iter().rev().find(|(gone, _)| gone.name == text) {
            error.message = format!("`{text}` is bound only {reason}");
            error.note(variable.span, "bound here");
            self.uses.used.insert(variable.span);
        } else if self.scope.unbound.iter().any(|parameter| parameter.name == self.own_name(name)) {
            error.message = format!("`{text}` is used before `on` or `when` binds it");
        } else if let Some(spaced) = self.as_subtraction(text) {
            hint_subtraction(&mut error, text, spaced);
        } else if let Some(near) = nearest(text, self.scope.variables.iter().map(|variable| variable.name.as_str())) {
            error.suggest(text, [near]);
        } else {
            error.help("a pattern, `let` or `in` must bind it first, and conditions bind from left to right");
        }
        // What was meant is not reported as unused besides.
        let meant = error.fix.as_ref().and_then(|fix| fix.replacement.split(' ').next());
        let meant = self.scope.variables.iter().filter(|variable| Some(variable.name.as_str()) == meant);
        self.uses.used.extend(meant.map(|variable| variable.span));
        self.diagnostics.push(error);
    }

    /// `@n - 1` for `@n-1`, if `@n` is in scope.
    fn as_subtraction(&self, text: &str) -> Option<String> {
        subtraction(text, |first| self.scope.variables.iter().any(|variable| variable.name == first))
    }

    pub(super) fn must_use(&mut self, name: &Name) {
        if !name.text.starts_with("@_") && !self.scope.broken {
            self.uses.bound.push((name.clone(), self.as_subtraction(&name.text)));
        }
    }

    pub(super) fn count_as_used(&mut self, span: Span) {
        self.uses.used.insert(span);
    }

    /// Runs last, since a use in any subclass counts.
    pub(super) fn check_uses(&mut self) {
        for (name, spaced) in std::mem::take(&mut self.uses.bound) {
            if !self.uses.used.contains(&name.span) {
                let ignored = format!("@_{}", &name.text[1..]);
                let error = self.error(name.span, format!("`{}` is never used", name.text));
                match spaced {
                    Some(spaced) => hint_subtraction(error, &name.text, spaced),
                    None => {
                        _ = error.help(format!("leave the field out, or write `{ignored}`")).fix(name.span, ignored)
                    }
                }
            }
        }
    }
}

/// `a - b` for `a-b`, if `a` is known.
pub fn subtraction(text: &str, known: impl Fn(&str) -> bool) -> Option<String> {
    let (cut, _) = text.rmatch_indices('-').find(|(cut, _)| known(&text[..*cut]))?;
    Some(format!("{} - {}", &text[..cut], &text[cut + 1..]))
}

pub fn hint_subtraction(error: &mut Diagnostic, text: &str, spaced: String) {
    error.rewrite(&spaced).help(format!("`{text}` is one name; to subtract, write `{spaced}`"));
}
