//! Statements to closures.

use super::{Deed, Lifetime, Machine, Operand, Until};
use crate::blackboard::Place;
use crate::error::{Fallible, Interruption, fault};
use crate::knowledge::Compiler;
use crate::society::{Address, Content};
use crate::value::Value;
use opportune_lang::Span;
use opportune_lang::ir::{self, Operator, StatementKind};
use std::sync::Arc;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Flow {
    Next,
    Return(Option<Value>),
}

pub type Statement = Box<dyn Fn(&mut Machine) -> Fallible<Flow> + Send + Sync>;

fn simple(run: impl Fn(&mut Machine) -> Fallible<()> + Send + Sync + 'static) -> Statement {
    Box::new(move |m| run(m).map(|()| Flow::Next))
}

impl Compiler<'_> {
    pub fn block(&mut self, statements: &[ir::Statement]) -> Statement {
        let mut block: Vec<Statement> =
            opportune_lang::with_stack(|| statements.iter().map(|s| self.statement(s)).collect());
        block.iter().for_each(|statement| self.footprint.add(&**statement));
        if block.len() == 1 {
            return block.remove(0);
        }
        self.footprint.add(&block[..]);
        let block: Statement = Box::new(move |m| {
            for statement in &block {
                if let flow @ Flow::Return(_) = statement(m)? {
                    return Ok(flow);
                }
            }
            Ok(Flow::Next)
        });
        self.footprint.add(&*block);
        block
    }

    pub fn statement(&mut self, statement: &ir::Statement) -> Statement {
        let span = statement.span;
        match &statement.kind {
            StatementKind::Evaluate(value) => {
                let value = self.expression(value);
                simple(move |m| value.get(m).map(drop))
            }
            StatementKind::Let(slot, value) | StatementKind::SetVariable(slot, value) => {
                let (slot, value) = (*slot, self.expression(value));
                simple(move |m| value.get(m).map(|value| m.set_slot(slot, value)))
            }
            StatementKind::SetField { object, field, operator, value } => set_field(
                self.expression(object),
                Place::of(self.program, *field),
                *operator,
                self.expression(value),
                span,
            ),
            StatementKind::Remove(object, class) if self.program.may_be_agent(*class) => {
                let object = self.expression(object);
                simple(move |m| {
                    let object = object.get(m)?.as_object();
                    m.remove(object);
                    if m.is_agent(object) {
                        m.post_on_commit(Address::One(m.card(object).clone()), 0, Content::End);
                    }
                    Ok(())
                })
            }
            StatementKind::Remove(object, _) | StatementKind::Stop(object) => {
                let object = self.expression(object);
                simple(move |m| object.get(m).map(|object| m.remove(object.as_object())))
            }
            StatementKind::Emit { class, fields, to: Some(to), after } => {
                let (class, (offsets, values), after) = (*class, self.fields(fields), self.duration(after.as_ref()));
                let to = match &**to {
                    ir::Recipients::Agents(agents) => Ok(self.expression(agents)),
                    ir::Recipients::Class(class) => Err(*class),
                };
                simple(move |m| {
                    let values = m.evaluate_all(&values)?;
                    let to = match &to {
                        Ok(agents) => Ok(agents.get(m)?),
                        Err(class) => Err(*class),
                    };
                    let after = after.as_ref().map_or(Ok(0), |after| after.get(m).map(Value::as_int))?;
                    let event = m.create(class, &offsets, &values, span)?;
                    m.send_message(event, to, after, span)
                })
            }
            StatementKind::Emit { class, fields, to: None, after } => {
                let (class, (offsets, values), after) = (*class, self.fields(fields), self.duration(after.as_ref()));
                simple(move |m| {
                    let values = m.evaluate_all(&values)?;
                    let after = after.as_ref().map(|after| after.get(m)).transpose()?;
                    m.emit(class, &offsets, &values, after.map(Value::as_int), span)
                })
            }
            StatementKind::If { arms, otherwise } => {
                let arms: Vec<_> =
                    arms.iter().map(|(condition, body)| (self.query(condition), self.block(body))).collect();
                let otherwise = self.block(otherwise);
                Box::new(move |m| {
                    for (condition, body) in &arms {
                        if condition.first(m)? {
                            return body(m);
                        }
                    }
                    otherwise(m)
                })
            }
            StatementKind::For(condition, body) => self.for_statement(condition, body, span),
            StatementKind::While(condition, body) => {
                let (condition, body) = (self.query(condition), self.block(body));
                Box::new(move |m| {
                    let mut nursery = m.nursery();
                    while condition.first(m)? {
                        m.count_round(span)?;
                        if let flow @ Flow::Return(_) = body(m)? {
                            return Ok(flow);
                        }
                        m.tidy(&mut nursery);
                    }
                    Ok(Flow::Next)
                })
            }
            StatementKind::Start(sentence) => {
                let site = self.request_site(sentence, true);
                simple(move |m| m.start(&site))
            }
            StatementKind::Print(text) => {
                let text = self.printed(text);
                simple(move |m| text.get(m).map(|text| m.transaction.deeds.push(Deed::Print(text))))
            }
            StatementKind::Fail(reason) => {
                let reason = self.printed(reason);
                Box::new(move |m| Err(Box::new(Interruption::Failure(span, reason.get(m)?))))
            }
            StatementKind::Halt => simple(|m| {
                m.transaction.deeds.push(Deed::Halt);
                Ok(())
            }),
            StatementKind::Return(value) => {
                let value = self.optional(value);
                Box::new(move |m| Ok(Flow::Return(value.as_ref().map(|value| value.get(m)).transpose()?)))
            }
        }
    }

    fn for_statement(&mut self, condition: &ir::Condition, body: &[ir::Statement], span: Span) -> Statement {
        let (query, body) = (self.query(condition), self.block(body));
        Box::new(move |m| {
            let (mut flow, mut nursery) = (Flow::Next, None);
            let mut round = |m: &mut Machine| {
                let nursery = nursery.get_or_insert_with(|| m.nursery());
                flow = body(m)?;
                if flow == Flow::Next {
                    m.tidy(nursery);
                }
                Ok(flow != Flow::Next)
            };
            // A list never changes, so a walk over just one needs no copy of its matches.
            if query.is_one_list() {
                query.search(m, &mut round)?;
            } else {
                let matches = query.collect(m, span)?;
                for index in 0..matches.len() {
                    if query.restore(m, &matches, index) && round(m)? {
                        break;
                    }
                }
            }
            Ok(flow)
        })
    }

    pub fn until(&mut self, condition: &ir::Condition) -> Until {
        let slots = ir::Node::Condition(condition).slots();
        let print = format!("{} {slots:?}", condition.span().map(|span| self.files.words(span)).unwrap_or_default());
        Until {
            query: self.query(condition),
            span: condition.span(),
            slots: slots.into_iter().max().map_or(0, |last| last + 1),
            print,
        }
    }

    pub(super) fn add(&mut self, add: &ir::Add, span: Span) -> Operand {
        let (class, (offsets, values)) = (add.class, self.fields(&add.fields));
        let lasting = self.duration(add.lasting.as_ref());
        let until = add.until.as_ref().map(|until| Arc::new(self.until(until)));
        Operand::code(move |m| {
            let values = m.evaluate_all(&values)?;
            let lasting = lasting.as_ref().map(|lasting| lasting.get(m)).transpose()?.map(Value::as_int);
            let object = m.add(class, &offsets, &values, span)?;
            if lasting.is_some() || until.is_some() {
                let until = until.as_ref().map(|until| (until.clone(), m.frame(until.slots).into()));
                m.transaction.deeds.push(Deed::Lifetime(Box::new(Lifetime { object, lasting, until })));
            }
            Ok(object.into())
        })
    }
}

fn set_field(object: Operand, place: Place, operator: Option<Operator>, value: Operand, span: Span) -> Statement {
    simple(move |m| {
        let object = object.get(m)?.as_object();
        let old = m.board.store.get(object, place.offset);
        let mut new = value.get(m)?;
        if let Some(operator) = operator {
            new = m.calculate(operator, old, new, span)?;
        }
        if !m.board.is_live(object) {
            return fault(span, format!("`{}` was removed, so its fields cannot be set", m.show(object.into())));
        }
        m.set(object, place.offset, new);
        Ok(())
    })
}
