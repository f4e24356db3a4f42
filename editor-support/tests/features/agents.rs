//! Each feature in programs with agents.

use crate::completion::labels;
use crate::fixture::Fixture;
use crate::navigation::{refuses, renames};
use opportune_editor_support::features::{self, Entry};

const KITCHEN: &str = "event order { item: text }
action fetch { external }
action rest { effect { } }
concept spoon
object ladle: spoon
agent cook {
  speed: time = 1s
  concept pot { full: bool = false }
  object big: pot
  fn heat(@by: int) -> int = @by
  action stir @pot: pot { effect { } }
  action taste { effect { } }
  IN-COOK
}
agent waiter {
  kitchen: cook
  concept tray
  action carry { effect { } }
  IN-WAITER
}
object remy: cook
object jeeves: waiter(kitchen: remy)
AT-TOP
";

fn kitchen(place: &str, text: &str) -> Fixture {
    let filled = KITCHEN.replace(place, text);
    Fixture::new(&["IN-COOK", "IN-WAITER", "AT-TOP"].iter().fold(filled, |text, place| text.replace(place, "")))
}

#[track_caller]
fn among(place: &str, text: &str, present: &str, absent: &str) {
    let found = labels(kitchen(place, text));
    assert!(present.split(' ').all(|label| found.iter().any(|own| own == label)), "{found:?}");
    assert!(absent.split(' ').all(|label| found.iter().all(|own| own != label)), "{found:?}");
}

fn hover(place: &str, text: &str) -> String {
    let mut fixture = kitchen(place, text);
    let (analysis, place) = fixture.cursor();
    features::hover(analysis, place).unwrap().1
}

#[test]
fn completion_has_the_names_of_the_agent_around_it() {
    among("IN-COOK", "$0", "action plan concept", "agent test use");
    among("IN-COOK", "plan p { steps { print $0 } }", "big heat self remy", "tray");
    among("IN-COOK", "plan p { steps { print self.$0 } }", "speed", "kitchen");
    among("IN-COOK", "plan p { steps { do $0", "stir taste rest", "carry");
    among("IN-COOK", "spare: $0", "pot int", "tray");
    among("IN-WAITER", "action a { $0 }", "on external", "big");
    among("AT-TOP", "plan p { steps { print $0 } }", "remy main self", "big heat");
    among("AT-TOP", "agent chef is cook { fn f() -> int = $0 }", "big heat", "tray");
    among("AT-TOP", "fn f() -> int { $0 }", "native", "big");
}

#[test]
fn completion_knows_whom_one_can_address() {
    among("IN-WAITER", "plan p { steps { emit order(item: \"\") $0 } }", "to after", "by");
    among("IN-WAITER", "plan p @n: int @c: cook { steps { emit order to $0 } }", "@c remy cook self", "@n ladle tray");
    among("IN-WAITER", "plan p { steps { do rest $0 } }", "by", "to");
    among("IN-WAITER", "plan p { steps { do taste by $0 } }", "remy self", "cook ladle");
    among("IN-WAITER", "plan p { steps { do $0 by self.kitchen } }", "stir taste", "big");
    among("IN-WAITER", "plan p { on order($0); steps { } }", "item sender", "speed");
}

#[test]
fn completion_in_a_test_follows_its_view() {
    among("AT-TOP", "test \"t\" { $0 }", "agent stub", "big");
    among("AT-TOP", "test \"t\" { agent $0 }", "remy jeeves main", "ladle cook");
    among("AT-TOP", "test \"t\" {\n  agent remy\n  expect $0\n}", "big heat", "tray");
    among("AT-TOP", "test \"t\" { agent remy; agent main; expect $0 }", "remy", "big");
    among("AT-TOP", "test \"t\" { stub $0 }", "fetch", "rest");
}

