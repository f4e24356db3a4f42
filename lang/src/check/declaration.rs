//! Everything that is declared, but for the bodies of actions: signatures, defaults, objects, functions and tests.

use super::names::Declared;
use super::purity::Place;
use super::{Checker, invalid};
use crate::ir::*;
use crate::source::Sources;
use crate::syntax::ast::{self, ClauseKind, Declaration, DeclarationKind, FunctionBody, Name};
use std::sync::Arc;

impl Checker {
    pub(super) fn check_signatures(&mut self, declared: &Declared) {
        for &(id, concept, _) in &declared.objects {
            // An object whose concept is unknown keeps the class of decisions, which marks it as broken.
            if let Some(class) = self.class_named(concept, "concept", |kind| kind == ClassKind::Concept) {
                self.program[id].class = class;
            }
        }
        for (index, (function, _)) in declared.functions.iter().enumerate() {
            self.program.functions[index].parameters = self.parameters(&function.parameters);
            self.program.functions[index].result = match (&function.result, &function.body) {
                (Some(ty), _) => self.resolve_type(ty),
                (None, FunctionBody::Block(_)) => Type::Nothing,
                (None, _) => Type::Error,
            };
        }
        for &(id, modifier) in &declared.modifiers {
            let (parameters, subject) =
                (self.parameters(&modifier.parameters), self.resolve_type(&modifier.subject.ty));
            let (known, span) = (&self.program[id], modifier.name.span);
            if let Some(first) = known.definitions.first().map(|first| first.span) {
                if !known.parameters.iter().map(|p| &p.ty).eq(parameters.iter().map(|p| &p.ty)) {
                    self.error(span, format!("the definitions of `{}` take different arguments", modifier.name.text))
                        .note(first, "first defined here");
                } else if let Some(same) = known.definitions.iter().find(|d| d.subject == subject).map(|d| d.span) {
                    self.warn(span, "this definition is never used").note(same, "this one is for the same class");
                }
            } else {
                self.program[id].parameters = parameters;
            }
            let value = Framed { code: invalid(span).0, slots: 0 };
            self.program[id].definitions.push(Definition { span, subject, value });
        }
    }

    fn parameters(&mut self, parameters: &[ast::Parameter]) -> Vec<Parameter> {
        let mut checked: Vec<Parameter> = Vec::new();
        for ast::Parameter { name, ty } in parameters {
            if checked.iter().any(|known| known.name == name.text) {
                self.error(name.span, format!("the parameter `{}` is declared twice", name.text));
            }
            checked.push(Parameter { name: name.text.clone(), ty: self.resolve_type(ty) });
        }
        checked
    }

    /// Checks the defaults of fields and the values of properties, and hands them down.
    pub(super) fn check_defaults(&mut self, declared: &Declared) {
        let mut order: Vec<ClassId> = self.program.class_ids().collect();
        order.sort_by_key(|&class| self.program[class].lineage.len());
        let stated = |class: ClassId| -> Vec<(&Name, &ast::Expr)> {
            match declared.classes[class.index()].map(|declaration| &declaration.kind) {
                Some(DeclarationKind::Concept(concept)) => {
                    concept.fields.iter().filter_map(|field| Some((&field.name, field.default.as_ref()?))).collect()
                }
                Some(DeclarationKind::Action(action)) => (action.clauses.iter())
                    .filter_map(|clause| match &clause.kind {
                        ClauseKind::Property(value) => Some((&clause.keyword, value)),
                        _ => None,
                    })
                    .collect(),
                _ => Vec::new(),
            }
        };
        // A default may make a record, which needs to know which of its own fields have one.
        for &class in &order {
            for (name, value) in stated(class) {
                self.set_default(class, name, Framed { code: invalid(value.span).0, slots: 0 });
            }
        }
        let mut properties = foldhash::HashMap::default();
        for &class in &order {
            for (name, value) in stated(class) {
                self.check_default(class, name, value, &mut properties);
            }
        }
        for &class in &order {
            self.inherit_defaults(class, &properties);
        }
    }

    fn stated_member(&self, class: ClassId, name: &Name) -> Option<usize> {
        self.program[class].members.iter().position(|member| member.span == Some(name.span))
    }

