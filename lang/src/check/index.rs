//! What each name in the text stands for. It is recorded only when an editor asks.

use super::Checker;
use super::names::{Declared, Item};
use crate::ir::*;
use crate::source::Span;
use crate::syntax::ast::{self, Declaration, DeclarationKind};

/// Something that has a name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Symbol {
    /// A field, property or parameter, as this class sees it.
    Member(ClassId, FieldId),
    Class(ClassId),
    Object(ObjectId),
    Function(FunctionId),
    Modifier(ModifierId),
    /// The variable that is bound at this place.
    Variable(Span),
    /// The word at this position of a template.
    Word(ActionId, usize),
}

/// A name in the text. One name may have several: an inherited clause is read once for each heir.
#[derive(Debug, Clone)]
pub struct Mention {
    pub span: Span,
    pub symbol: Symbol,
    pub declares: bool,
    /// A variable's type at this place.
    pub ty: Option<Type>,
}

#[derive(Default)]
pub struct Index {
    pub mentions: Vec<Mention>,
    pub sentences: Vec<Sentence>,
}

impl Item {
    pub(super) fn symbol(self) -> Option<Symbol> {
        match self {
            Item::Class(class) => Some(Symbol::Class(class)),
            Item::Object(object) => Some(Symbol::Object(object)),
            Item::Function(function) => Some(Symbol::Function(function)),
            Item::Unreadable => None,
        }
    }
}

impl Checker {
    #[inline]
    pub(super) fn mention(&mut self, span: Span, symbol: Symbol) {
        // A `sender` that the checker fills in is not in the text.
        if let Some(index) = self.index.as_mut().filter(|_| span.start < span.end) {
            index.mentions.push(Mention { span, symbol, declares: false, ty: None });
        }
    }

    /// Looks the name up, and records what it stands for.
    pub(super) fn mentioned_item(&mut self, name: &ast::Name) -> Option<Item> {
        let item = self.items.get(name)?;
        if let Some(symbol) = item.symbol() {
            self.mention(name.span, symbol);
        }
        Some(item)
    }

    #[inline]
    pub(super) fn mention_variable(&mut self, span: Span, bound: Span, ty: &Type) {
        if let Some(index) = &mut self.index {
            let (symbol, ty) = (Symbol::Variable(bound), Some(ty.clone()));
            index.mentions.push(Mention { span, symbol, declares: span == bound, ty });
        }
    }

    /// In `decision(name: "shop")` the text names an action, and must be renamed with it.
    pub(super) fn mention_named_decision(&mut self, member: Option<&Member>, value: &Expr) {
        if let (Some(_), Some(member), ExprKind::Constant(Constant::Text(text))) = (&self.index, member, &value.kind)
            && matches!(member.origin, ClassId::DECISION | ClassId::PLAN_FAILED)
            && member.name == "name"
            && let span = (Span { start: value.span.start + 1, end: value.span.end - 1, ..value.span })
            && let Some(Item::Class(class)) = self.items.get(&ast::Name { text: text.clone(), span })
            && matches!(self.program[class].kind, ClassKind::Action(_))
            && self.sources.text(span) == text
        {
            self.mention(span, Symbol::Class(class));
        }
    }

    pub(super) fn mention_count(&self) -> usize {
        self.index.as_ref().map_or(0, |index| index.mentions.len())
    }

    /// Takes back what a trial reading recorded.
    pub(super) fn keep_mentions(&mut self, count: usize) {
        if let Some(index) = &mut self.index {
            index.mentions.truncate(count);
        }
    }

    /// Runs once the fields have their final numbers.
    pub(super) fn mention_declarations(&mut self, declared: &Declared, row: &[Declaration]) {
        let (program, Some(index)) = (&self.program, &mut self.index) else { return };
        let mut declare = |span, symbol| index.mentions.push(Mention { span, symbol, declares: true, ty: None });
        for id in program.class_ids() {
            let Some(span) = program[id].span else { continue };
            declare(span, Symbol::Class(id));
            for member in program[id].members.iter().filter(|member| member.origin == id) {
                member.span.into_iter().for_each(|span| declare(span, Symbol::Member(id, member.field)));
            }
        }
        for &(id, ..) in &declared.objects {
            declare(program[id].span, Symbol::Object(id));
        }
        for (function, id) in program.functions.iter().zip(0..) {
            declare(function.span, Symbol::Function(FunctionId(id)));
        }
        for &(id, modifier) in &declared.modifiers {
            declare(modifier.name.span, Symbol::Modifier(id));
        }
        for (action, id) in declared.actions.iter().zip(program.action_ids()) {
            for (position, part) in action.template.iter().enumerate() {
                match part {
                    ast::TemplatePart::Word(word) => declare(word.span, Symbol::Word(id, position)),
                    ast::TemplatePart::Parameter(name, _) => declare(name.span, Symbol::Variable(name.span)),
                }
            }
        }
        for declaration in row {
            let DeclarationKind::Correspond(names) = &declaration.kind else { continue };
            for action in &program.actions {
                for parameter in &action.parameters {
                    let symbol = Symbol::Member(action.class, parameter.field);
                    let named = names.iter().filter(|name| name.text == parameter.name);
                    index.mentions.extend(named.map(|name| Mention {
                        span: name.span,
                        symbol,
                        declares: false,
                        ty: None,
                    }));
                }
            }
        }
    }
}
