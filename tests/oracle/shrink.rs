//! Makes a failing program smaller, one cut at a time.
//!
//! Cuts are blind, and many leave a program ill-formed. The caller's test turns those down.

use crate::model::*;

pub fn shrink(mut program: Program, still_fails: impl Fn(&Program) -> bool) -> Program {
    let (mut skip, mut improved) = (0, false);
    loop {
        let mut smaller = program.clone();
        let mut knife = Knife(Some(skip));
        smaller.cut(&mut knife);
        if knife.0.is_some() {
            // Every cut has been tried, but late ones may have made room for early ones.
            if !improved {
                return program;
            }
            (skip, improved) = (0, false);
        } else if still_fails(&smaller) {
            (program, improved) = (smaller, true);
        } else {
            skip += 1;
        }
    }
}

/// Counts down the possible cuts to the one to make, and is `None` once that is made.
struct Knife(Option<usize>);

impl Knife {
    fn here(&mut self) -> bool {
        let here = self.0 == Some(0);
        self.0 = self.0.and_then(|left| left.checked_sub(1));
        here
    }

    fn drop_one<T>(&mut self, items: &mut Vec<T>) {
        if let Some(index) = (0..items.len()).rev().find(|_| self.here()) {
            items.remove(index);
        }
    }

    fn clear<T>(&mut self, item: &mut Option<T>) {
        item.take_if(|_| self.here());
    }

    /// Replaces one of `items` by what is inside it.
    fn unwrap_one<T: Clone>(&mut self, items: &mut Vec<T>, inside: impl Fn(&T) -> Option<&Vec<T>>) {
        if let Some(index) = (0..items.len()).find(|index| inside(&items[*index]).is_some() && self.here()) {
            let inner = inside(&items[index]).cloned().unwrap_or_default();
            items.splice(index..=index, inner);
        }
    }
}

trait Cut {
    fn cut(&mut self, knife: &mut Knife);
}

macro_rules! cut {
    ($knife:ident: $($part:expr),+) => {{ $($part.cut($knife);)+ }};
}

impl<T: Cut> Cut for Vec<T> {
    fn cut(&mut self, knife: &mut Knife) {
        knife.drop_one(self);
        self.iter_mut().for_each(|item| item.cut(knife));
    }
}

impl<T: Cut> Cut for Option<T> {
    fn cut(&mut self, knife: &mut Knife) {
        knife.clear(self);
        self.iter_mut().for_each(|item| item.cut(knife));
    }
}

impl<T: Cut> Cut for (Name, T) {
    fn cut(&mut self, knife: &mut Knife) {
        self.1.cut(knife);
    }
}

impl Cut for bool {
    fn cut(&mut self, knife: &mut Knife) {
        *self = *self && !knife.here();
    }
}

impl Cut for Program {
    fn cut(&mut self, knife: &mut Knife) {
        if self.max_cycles > 1 && knife.here() {
            self.max_cycles -= self.max_cycles.div_ceil(8);
        }
        knife.drop_one(&mut self.starts);
        knife.drop_one(&mut self.input);
        knife.drop_one(&mut self.facts);
        cut!(knife: self.ties_newest, self.integrate_max, self.actions, self.modifiers, self.functions, self.objects);
    }
}

impl Cut for Function {
    fn cut(&mut self, knife: &mut Knife) {
        self.body.cut(knife);
    }
}

impl Cut for Modifier {
    fn cut(&mut self, knife: &mut Knife) {
        self.body.cut(knife);
    }
}

impl Cut for Instance {
    fn cut(&mut self, knife: &mut Knife) {
        self.fields.cut(knife);
    }
}

impl Cut for Action {
    fn cut(&mut self, knife: &mut Knife) {
        match &mut self.body {
            Body::Class => {}
            Body::Effect(body) => statements(body, knife),
            Body::Plan(plan) => {
                steps(&mut plan.steps, knife);
                statements(&mut plan.finally, knife);
                plan.guards.cut(knife);
            }
        }
        knife.drop_one(&mut self.parents);
        knife.drop_one(&mut self.params);
        cut!(knife: self.needs, self.after, self.expires, self.takes, self.priority, self.once, self.immediate);
        cut!(knife: self.when, self.on);
    }
}

impl Cut for Trigger {
    fn cut(&mut self, knife: &mut Knife) {
        if let Trigger::On(_, pattern) = self {
            pattern.cut(knife);
        }
    }
}