    fn set_default(&mut self, class: ClassId, name: &Name, value: Framed<Expr>) {
        if let Some(index) = self.stated_member(class, name) {
            self.program[class].members[index].default = Some(Arc::new(value));
        }
    }

    fn check_default(
        &mut self,
        class: ClassId,
        name: &Name,
        value: &ast::Expr,
        properties: &mut foldhash::HashMap<FieldId, Type>,
    ) {
        let Some(index) = self.stated_member(class, name) else {
            self.error(name.span, format!("`{}` is given a value twice", name.text));
            return;
        };
        let Member { field, ty, role, .. } = self.program[class].members[index].clone();
        let checked = self.framed(Place::Pure("a default"), false, |checker| {
            if role != Role::Property {
                return checker.expect(value, &ty, || format!("`{}`", name.text));
            }
            let (checked, own) = checker.value(value);
            let varies = |node| {
                matches!(
                    node,
                    Node::Condition(_)
                        | Node::Expr(Expr { kind: ExprKind::Now | ExprKind::Field(..) | ExprKind::Call(..), .. })
                )
            };
            if Node::Expr(&checked).any(varies) {
                checker.error(value.span, "a property is a constant").help("for a value that varies, use a modifier");
            }
            let known = properties.entry(field).or_insert(Type::Never);
            match checker.program.join(known, &own) {
                Some(joined) => *known = joined,
                None => checker.mismatch(value.span, &own, &known.clone(), &format!("the property `{}`", name.text)),
            }
            checked
        });
        self.set_default(class, name, checked);
    }

    fn inherit_defaults(&mut self, class: ClassId, properties: &foldhash::HashMap<FieldId, Type>) {
        for index in 0..self.program[class].members.len() {
            let field = self.program[class].members[index].field;
            if let Some(ty) = properties.get(&field) {
                self.program[class].members[index].ty = ty.clone();
            }
            let own = &self.program[class];
            if own.members[index].default.is_some() {
                continue;
            }
            let default_of = |parent: ClassId| Some((parent, self.program[parent].member_of(field)?.default.clone()?));
            let mut defaults = own.parents.iter().copied().filter_map(default_of);
            let Some((first, default)) = defaults.next() else { continue };
            if let Some((other, _)) = defaults.find(|(_, other)| !self.same_value(&default.code, &other.code)) {
                let (a, b, member) = (&self.program[first].name, &self.program[other].name, &own.members[index]);
                let what = if member.role == Role::Property { "value" } else { "default" };
                let message = format!("`{a}` and `{b}` disagree on the {what} of `{}`", member.name);
                self.error(own.span.unwrap_or_default(), message).help("restate it here");
            }
            self.program[class].members[index].default = Some(default);
        }
    }

    fn same_value(&self, a: &Expr, b: &Expr) -> bool {
        match (&a.kind, &b.kind) {
            (ExprKind::Constant(a), ExprKind::Constant(b)) => a == b,
            _ => self.same_words(a.span, b.span),
        }
    }

    pub(super) fn same_words(&self, a: crate::Span, b: crate::Span) -> bool {
        self.sources.text(a).split_whitespace().eq(self.sources.text(b).split_whitespace())
    }

    pub(super) fn check_bodies(&mut self, declared: &Declared, row: &[Declaration]) {
        for &(id, concept, fields) in &declared.objects {
            let class = Some(self.program[id].class).filter(|&class| class != ClassId::DECISION);
            self.program[id].fields = self.framed(Place::Pure("an object's declaration"), false, |checker| {
                checker.field_values(class, concept, fields, false)
            });
        }
        for (&(function, broken), index) in declared.functions.iter().zip(0..) {
            self.check_function(FunctionId(index), function, broken);
        }
        for &(id, modifier) in &declared.modifiers {
            self.check_modifier(id, modifier);
        }
        for id in self.program.action_ids() {
            self.check_action(id, declared);
        }
        let mut settings = Vec::new();
        for declaration in row {
            let span = declaration.span;
            match &declaration.kind {
                DeclarationKind::Start(sentence) => {
                    let mut start =
                        self.framed(Place::Statement, declaration.broken, |checker| checker.start(sentence));
                    let statement = start.code.take().map(|kind| Statement { kind, span });
                    self.program.starts.extend(statement.map(|code| Framed { code, slots: start.slots }));
                }
                DeclarationKind::Test { name, body } if span.file == Sources::MAIN => {
                    let body = self.test_body(body, declaration.broken);
                    self.program.tests.push(Test { name: name.clone(), span, body });
                }
                DeclarationKind::Setting { name, value } => self.check_setting(name, value, &mut settings),
                _ => {}
            }
        }
    }

