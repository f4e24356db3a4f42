//! What could stand at an editor's cursor. One declaration is checked again, and whichever rule meets the cursor
//! says what it would accept, so completion costs little in a large program and cannot differ from the checker.

use super::Checker;
use super::analysis::{Analysis, actions_of};
use super::index::Symbol;
use super::names::{BASIC_TYPES, Declared, Item};
use super::purity::Place;
use crate::ir::*;
use crate::source::{File, FileId};
use crate::syntax::ast::{self, ClauseKind, ConceptKind, DeclarationKind, FunctionBody, Name};
use crate::syntax::{CURSOR, parse_at_cursor};

#[derive(Debug, Clone, PartialEq)]
pub enum Offer {
    Symbol(Symbol),
    /// A field, to be followed by `:` and a value.
    Label(ClassId, FieldId),
    Variable(String, Type),
    /// A keyword, a basic type or a built-in function.
    Word(String),
    StandardModules,
}

#[derive(Debug, Default)]
pub struct Offers {
    pub offers: Vec<Offer>,
    /// In a sentence: its action, and the position in the template that the cursor has reached.
    pub template: Option<(ActionId, usize)>,
    /// The sentence before the cursor is complete.
    pub(super) may_end: bool,
}

#[derive(Default)]
pub(super) enum Cursor {
    #[default]
    Absent,
    Sought,
    Met(Offers),
}

impl Analysis {
    /// What could stand between `before` and `after`, which are some whole declarations of `file` as it is now.
    /// `None` if the cursor is in an action that this analysis does not know.
    pub fn offers(&mut self, file: FileId, before: &str, after: &str) -> Option<Offers> {
        (self.checker.items.typed_in, self.checker.modifiers.typed_in) = (file, file);
        // What follows may bind variables, as in `sum(@s.price for @s: store)`, but may also be what breaks the line.
        let (mut met, mut keywords) = self.seek(&[before, CURSOR, after].concat(), before.len())?;
        if met.is_none() {
            (met, keywords) = self.seek(&[before, CURSOR].concat(), before.len())?;
        }
        let mut met = met.unwrap_or_default();
        // To the parser, a field's name could be the start of a value.
        if keywords.iter().all(|word| word != "not") || met.offers.contains(&Offer::Word("true".into())) {
            keywords.sort();
            keywords.dedup();
            met.offers.extend(keywords.into_iter().map(Offer::Word));
        }
        Some(met)
    }

    fn seek(&mut self, text: &str, offset: usize) -> Option<(Option<Offers>, Vec<String>)> {
        let checker = &mut self.checker;
        let file = checker.sources.add(File { name: String::new(), text: text.into() });
        let (declarations, keywords) = parse_at_cursor(file, text);
        checker.cursor = Cursor::Sought;
        let around = declarations.iter().find(|declaration| declaration.span.range().contains(&offset));
        let known = around.is_none_or(|around| checker.revisit_at(around, offset, &self.declarations).is_some());
        checker.view(None);
        checker.services.clear();
        checker.diagnostics.clear();
        checker.requests.clear();
        let met = if let Cursor::Met(offers) = std::mem::take(&mut checker.cursor) { Some(offers) } else { None };
        known.then_some((met, keywords))
    }
}

impl Checker {
    #[inline]
    pub(super) fn is_cursor(&self, name: &Name) -> bool {
        matches!(self.cursor, Cursor::Sought) && name.text == CURSOR
    }

    pub(super) fn is_bare_cursor(&self, expr: &ast::Expr) -> bool {
        matches!(&expr.kind, ast::ExprKind::Name(name) if self.is_cursor(name))
    }

    fn offer(&mut self, offers: Vec<Offer>) {
        self.cursor = Cursor::Met(Offers { offers, ..Offers::default() });
    }

    pub(super) fn items_that(&self, file: FileId, fits: impl Fn(Item) -> bool) -> impl Iterator<Item = Offer> {
        self.items.visible(file).filter_map(move |(_, item)| item.symbol().filter(|_| fits(item)).map(Offer::Symbol))
    }

    pub(super) fn variables_that(&self, fits: impl Fn(&Type) -> bool) -> Vec<Offer> {
        let scope = &self.scope;
        let all = scope.variables.iter().rev().chain(&scope.unbound).chain(scope.requested.iter().flatten());
        let mut seen = foldhash::HashSet::default();
        let visible = all.filter(|variable| seen.insert(&variable.name) && fits(&variable.ty));
        visible.map(|variable| Offer::Variable(variable.name.to_string(), variable.ty.clone())).collect()
    }

