//! `stub`: what a test puts in the place of an external action.

use super::Checker;
use super::purity::Place;
use crate::ir::*;
use crate::syntax::ast::{self, FunctionBody, Name};

impl Checker {
    pub(super) fn stub(&mut self, name: &Name, body: &FunctionBody, after: Option<&ast::Expr>) -> Option<Stub> {
        self.offer_externals(name);
        let class = self.class_named(name, "action", |kind| matches!(kind, ClassKind::Action(_)))?;
        let ClassKind::Action(action) = self.program[class].kind else { return None };
        let Action { parameters, result, external, .. } = self.program[action].clone();
        if !external {
            self.error(name.span, format!("`{}` is not external, so it needs no stub", name.text));
        }
        // It runs in the frame of the call, so it sees the parameters and none of the test's variables.
        let test = std::mem::take(&mut self.scope);
        let Framed { code: (body, after), slots } = self.framed(Place::Statement, test.broken, |checker| {
            for ActionParameter { name, span, ty, .. } in parameters.iter().cloned() {
                checker.new_variable(&Name { text: name, span }, ty);
            }
            checker.scope.result = Some((name.text.clone(), result.clone()));
            let body = match body {
                FunctionBody::Block(block) => checker.block(block),
                FunctionBody::Expr(value) => {
                    vec![Statement { kind: checker.return_statement(Some(value), value.span), span: value.span }]
                }
                FunctionBody::Native(_) => Vec::new(),
            };
            (body, after.map(|time| checker.expect(time, &Type::Time, || "`after`".into())))
        });
        self.scope = test;
        Some(Stub { action, body, after, slots })
    }
}
