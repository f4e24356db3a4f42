//! Conditions: patterns and the other forms that bind variables, lowered to conjuncts.

use super::Checker;
use super::names::Item;
use super::scope::Variable;
use crate::ir::*;
use crate::source::Span;
use crate::syntax::ast::{self, Argument, Name};

/// A condition under construction.
#[derive(Default)]
pub struct Conjunction {
    condition: Condition,
    /// It is an action's `on` or `when`, so it may bind the parameters.
    binds_parameters: bool,
}

impl Conjunction {
    pub fn of_action() -> Self {
        Self { binds_parameters: true, ..Self::default() }
    }

    fn push(&mut self, kind: ConjunctKind, span: Span) {
        self.condition.conjuncts.push(Conjunct { kind, span });
    }
}

impl Checker {
    /// Whether the expression is one of the forms that only a condition has.
    pub(super) fn is_binding(&mut self, expr: &ast::Expr) -> bool {
        match &expr.kind {
            ast::ExprKind::And(_) | ast::ExprKind::Pattern(_) | ast::ExprKind::Let(..) => true,
            ast::ExprKind::Call(name, _) => {
                matches!(self.items.get(name), Some(Item::Class(class)) if self.program[class].kind != ClassKind::Record)
            }
            ast::ExprKind::Binary(Operator::In, element, _) => {
                matches!(&element.kind, ast::ExprKind::Variable(name) if self.variable(name).is_none())
            }
            _ => false,
        }
    }

    /// Checks a condition, and leaves its variables in scope.
    pub(super) fn condition(&mut self, expr: &ast::Expr) -> Condition {
        let mut conjunction = Conjunction::default();
        self.conjoin(expr, &mut conjunction);
        self.finish(conjunction)
    }

    pub(super) fn conjoin(&mut self, expr: &ast::Expr, into: &mut Conjunction) {
        use ast::ExprKind as Written;
        let span = expr.span;
        match &expr.kind {
            Written::And(operands) => return operands.iter().for_each(|operand| self.conjoin(operand, into)),
            Written::Parenthesised(inner) => return crate::with_stack(|| self.conjoin(inner, into)),
            Written::Pattern(pattern) => {
                let class = self.matchable(&pattern.class);
                self.pattern(class, pattern.variable.as_ref(), &pattern.fields, span, into);
                return;
            }
            Written::Call(name, fields) if self.is_binding(expr) || self.is_misspelt_pattern(name, fields) => {
                let class = self.matchable(name);
                self.pattern(class, None, fields, span, into);
                return;
            }
            Written::Let(name, value) => return self.conjoin_let(name, value, span, into),
            Written::Binary(Operator::In, element, list) => {
                if let Written::Variable(name) = &element.kind
                    && self.is_free(name, into)
                {
                    let (list, ty) = self.list(list, "`in` takes a list on its right");
                    // The list may have read the variable, if that is a parameter which a request gives.
                    if !self.is_free(name, into) {
                        let (element, own) = self.read_variable(name);
                        self.comparison(&own, &ty, span);
                        let kind = ExprKind::Binary(Operator::In, Box::new(element), Box::new(list));
                        return into.push(ConjunctKind::Test(Expr { kind, span }), span);
                    }
                    let (position, mut checks) = (self.bound_slot(into), Vec::new());
                    let slot = self.bind(name, ty, into, &mut checks);
                    into.push(ConjunctKind::Each { slot, position, list }, span);
                    return checks.into_iter().for_each(|check| into.push(check, span));
                }
            }
            Written::Is(object, class) => {
                if let Written::Variable(name) = &object.kind
                    && let Some(variable) = self.variable(name)
                {
                    let (slot, class) = (variable.slot, self.tested_class(&variable.ty, class));
                    self.narrow(variable, class.map_or(Type::Error, Type::Object));
                    return into.push(ConjunctKind::Narrow { slot, class }, span);
                }
            }
            _ => {}
        }
        let test = self.expect(expr, &Type::Bool, || "a condition".into());
        into.push(ConjunctKind::Test(test), span);
    }

    fn is_misspelt_pattern(&self, name: &Name, fields: &[Argument]) -> bool {
        matches!(self.items.get(name), None | Some(Item::Unreadable))
            && fields.iter().any(|field| field.label.is_some())
    }