    pub(super) fn offer_classes(&mut self, name: &Name, noun: &str, fits: impl Fn(ClassKind) -> bool) {
        let basic = BASIC_TYPES.map(|(name, _)| name).into_iter().filter(|_| noun == "type");
        let fits = |item| matches!(item, Item::Class(class) if fits(self.program[class].kind));
        self.offer(words(basic).chain(self.items_that(name.span.file, fits)).collect());
    }

    pub(super) fn offer_members(&mut self, class: ClassId) {
        self.offer(
            self.visible_members(class).map(|member| Offer::Symbol(Symbol::Member(class, member.field))).collect(),
        );
    }

    /// Offers the fields that are not given yet, if the cursor is where one could be named.
    pub(super) fn offer_labels(&mut self, class: Option<ClassId>, arguments: &[ast::Argument]) {
        if let (Cursor::Sought, Some(class)) = (&self.cursor, class)
            && arguments
                .iter()
                .any(|own| own.label.as_ref().map_or(self.is_bare_cursor(&own.value), |l| self.is_cursor(l)))
        {
            let is_given = |name| arguments.iter().flat_map(|own| &own.label).any(|label| label.text == name);
            let left = self.visible_members(class).filter(|member| !is_given(&member.name));
            self.offer(left.map(|member| Offer::Label(class, member.field)).collect());
        }
    }

    fn visible_members(&self, class: ClassId) -> impl Iterator<Item = &Member> {
        let class = &self.program[class];
        class.members.iter().filter(|&own| class.member(&own.name).is_some_and(|last| std::ptr::eq(last, own)))
    }

    pub(super) fn offer_functions(&mut self, name: &Name) {
        self.offer(self.items_that(name.span.file, |item| matches!(item, Item::Function(_))).collect());
    }

    pub(super) fn offer_values(&mut self, name: &Name) {
        let mut offers = self.variables_that(|_| true);
        let is_event = |item| matches!(item, Item::Class(class) if self.program[class].is_event());
        offers.extend(self.items_that(name.span.file, |item| !is_event(item)));
        let clock = (!matches!(self.scope.place, Place::Standing(_))).then_some("now");
        let special = clock.into_iter().chain(self.scope.in_priority.then_some("waited"));
        let special = special.chain(self.program.society.as_ref().map(|_| "self"));
        offers.extend(words(super::call::builtin_names().chain(special).chain(["true", "false", "none", "if", "let"])));
        self.offer(offers);
    }

    /// Adds the words that may follow a sentence, if the cursor has just been met at the end of one.
    pub(super) fn offer_after_sentence(&mut self, followers: &[&[&str]]) {
        if let Cursor::Met(met) = &mut self.cursor
            && std::mem::take(&mut met.may_end)
        {
            met.offers.extend(words(followers.concat()));
        }
    }

    /// Offers what can stand for agents, after `to`, `by` or `agent`, if the cursor is there.
    pub(super) fn offer_agents(&mut self, written: &ast::Expr, takes_several: bool) {
        if !self.is_bare_cursor(written) {
            return;
        }
        let program = &self.program;
        // A field of an object or a record may hold an agent.
        let leads_to_one = |ty: &Type| match ty.unwrapped() {
            Type::List(element) => element.class().is_some_and(|class| program[class].is_agent),
            ty => matches!(ty, Type::Object(_) | Type::Record(_)),
        };
        let mut offers = self.variables_that(leads_to_one);
        offers.extend(self.items_that(written.span.file, |item| match item {
            Item::Class(class) => takes_several && program[class].is_agent,
            Item::Object(object) => {
                program[program[object].class].members.iter().any(|own| leads_to_one(&own.ty))
                    || program[program[object].class].is_agent
            }
            Item::Function(function) => leads_to_one(&program[function].result),
            Item::Unreadable => false,
        }));
        offers.extend(words(program.society.as_ref().map(|_| "self")));
        self.offer(offers);
    }

    /// Offers the external actions, after `stub`, if the cursor is there.
    pub(super) fn offer_externals(&mut self, name: &Name) {
        if self.is_cursor(name) {
            let actions = self.program.actions.iter().map(|action| action.external).collect::<Vec<_>>();
            self.offer_classes(name, "action", |kind| matches!(kind, ClassKind::Action(id) if actions[id.index()]));
        }
    }

