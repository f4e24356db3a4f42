//! Runs with many agents: what goes wrong between them, and how it is reported.

use crate::harness::Scratch;

#[test]
fn a_deadlock_is_an_error_that_names_the_circle() {
    let program = "event token
        agent diner {
          seat: int
          plan dine { on started; when @left: diner(seat: (self.seat + 1) % 3); steps { wait for token(sender: @left) } }
          action blink { on every 1s; effect { } }
        }
        object a: diner(seat: 0); object b: diner(seat: 1); object c: diner(seat: 2); object onlooker: diner(seat: 5)";
    for options in ["", "--until 5s"] {
        let ran = Scratch::new(program).run(&format!("run main.dsl {options}"));
        ran.refuses("deadlocked").says("`c` waits for `a`: `dine` was at `wait for token(sender: @left)` (main.dsl:4)");
        assert!(!ran.stderr.contains("`onlooker` waits for"), "{}", ran.stderr);
    }
}

#[test]
fn requests_can_deadlock_too_but_not_while_a_timer_could_end_them() {
    let program = |guard: &str| {
        format!(
            "agent side {{
              action yield {{ needs not insist(); effect {{ }} }}
              plan insist {{ on started; when @other: side and @other != self; immediate; steps {{ wait 1s; do yield by @other {guard} }} }}
            }}
            object a, b: side"
        )
    };
    Scratch::new(program("")).run("run main.dsl").refuses("`a` waits for `b`").says("`b` waits for `a`");
    Scratch::new(program("within 1h")).run("run main.dsl --until 5s").prints("");
}

#[test]
fn messages_that_have_no_effect_are_counted() {
    let program = "event ask; event answer
        agent slow { action think { on ask(sender: @asker); effect { emit answer to @asker after 2s } } }
        object a, b: slow
        plan impatient { steps { remove b; emit ask to [a, b]; try { wait for answer within 1s } else { } } }
        start impatient";
    let ran = Scratch::new(program).run("run main.dsl");
    ran.prints("").says("1 message could not be delivered: `main` sent `ask`, but `b` no longer exists");
    ran.says("1 message came when nothing was waiting: `main` was not waiting for `answer(sender: a)`");
}

#[test]
fn a_reply_that_crosses_the_withdrawal_is_reported_as_late() {
    let program = "agent slow { plan job { steps { wait 1s } } }
        object a: slow
        plan impatient { steps { try { do job by a within 1s } else @why { print @why } } }
        start impatient";
    Scratch::new(program).run("run main.dsl").prints("within\n").says("`a` replied when `main` had stopped waiting");
}

#[test]
fn an_error_names_its_agent() {
    let program = "agent a { n: int; action go { on started; effect { print 1 / self.n } } }
        object fine: a(n: 1); object broken: a(n: 0)";
    Scratch::new(program).run("run main.dsl").refuses("in the agent `broken`");
    Scratch::new(program).run("run main.dsl --keep-going").prints("1\n");
}

#[test]
fn an_object_that_is_not_shared_cannot_cross() {
    let program = "concept colour; object red: colour; event paint { colour: colour }; agent a
        action go { on started; effect { emit paint(colour: add colour) to a } }";
    Scratch::new(program).run("run main.dsl").refuses("cannot pass to another");
}

#[test]
fn endless_mail_and_endless_breeding_are_stopped() {
    let rally = "event ball
        agent player { plan rally { steps { emit ball to player; while true { wait for ball; emit ball to player } } }; start rally }
        object a, b: player";
    Scratch::new(rally).run("run main.dsl --max-rounds 1000").refuses("more than 1000 messages");
    let breed = "agent cell { action split { on started; effect { add cell; add cell } } }; object first: cell";
    Scratch::new(breed).run("run main.dsl --max-agents 500").refuses("more than 500 agents");
}

#[test]
fn the_trace_names_each_agent_and_is_the_same_for_a_seed() {
    let program = "event ball { n: int }
        agent player { action hit { on ball(n: @n); when @n < 20; effect { emit ball(n: @n + 1) to pick([a, b, c]) } } }
        object a, b, c: player
        action serve { on started; effect { emit ball(n: 0) to a } }";
    let trace = |seed: u32| Scratch::new(program).run(&format!("run main.dsl --trace --seed {seed}")).stderr;
    assert!(
        trace(1).contains("a: ← main: ball(n: 0, sender: main)") && trace(1).contains("#2  a: hit"),
        "{}",
        trace(1)
    );
    assert!(trace(1) == trace(1) && trace(1) != trace(2));
}

#[test]
fn input_that_only_another_agent_could_use_gets_a_warning() {
    let program = "event job; agent worker { action work { on job; effect { } } }; object w: worker";
    let scratch = Scratch::new(program).with("in.jsonl", "{\"concept\": \"job\"}\n");
    scratch.run("run main.dsl --input in.jsonl").prints("").says("input goes only to `main`");
}