    fn conjoin_let(&mut self, name: &Name, value: &ast::Expr, span: Span, into: &mut Conjunction) {
        let (value, ty) = self.value(value);
        if !self.is_free(name, into)
            && let Some(known) = self.variable(name)
        {
            self.error(name.span, format!("`{}` is already bound", name.text))
                .note(known.span, "bound here")
                .help("choose another name, or compare with `==`");
        }
        let mut checks = Vec::new();
        let slot = self.bind(name, ty.unwrapped().clone(), into, &mut checks);
        into.push(ConjunctKind::Let { slot, value, keeps_none: false }, span);
        checks.into_iter().for_each(|check| into.push(check, span));
    }

    /// The class of a pattern in a condition.
    pub(super) fn matchable(&mut self, name: &Name) -> Option<ClassId> {
        match self.mentioned_item(name) {
            Some(Item::Class(class)) if self.program[class].is_event() => {
                self.error(name.span, format!("`{}` is an event, which no condition can see", name.text))
                    .help("an event only triggers: use `on`, or `wait for` in a plan");
                Some(class)
            }
            _ => self.class_named(name, "concept", |kind| !matches!(kind, ClassKind::Record | ClassKind::Event { .. })),
        }
    }

    fn is_free(&mut self, name: &Name, into: &Conjunction) -> bool {
        let own = self.own_name(name);
        (into.binds_parameters && self.scope.unbound.iter().any(|parameter| parameter.name == own))
            || self.variable(name).is_none()
    }

    fn bound_slot(&mut self, into: &mut Conjunction) -> Slot {
        *into.condition.binds.push_mut(self.new_slot())
    }

    /// Binds a free variable to a value of type `ty`. A parameter's own type adds to `checks`.
    fn bind(&mut self, name: &Name, ty: Type, into: &mut Conjunction, checks: &mut Vec<ConjunctKind>) -> Slot {
        let Some(parameter) = into.binds_parameters.then(|| self.take_unbound(name)).flatten() else {
            return *into.condition.binds.push_mut(self.new_variable(name, ty).slot);
        };
        let slot = *into.condition.binds.push_mut(parameter.slot);
        self.count_as_used(name.span);
        self.mention_variable(name.span, parameter.span, &parameter.ty);
        self.scope.variables.push(parameter.clone());
        if self.program.assignable(&ty, &parameter.ty) {
            if ty.class().is_some() {
                self.narrow(parameter, ty);
            }
        } else if self.program.assignable(ty.unwrapped(), &parameter.ty) {
            checks.push(ConjunctKind::Narrow { slot, class: None });
        } else if parameter.ty.unwrapped().class().is_some() && self.program.types_overlap(&ty, &parameter.ty) {
            checks.push(ConjunctKind::Narrow { slot, class: parameter.ty.unwrapped().class() });
        } else {
            let (found, wanted) = (self.program.described(&ty), self.program.described(&parameter.ty));
            self.error(name.span, format!("the parameter `{}` is {wanted}, but this binds it to {found}", name.text))
                .note(parameter.span, "declared here");
        }
        slot
    }

    fn narrow(&mut self, variable: Variable, ty: Type) {
        if ty == Type::Error || !self.program.assignable(&variable.ty, &ty) {
            self.scope.variables.push(Variable { ty, ..variable });
        }
    }

    /// Where `not @x is store` is false, `@x` is a store.
    pub(super) fn narrow_if_false(&mut self, condition: &ast::Expr) {
        if let ast::ExprKind::Not(negated) = &bare(condition).kind
            && let ast::ExprKind::Is(object, class) = &bare(negated).kind
            && let (ast::ExprKind::Variable(name), Some(Item::Class(class))) = (&object.kind, self.items.get(class))
            && let Some(variable) = self.variable(name)
        {
            self.narrow(variable, Type::Object(class));
        }
    }