    /// Of an agent, only the declaration at `offset` is checked, with that agent's names.
    fn revisit_at(&mut self, around: &ast::Declaration, offset: usize, row: &[ast::Declaration]) -> Option<()> {
        let DeclarationKind::Concept(agent) = &around.kind else { return self.revisit(&around.kind, row) };
        let Some(inner) = agent.body.iter().find(|inner| inner.span.range().contains(&offset)) else {
            if let Some(Item::Class(class)) = self.items.get(&agent.name) {
                self.view(Some(class));
            }
            return self.revisit(&around.kind, row);
        };
        let Item::Class(class) = self.items.get(&agent.name)? else { return None };
        self.view(Some(class));
        self.revisit(&inner.kind, row)
    }

    /// Checks the parts of a declaration, and leaves the program as it is.
    fn revisit(&mut self, declaration: &DeclarationKind, row: &[ast::Declaration]) -> Option<()> {
        self.scope = Default::default();
        match declaration {
            DeclarationKind::Use(ast::Module::Standard(name)) if name == CURSOR => {
                self.offer(vec![Offer::StandardModules])
            }
            DeclarationKind::Concept(concept) => {
                for parent in &concept.parents {
                    self.class_named(parent, "parent", |kind| match concept.kind {
                        ConceptKind::Event { .. } => matches!(kind, ClassKind::Event { .. }),
                        own => own != ConceptKind::Record && kind == ClassKind::Concept,
                    });
                }
                for field in &concept.fields {
                    self.resolve_type(&field.ty);
                    field.default.iter().for_each(|default| _ = self.value(default));
                }
            }
            DeclarationKind::Objects { concept, fields, .. } => {
                let class = self.class_named(concept, "concept", |kind| kind == ClassKind::Concept);
                self.field_values(class, concept, fields, false);
            }
            DeclarationKind::Function(function) => {
                self.bind_parameters(&function.parameters);
                function.result.iter().for_each(|result| _ = self.resolve_type(result));
                match &function.body {
                    FunctionBody::Expr(value) => _ = self.value(value),
                    FunctionBody::Block(block) => _ = self.block(block),
                    FunctionBody::Native(_) => {}
                }
            }
            DeclarationKind::Modifier(modifier) => {
                self.bind_parameters(modifier.parameters.iter().chain([&modifier.subject]));
                self.value(&modifier.value);
            }
            DeclarationKind::Action(action) => return self.revisit_action(action, row),
            DeclarationKind::Start(sentence) => _ = self.start(sentence),
            DeclarationKind::Test { body, .. } => _ = self.commands(body),
            _ => {}
        }
        Some(())
    }

    fn revisit_action(&mut self, action: &ast::Action, row: &[ast::Declaration]) -> Option<()> {
        let types = action.template.iter().filter_map(|part| match part {
            ast::TemplatePart::Parameter(_, ty) => ty.as_ref(),
            ast::TemplatePart::Word(_) => None,
        });
        types.chain(&action.result).for_each(|ty| _ = self.resolve_type(ty));
        if let Some(parent) = action.parents.iter().find(|parent| self.is_cursor(parent)) {
            let is_class: Vec<bool> = self
                .program
                .actions
                .iter()
                .map(|own| own.kind == ActionKind::Class && own.name != action.name.text)
                .collect();
            self.offer_classes(parent, "action", |kind| matches!(kind, ClassKind::Action(id) if is_class[id.index()]));
        }
        for clause in &action.clauses {
            if let ClauseKind::Property(value) = &clause.kind {
                self.value(value);
            }
        }
        if action.clauses.is_empty() || matches!(self.cursor, Cursor::Met(_)) {
            return Some(());
        }
        let Item::Class(class) = self.items.get(&action.name)? else { return None };
        let ClassKind::Action(id) = self.program[class].kind else { return None };
        let mut declared = Declared { actions: actions_of(row), ..Declared::default() };
        declared.actions[id.index()] = action;
        self.rehearse_action(id, &declared);
        Some(())
    }
}

pub(super) fn words<'a>(words: impl IntoIterator<Item = &'a str>) -> impl Iterator<Item = Offer> {
    words.into_iter().map(|word| Offer::Word(word.into()))
}