#[test]
fn hover_and_signature_help() {
    assert_eq!(hover("AT-TOP", "object x: co$0ok"), "```opportune\nagent cook {\n  speed: time = 1s\n}\n```");
    assert!(hover("IN-COOK", "fn f() -> int = he$0at(1)").contains("# in the agent cook\nfn heat"));
    let sender = hover("AT-TOP", "action a { on order(sen$0der: main); effect { } }");
    assert!(sender.contains("sender: agent  # from order") && sender.contains("emitted"), "{sender}");
    let mut fixture = kitchen("IN-COOK", "fn f() -> int = heat($0)");
    let text = fixture.text();
    let (analysis, place) = fixture.cursor();
    let signature = features::signature(analysis, place.file, &text, place.range().start).unwrap();
    assert_eq!(signature.label, "heat(@by: int) -> int");
}

#[test]
fn specificity_is_left_out_where_it_depends_on_an_agent() {
    assert!(hover("AT-TOP", "plan p { steps { do re$0st } }").contains("1 terminal action"));
    for (place, text) in [
        ("IN-COOK", "plan p { steps { do st$0ir pot } }"),
        ("AT-TOP", "plan p { steps { do re$0st by remy } }"),
        ("AT-TOP", "test \"t\" { agent remy; expect possible re$0st }"),
    ] {
        assert!(!hover(place, text).contains("this sentence"), "{text}");
    }
}

#[test]
fn the_outline_is_nested() {
    fn shown(entries: &[Entry]) -> String {
        let each = |entry: &Entry| match &entry.children[..] {
            [] => entry.name.clone(),
            children => format!("{}({})", entry.name, shown(children)),
        };
        entries.iter().map(each).collect::<Vec<_>>().join(" ")
    }
    let mut fixture = kitchen("IN-WAITER", "late: bool = $0false");
    let (analysis, place) = fixture.cursor();
    assert_eq!(
        shown(&features::outline(analysis, place.file)),
        "order(item) fetch rest spoon ladle cook(speed pot(full) big heat stir(@pot) taste) \
         waiter(kitchen tray carry late) remy jeeves"
    );
}

#[test]
fn definitions_reach_what_is_built_in() {
    for (text, file, name) in [
        ("action a { on undeli$0vered; effect { } }", "std/agents", "undelivered"),
        ("fn f() -> agent = ma$0in", "std/agents", "main"),
        ("action a { on order(sen$0der: main); effect { } }", "/fixture/main.dsl", "order"),
    ] {
        let mut fixture = kitchen("AT-TOP", text);
        let (analysis, place) = fixture.cursor();
        let [span] = features::definitions(analysis, place)[..] else { panic!("{text}") };
        assert_eq!((analysis.sources().file(span.file).name.as_str(), analysis.sources().text(span)), (file, name));
    }
}

#[test]
fn rename_keeps_to_the_agent() {
    renames(
        "agent a { action OLD { effect { } } }\nagent b is a { plan p { steps { do OLD } } }
agent c { action old { effect { } }; plan q { steps { do old; do OLD by x } } }
object x: b\ntest \"t\" { agent x; expect possible OLD }",
    );
    refuses("agent a { event e { sen$0der: a } }", "from", "built in");
    refuses("fn g() { }\nagent a { fn $0f() { }; fn h() { g() } }", "g", "something else");
}

#[test]
fn a_half_typed_agent_does_not_swallow_the_file() {
    for typed in ["action a { effect {$0", "plan p {$0", "action$0", "object x: $0", "extra:$0"] {
        let text = format!("{KITCHEN}test \"t\" {{ expect jeeves.kitchen == remy }}");
        let mut fixture = Fixture::new(&text.replace("IN-WAITER", typed).replace("IN-COOK", "").replace("AT-TOP", ""));
        let errors: Vec<_> = fixture.cursor().0.diagnostics.iter().filter(|own| own.is_error()).collect();
        assert!((1..=2).contains(&errors.len()), "{typed}: {errors:?}");
    }
}