    /// Lowers a pattern, and returns the slot of its object. With no class, it only binds the variables.
    pub(super) fn pattern(
        &mut self,
        class: Option<ClassId>,
        variable: Option<&Name>,
        arguments: &[Argument],
        span: Span,
        into: &mut Conjunction,
    ) -> Slot {
        self.offer_labels(class, arguments);
        let (ty, first_own) = (class.map_or(Type::Error, Type::Object), into.condition.binds.len());
        let mut checks = Vec::new();
        let object = match variable {
            Some(name) if self.is_free(name, into) => self.bind(name, ty, into, &mut checks),
            Some(name) => self.variable(name).map_or(0, |known| {
                self.comparison(&known.ty, &ty, name.span);
                let slot = known.slot;
                self.narrow(known, ty);
                slot
            }),
            None => self.bound_slot(into),
        };
        let mut fields = Vec::new();
        for argument in arguments {
            let member = class.and_then(|class| self.labelled_member(class, argument));
            let ty = member.as_ref().map_or(Type::Error, |member| member.ty.clone());
            let term = match &argument.value.kind {
                ast::ExprKind::Variable(name) if self.is_free(name, into) => {
                    if member.is_some() {
                        self.must_use(name);
                    }
                    Term::Slot(self.bind(name, ty, into, &mut checks))
                }
                _ => {
                    let (value, found) = self.value(&argument.value);
                    self.comparison(&ty, &found, value.span);
                    self.mention_named_decision(member.as_ref(), &value);
                    self.term(value, first_own, into, &mut checks)
                }
            };
            fields.extend(member.map(|member| (member.field, term)));
        }
        if let Some(class) = class {
            into.push(ConjunctKind::Match { class, object, fields }, span);
        }
        checks.into_iter().for_each(|check| into.push(check, span));
        object
    }

    /// A value that a field must have. It is computed before the pattern, unless it needs the pattern's own variables.
    fn term(&mut self, value: Expr, first_own: usize, into: &mut Conjunction, checks: &mut Vec<ConjunctKind>) -> Term {
        match value.kind {
            ExprKind::Constant(constant) => return Term::Constant(constant),
            ExprKind::Variable(slot) => return Term::Slot(slot),
            _ => {}
        }
        let own = &into.condition.binds[first_own..];
        let needs_own = Node::Expr(&value).slots().iter().any(|slot| own.contains(slot));
        let (slot, span) = (self.bound_slot(into), value.span);
        let equation = ConjunctKind::Let { slot, value, keeps_none: true };
        if needs_own {
            checks.push(equation)
        } else {
            into.push(equation, span)
        }
        Term::Slot(slot)
    }

    /// Turns `==` tests into equations on slots, so that the matcher can use them as index probes.
    pub(super) fn finish(&mut self, mut built: Conjunction) -> Condition {
        if !built.condition.conjuncts.iter().any(|conjunct| matches!(conjunct.kind, ConjunctKind::Match { .. })) {
            return built.condition;
        }
        for Conjunct { kind, span } in std::mem::take(&mut built.condition.conjuncts) {
            let ConjunctKind::Test(Expr { kind: ExprKind::Binary(Operator::Equal, left, right), .. }) = kind else {
                built.push(kind, span);
                continue;
            };
            let sides = [self.as_pattern_slot(*left, &mut built), self.as_pattern_slot(*right, &mut built)];
            let before = built.condition.conjuncts.len();
            for (side, other) in [(&sides[0], &sides[1]), (&sides[1], &sides[0])] {
                if let ExprKind::Variable(slot) = side.kind
                    && built.condition.binds.contains(&slot)
                {
                    built.push(ConjunctKind::Let { slot, value: other.clone(), keeps_none: true }, span);
                }
            }
            if built.condition.conjuncts.len() == before {
                let [left, right] = sides.map(Box::new);
                built.push(
                    ConjunctKind::Test(Expr { kind: ExprKind::Binary(Operator::Equal, left, right), span }),
                    span,
                );
            }
        }
        built.condition
    }

    /// Moves a read of a matched object's field into that object's pattern.
    fn as_pattern_slot(&mut self, side: Expr, built: &mut Conjunction) -> Expr {
        let ExprKind::Field(object, field) = &side.kind else { return side };
        let ExprKind::Variable(read) = object.kind else { return side };
        for conjunct in &mut built.condition.conjuncts {
            if let ConjunctKind::Match { class, object, fields } = &mut conjunct.kind
                && *object == read
                && self.program[*class].member_of(*field).is_some()
            {
                let slot = *built.condition.binds.push_mut(self.new_slot());
                fields.push((*field, Term::Slot(slot)));
                return Expr { kind: ExprKind::Variable(slot), span: side.span };
            }
        }
        side
    }
}

fn bare(mut expr: &ast::Expr) -> &ast::Expr {
    while let ast::ExprKind::Parenthesised(inner) = &expr.kind {
        expr = inner;
    }
    expr
}
