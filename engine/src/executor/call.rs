//! Calls of the program's functions.

use super::{Flow, Machine, Operand, Statement};
use crate::error::{Fallible, Interruption, fault};
use crate::knowledge::Compiler;
use crate::native::{Arguments, Native, Natives};
use crate::value::Value;
use opportune_lang::Span;
use opportune_lang::ir::{self, ConjunctKind, ExprKind, FunctionId, Node};
use smallvec::SmallVec;

pub struct Function {
    body: Statement,
    slots: u32,
    /// It is pure, and searches or calls enough for a remembered result to pay.
    memoised: bool,
}

/// Recent results of pure functions, good until the blackboard changes. Rating a large agenda asks the same
/// few questions over and over.
#[derive(Clone, Default)]
pub struct Memo(Vec<Option<Remembered>>);

/// For the main agent, and for the others, of which there may be many.
const MEMO_BITS: [u32; 2] = [8, 4];

#[derive(Clone)]
struct Remembered {
    function: FunctionId,
    arguments: SmallVec<[Value; 3]>,
    version: u64,
    /// It was tracked, and read nothing that must be watched.
    settled: bool,
    result: Value,
}

fn native_body(function: &ir::Function, native: Native) -> Statement {
    let ir::Function { name, span, parameters, result, .. } = function.clone();
    Box::new(move |m| {
        let knowledge = m.knowledge.clone();
        let given = native(Arguments { machine: m, values: m.frame(parameters.len() as u32) });
        match given.and_then(|datum| {
            m.decode(&knowledge, &datum, &result).map_err(|problem| format!("in its result, {problem}"))
        }) {
            Ok(value) => Ok(Flow::Return(Some(value))),
            Err(problem) => fault(span, format!("`{name}`: {problem}")),
        }
    })
}

impl Compiler<'_> {
    pub fn function(&mut self, function: &ir::Function, natives: &Natives) -> Function {
        if let Some(native) = natives.get(&function.name).filter(|_| function.native) {
            return Function {
                body: native_body(function, native.clone()),
                slots: function.body.slots,
                memoised: true,
            };
        }
        let costly = Node::Statements(&function.body.code).any(|node| match node {
            Node::Conjunct(conjunct) => matches!(conjunct.kind, ConjunctKind::Match { .. }),
            Node::Expr(expr) => matches!(expr.kind, ExprKind::Call(..)),
            _ => false,
        });
        Function {
            body: self.block(&function.body.code),
            slots: function.body.slots,
            memoised: function.pure && costly,
        }
    }

    pub(super) fn call(&mut self, id: FunctionId, arguments: &[ir::Expr], span: Span) -> Operand {
        let arguments = self.expressions(arguments);
        Operand::code(move |m| {
            let values = m.evaluate_all(&arguments)?;
            if m.knowledge.functions[id.index()].memoised {
                m.call_memoised(id, values, span)
            } else {
                m.call(id, &values, span)
            }
        })
    }
}

impl Machine {
    #[inline(always)]
    pub fn evaluate_all(&mut self, operands: &[Operand]) -> Fallible<SmallVec<[Value; 3]>> {
        let mut inline = [Value::NONE; 3];
        if operands.len() > inline.len() {
            return operands.iter().map(|operand| operand.get(self)).collect();
        }
        for (value, operand) in inline.iter_mut().zip(operands) {
            *value = operand.get(self)?;
        }
        Ok(SmallVec::from_buf_and_len(inline, operands.len()))
    }

    fn call(&mut self, id: FunctionId, arguments: &[Value], span: Span) -> Fallible<Value> {
        let knowledge = self.knowledge.clone();
        let function = &knowledge.functions[id.index()];
        if self.depth >= self.limits.depth {
            return fault(span, format!("calls nest more than {} deep here (`--max-depth`)", self.limits.depth));
        }
        self.depth += 1;
        let flow = opportune_lang::with_stack(|| self.in_frame(arguments, function.slots, |m| (function.body)(m)));
        self.depth -= 1;
        match flow {
            Ok(Flow::Return(Some(result))) => Ok(result),
            Ok(_) => Ok(Value::NONE),
            Err(mut interruption) => {
                if let Interruption::Error(error) = &mut *interruption {
                    error.call = Some(span).filter(|&call| call != error.span);
                }
                Err(interruption)
            }
        }
    }

    fn call_memoised(&mut self, id: FunctionId, arguments: SmallVec<[Value; 3]>, span: Span) -> Fallible<Value> {
        let mix = |hash: u64, value: &Value| (hash.rotate_left(23) ^ value.bits).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let bits = MEMO_BITS[usize::from(self.agent_class().is_some())];
        let line = (arguments.iter().fold(u64::from(id.0) + 1, mix) >> (64 - bits)) as usize;
        if let Some(Some(known)) = self.memo.0.get(line)
            && (known.function, known.version) == (id, self.board.version)
            && known.arguments == arguments
            && (known.settled || !self.reads.tracking)
        {
            return Ok(known.result);
        }
        let topics = self.reads.topics.len();
        let result = self.call(id, &arguments, span)?;
        let settled = self.reads.tracking && self.reads.topics.len() == topics;
        self.memo.0.resize(1 << bits, None);
        self.memo.0[line] = Some(Remembered { function: id, arguments, version: self.board.version, settled, result });
        Ok(result)
    }
}
