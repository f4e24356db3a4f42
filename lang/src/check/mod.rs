//! The checker: names, types and the rules of the language, from syntax tree to [`Program`].
//!
//! It never stops at an error. What it cannot make sense of gets [`Type::Error`], which fits everything.

mod action;
mod agent;
mod analysis;
mod call;
mod class;
mod condition;
mod declaration;
mod expression;
mod fields;
mod index;
mod lint;
mod names;
mod namespace;
mod offer;
mod prompt;
mod purity;
mod scope;
mod sentence;
mod sharing;
mod statement;
mod step;
mod stub;

pub use analysis::Analysis;
pub use index::{Mention, Symbol};
pub use offer::{Offer, Offers};
pub use prompt::{Prompt, Question, Variables};

use crate::diagnostic::Diagnostic;
use crate::ir::{self, Program, Type};
use crate::source::{Sources, Span};
use crate::syntax::ast::Declaration;
use foldhash::{HashMap, HashSet};

/// With `interactive`, the names are kept for a prompt.
pub fn program(
    sources: &Sources,
    row: &[Declaration],
    diagnostics: Vec<Diagnostic>,
    interactive: bool,
) -> (Program, Vec<Diagnostic>, Option<Prompt>) {
    let mut checker = Checker { sources: sources.clone(), diagnostics, ..Checker::default() };
    checker.check_program(row);
    let diagnostics = std::mem::take(&mut checker.diagnostics);
    if interactive {
        (checker.program.clone(), diagnostics, Some(Prompt::new(checker)))
    } else {
        (checker.program, diagnostics, None)
    }
}

#[derive(Default)]
struct Checker {
    sources: Sources,
    program: Program,
    diagnostics: Vec<Diagnostic>,
    items: namespace::Namespace<names::Item>,
    modifiers: namespace::Namespace<ir::ModifierId>,
    /// Classes that lost a part to an error, and so may have fields that we do not know of.
    incomplete: HashSet<ir::ClassId>,
    scope: scope::Scope,
    uses: scope::Uses,
    purity: purity::Purity,
    requests: Vec<sentence::Request>,
    /// For each `do ... by`, what the other agent runs.
    services: Vec<ir::KnowledgeSource>,
    /// The types that later `set`s gave to variables that began as `[]` or `none`.
    refined: HashMap<Span, Type>,
    /// Kept only for an editor.
    index: Option<index::Index>,
    cursor: offer::Cursor,
}

/// A checked expression with its type.
type Typed = (ir::Expr, Type);

impl Checker {
    fn check_program<'a>(&mut self, row: &'a [Declaration]) -> names::Declared<'a> {
        let declared = self.declare(row);
        self.build_classes(&declared, row);
        self.check_signatures(&declared);
        self.check_defaults(&declared);
        self.check_bodies(&declared, row);
        self.check_across_bodies();
        self.check_society();
        // What can never happen is judged only in a program that could run.
        if !self.diagnostics.iter().any(Diagnostic::is_error) {
            self.lint();
        }
        declared
    }

    fn check_across_bodies(&mut self) {
        self.check_calls();
        self.check_requests();
        self.check_uses();
    }

    fn error(&mut self, span: Span, message: impl Into<String>) -> &mut Diagnostic {
        self.diagnostics.push_mut(Diagnostic::error(span, message))
    }

    fn warn(&mut self, span: Span, message: impl Into<String>) -> &mut Diagnostic {
        self.diagnostics.push_mut(Diagnostic::warning(span, message))
    }

    fn quote(&self, span: Span) -> String {
        self.sources.quote(span)
    }
}

fn literal(value: ir::Literal, span: Span) -> ir::Expr {
    ir::Expr { kind: ir::ExprKind::Constant(ir::Constant::Literal(value)), span }
}

/// Stands in for an expression whose error is reported.
fn invalid(span: Span) -> Typed {
    (literal(ir::Literal::None, span), Type::Error)
}