    fn check_setting<'a>(&mut self, name: &'a Name, value: &'a Name, earlier: &mut Vec<(&'a Name, &'a Name)>) {
        let [usual, other] = if name.text == "ties" { ["oldest", "newest"] } else { ["sum", "max"] };
        let span = name.span.to(value.span);
        if value.text != usual && value.text != other {
            self.error(value.span, format!("`{}` is `{usual}` or `{other}`", name.text))
                .suggest(&value.text, [usual, other]);
        } else if span.file != Sources::MAIN {
            self.warn(span, format!("`{}` counts only in the main file", name.text));
        } else if let Some((first, _)) = earlier.iter().find(|(n, v)| n.text == name.text && v.text != value.text) {
            self.error(span, format!("`{}` is set in two ways", name.text)).note(first.span, "first set here");
        } else {
            earlier.push((name, value));
            let setting =
                if name.text == "ties" { &mut self.program.ties_newest } else { &mut self.program.integrate_max };
            *setting = value.text == other;
        }
    }

    fn check_function(&mut self, id: FunctionId, function: &ast::Function, broken: bool) {
        let Function { parameters, result, .. } = self.program[id].clone();
        let name = &function.name;
        self.program[id].body = self.framed(Place::Function(id), broken, |checker| {
            for (written, parameter) in function.parameters.iter().zip(&parameters) {
                checker.new_variable(&written.name, parameter.ty.clone());
            }
            checker.scope.result = Some((name.text.clone(), result.clone()));
            let value = match &function.body {
                FunctionBody::Block(block) => return checker.block(block),
                FunctionBody::Native(word) => {
                    if function.result.is_none() {
                        checker
                            .error(*word, "a native function has a result, and no effect")
                            .help("declare its type, as in `-> int`; for an effect, use an `external` action");
                    }
                    return Vec::new();
                }
                FunctionBody::Expr(value) if function.result.is_some() => {
                    checker.expect(value, &result, || format!("the result of `{}`", name.text))
                }
                FunctionBody::Expr(value) => {
                    let (checked, ty) = checker.value(value);
                    let help = format!("write `-> {}` before the `=`", checker.program.type_name(&ty));
                    checker.error(name.span, format!("`{}` does not say the type of its result", name.text)).help(help);
                    checked
                }
            };
            vec![Statement { span: value.span, kind: StatementKind::Return(Some(value)) }]
        });
        let needs_result = !matches!(result, Type::Nothing | Type::Optional(_) | Type::Error);
        if needs_result
            && !broken
            && !self.program[id].native
            && !super::lint::always_leaves(&self.program[id].body.code)
        {
            let result = self.program.described(&result);
            self.error(name.span, format!("`{}` gives {result}, but can reach its end with no `return`", name.text));
        }
    }

    pub(super) fn bind_parameters<'a>(&mut self, parameters: impl IntoIterator<Item = &'a ast::Parameter>) {
        for parameter in parameters {
            let ty = self.resolve_type(&parameter.ty);
            self.new_variable(&parameter.name, ty);
        }
    }

    fn check_modifier(&mut self, id: ModifierId, modifier: &ast::Modifier) {
        let definitions = &self.program[id].definitions;
        let Some(index) = definitions.iter().position(|known| known.span == modifier.name.span) else { return };
        self.program[id].definitions[index].value = self.framed(Place::Pure("a modifier"), false, |checker| {
            checker.bind_parameters(modifier.parameters.iter().chain([&modifier.subject]));
            let (value, ty) = checker.value(&modifier.value);
            if !matches!(ty, Type::Int | Type::Number | Type::Bool | Type::Error) {
                let wanted = if *ty.unwrapped() == Type::Bool { Type::Bool } else { Type::Number };
                checker.mismatch(value.span, &ty, &wanted, "a modifier's value");
            }
            value
        });
    }
}
