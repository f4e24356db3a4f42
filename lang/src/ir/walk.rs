//! One traversal of checked code, for every analysis of it.

use super::*;

#[derive(Debug, Clone, Copy)]
pub enum Node<'a> {
    Expr(&'a Expr),
    Condition(&'a Condition),
    Conjunct(&'a Conjunct),
    Statement(&'a Statement),
    Statements(&'a [Statement]),
    Step(&'a Step),
    Sentence(&'a Sentence),
    Source(&'a KnowledgeSource),
}

impl<'a> Node<'a> {
    /// Visits this node and all below it, parents first. Calls are not followed.
    pub fn walk(self, visit: &mut impl FnMut(Node<'a>)) {
        visit(self);
        crate::with_stack(|| self.children(&mut |child| child.walk(visit)));
    }

    pub fn any(self, mut test: impl FnMut(Node<'a>) -> bool) -> bool {
        let mut found = false;
        self.walk(&mut |node| found = found || test(node));
        found
    }

    /// Every slot that is mentioned in or below this expression or conjunct.
    pub fn slots(self) -> Vec<Slot> {
        let mut slots = Vec::new();
        self.walk(&mut |node| match node {
            Node::Expr(Expr { kind: ExprKind::Variable(slot), .. }) => slots.push(*slot),
            Node::Conjunct(conjunct) => slots.extend(conjunct.own_slots()),
            _ => {}
        });
        slots
    }

    pub fn children(self, visit: &mut dyn FnMut(Node<'a>)) {
        let mut out = Children(visit);
        match self {
            Node::Expr(expr) => out.of_expr(expr),
            Node::Condition(condition) => condition.conjuncts.iter().for_each(|c| out.node(Node::Conjunct(c))),
            Node::Conjunct(conjunct) => match &conjunct.kind {
                ConjunctKind::Let { value, .. }
                | ConjunctKind::Each { list: value, .. }
                | ConjunctKind::Test(value) => {
                    out.exprs([value]);
                }
                ConjunctKind::Match { .. } | ConjunctKind::Narrow { .. } => {}
            },
            Node::Statement(statement) => out.of_statement(statement),
            Node::Statements(statements) => statements.iter().for_each(|s| out.node(Node::Statement(s))),
            Node::Step(step) => out.of_step(step),
            Node::Sentence(sentence) => {
                out.exprs(sentence.modifiers.iter().flat_map(|used| &used.arguments));
                for phrase in &sentence.phrases {
                    out.exprs(phrase.modifiers.iter().flat_map(|used| &used.arguments));
                    if let Head::Value(value) = &phrase.head {
                        out.exprs([value]);
                    }
                }
            }
            Node::Source(source) => out.of_source(source),
        }
    }
}

impl Program {
    /// Visits the code of all actions and functions.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(Node<'a>)) {
        self.actions.iter().flat_map(|action| &action.sources).for_each(|source| Node::Source(source).walk(visit));
        self.functions.iter().for_each(|function| Node::Statements(&function.body.code).walk(visit));
    }
}

struct Children<'v, 'a>(&'v mut dyn FnMut(Node<'a>));

impl<'a> Children<'_, 'a> {
    fn node(&mut self, node: Node<'a>) {
        (self.0)(node);
    }

    fn exprs(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) {
        exprs.into_iter().for_each(|expr| self.node(Node::Expr(expr)));
    }

    fn conditions(&mut self, conditions: impl IntoIterator<Item = &'a Condition>) {
        conditions.into_iter().for_each(|condition| self.node(Node::Condition(condition)));
    }

    fn steps(&mut self, steps: impl IntoIterator<Item = &'a Step>) {
        steps.into_iter().for_each(|step| self.node(Node::Step(step)));
    }

    fn of_expr(&mut self, expr: &'a Expr) {
        use ExprKind::*;
        match &expr.kind {
            Constant(_) | Variable(_) | Now | Waited => {}
            Text(parts) | List(parts) | Or(parts) | Call(_, parts) | Builtin(_, parts) => self.exprs(parts),
            Record(_, fields) => self.exprs(fields.iter().map(|(_, value)| value)),
            Field(inner, _) | RecordField(inner, _) | Not(inner) | Is(inner, _) | Narrowed(inner, _) => {
                self.exprs([&**inner]);
            }
            Index(left, right) | Binary(_, left, right) => self.exprs([&**left, &**right]),
            If(condition, then, otherwise) => {
                self.conditions([&**condition]);
                self.exprs([&**then, &**otherwise]);
            }
            Exists(condition) => self.conditions([&**condition]),
            Aggregate(aggregate) => {
                self.conditions([&aggregate.condition]);
                self.exprs(aggregate.value.iter().chain(&aggregate.score));
            }
            Alternatives(sentence) => self.node(Node::Sentence(sentence)),
            Add(add) => {
                self.exprs(add.fields.iter().map(|(_, value)| value).chain(&add.lasting));
                self.conditions(&add.until);
            }
        }
    }

    fn of_statement(&mut self, statement: &'a Statement) {
        use StatementKind::*;
        match &statement.kind {
            Evaluate(value)
            | Let(_, value)
            | SetVariable(_, value)
            | Remove(value, _)
            | Stop(value)
            | Print(value)
            | Fail(value) => self.exprs([value]),
            SetField { object, value, .. } => self.exprs([object, value]),
            Emit { fields, to, after, .. } => {
                let to = if let Some(Recipients::Agents(agents)) = to.as_deref() { Some(agents) } else { None };
                self.exprs(fields.iter().map(|(_, value)| value).chain(to).chain(after));
            }
            If { arms, otherwise } => {
                for (condition, body) in arms {
                    self.conditions([condition]);
                    self.node(Node::Statements(body));
                }
                self.node(Node::Statements(otherwise));
            }
            For(condition, body) | While(condition, body) => {
                self.conditions([condition]);
                self.node(Node::Statements(body));
            }
            Start(sentence) => self.node(Node::Sentence(sentence)),
            Return(value) => self.exprs(value),
            Halt => {}
        }
    }

    fn of_step(&mut self, step: &'a Step) {
        use StepKind::*;
        if let Some(guards) = &step.guards {
            self.conditions(guards.until.iter().chain(&guards.fail_when).chain(&guards.needs));
            self.exprs(guards.lasting.iter().chain(&guards.within).chain(&guards.weight));
        }
        match &step.kind {
            Statement(statement) => self.node(Node::Statement(statement)),
            Focus { sentence, times: number, .. } | Do { sentence, reconsider: number, .. } => {
                self.node(Node::Sentence(sentence));
                self.exprs(number);
            }
            Enablers => {}
            Delegate(delegation) => {
                self.node(Node::Sentence(&delegation.sentence));
                self.exprs([&delegation.by].into_iter().chain(&delegation.reconsider));
            }
            Call => {}
            Wait(duration) => self.exprs([duration]),
            WaitUntil(condition) | WaitFor { pattern: condition, .. } => self.conditions([condition]),
            Sequence(steps) | Parallel(_, steps) => self.steps(steps),
            Try { body, fallback, .. } => self.steps([&**body, &**fallback]),
            If { arms, otherwise } => {
                for (condition, body) in arms {
                    self.conditions([condition]);
                    self.steps([body]);
                }
                self.steps(otherwise.as_deref());
            }
            ParallelFor { condition, body, .. } | For(condition, body) | While(condition, body) => {
                self.conditions([condition]);
                self.steps([&**body]);
            }
        }
    }

    fn of_source(&mut self, source: &'a KnowledgeSource) {
        match &source.trigger {
            Trigger::Pattern { pattern, .. } => self.conditions([pattern]),
            Trigger::Every(period) => self.exprs([period]),
            Trigger::State | Trigger::Request | Trigger::Delegation => {}
        }
        self.conditions([&source.when].into_iter().chain(&source.needs));
        self.exprs(source.priority.iter().chain(&source.after).chain(&source.expires).chain(&source.takes));
        self.exprs(&source.because);
        match &source.body {
            Body::Effect(statements) => self.node(Node::Statements(statements)),
            Body::Plan(plan) => {
                self.steps([&plan.root]);
                self.node(Node::Statements(&plan.finally));
            }
        }
    }
}