impl Cut for Pattern {
    fn cut(&mut self, knife: &mut Knife) {
        knife.clear(&mut self.subject);
        self.fields.cut(knife);
    }
}

impl Cut for Expr {
    fn cut(&mut self, knife: &mut Knife) {
        use Expr::*;
        let mut simpler: Vec<Expr> = match self {
            Binary(..) | If(..) | Or(..) | And(_) | Not(_) => self.children().into_iter().cloned().collect(),
            _ => Vec::new(),
        };
        if !self.children().is_empty() {
            simpler.push(Num(1.0));
        }
        if let Some(simpler) = simpler.into_iter().find(|_| knife.here()) {
            *self = simpler;
        }
        match self {
            None | Bool(_) | Num(_) | Text(_) | Var(_) | Named(_) | Now | Waited => {}
            Field(a, _) | Call(_, a) | Range(a) | Is(a, _) | Let(_, a) | Not(a) | Exists(a) | Count(a) => a.cut(knife),
            Binary(a, _, b) | In(a, b) | Or(a, b) | Aggregate(_, a, b) => cut!(knife: a, b),
            If(a, b, c) | Best(a, b, c) => cut!(knife: a, b, c),
            List(all) | And(all) => all.cut(knife),
            Pattern(pattern) => pattern.cut(knife),
        }
    }
}

fn statements(body: &mut Vec<Stmt>, knife: &mut Knife) {
    body.cut(knife);
    knife.unwrap_one(body, |statement| match statement {
        Stmt::If(_, inner, _) | Stmt::For(_, inner) => Some(inner),
        _ => None,
    });
}

impl Cut for Stmt {
    fn cut(&mut self, knife: &mut Knife) {
        match self {
            Stmt::Print(_, values) => knife.drop_one(values),
            Stmt::Add { instance, lasting, until } => cut!(knife: lasting, until, instance),
            Stmt::Set(_, _, value) => value.cut(knife),
            Stmt::Emit(instance, after) => cut!(knife: after, instance),
            Stmt::If(test, then, other) => cut!(knife: then, other, test),
            Stmt::For(each, body) => cut!(knife: body, each),
            Stmt::Remove(_) | Stmt::Start(_) | Stmt::Stop(_) | Stmt::Fail(_) | Stmt::Halt => {}
        }
    }
}

fn steps(body: &mut Vec<Step>, knife: &mut Knife) {
    use StepKind::*;
    body.cut(knife);
    knife.unwrap_one(body, |step| match &step.kind {
        Block(inner) | Parallel(_, inner) | ParallelFor(_, _, inner) | Try(inner, ..) => Some(inner),
        If(_, inner, _) | While(_, inner) | For(_, inner) => Some(inner),
        _ => None,
    });
}

impl Cut for Step {
    fn cut(&mut self, knife: &mut Knife) {
        use StepKind::*;
        self.guards.cut(knife);
        match &mut self.kind {
            Statement(statement) => statement.cut(knife),
            Return => {}
            Focus { sentence, only, times, until_done } => {
                knife.clear(times);
                cut!(knife: only, until_done, sentence);
            }
            Do(sentence, margin) => {
                knife.clear(margin);
                sentence.cut(knife);
            }
            Wait(expr) | WaitUntil(expr) => expr.cut(knife),
            WaitFor(pattern) => pattern.cut(knife),
            Block(body) | Parallel(_, body) => steps(body, knife),
            ParallelFor(_, test, body) | While(test, body) | For(test, body) => {
                steps(body, knife);
                test.cut(knife);
            }
            Try(body, _, other) => [body, other].into_iter().for_each(|block| steps(block, knife)),
            If(test, then, other) => {
                [then, other].into_iter().for_each(|block| steps(block, knife));
                test.cut(knife);
            }
        }
    }
}

impl Cut for Guards {
    fn cut(&mut self, knife: &mut Knife) {
        cut!(knife: self.weight, self.until, self.lasting, self.fail_when, self.needs, self.within);
    }
}

impl Cut for Sentence {
    fn cut(&mut self, knife: &mut Knife) {
        self.action.cut(knife);
        self.params.iter_mut().for_each(|(_, phrase)| phrase.cut(knife));
    }
}

impl Cut for Phrase {
    fn cut(&mut self, knife: &mut Knife) {
        knife.drop_one(&mut self.modifiers);
    }
}
