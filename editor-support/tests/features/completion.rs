use crate::fixture::{Fixture, SHOPS};
use opportune_editor_support::features::{Kind, complete};

pub fn labels(mut fixture: Fixture) -> Vec<String> {
    let text = fixture.text();
    let (analysis, place) = fixture.cursor();
    complete(analysis, place.file, &text, place.range().start)
        .unwrap()
        .items
        .into_iter()
        .map(|item| item.label)
        .collect()
}

#[track_caller]
fn exactly(text: &str, expected: &str) {
    let (mut found, mut expected) = (labels(Fixture::in_shops(text)), Vec::from_iter(expected.split_terminator(", ")));
    found.sort();
    expected.sort();
    assert_eq!(found, expected);
}

#[track_caller]
fn among(text: &str, present: &str, absent: &str) {
    let found = labels(Fixture::in_shops(text));
    assert!(present.split(' ').all(|label| found.iter().any(|own| own == label)), "{found:?}");
    assert!(absent.split(' ').all(|label| found.iter().all(|own| own != label)), "{found:?}");
}

#[test]
fn a_sentence_is_completed_word_by_word() {
    let guards = "until, lasting, fail when, needs, within, weight, times";
    exactly("plan p { steps { focus $0 } }", "survey, look, rest, p, quickly, only");
    exactly("plan p { steps { focus quickly $0 } }", "survey, look");
    exactly("plan p { steps { focus survey $0 } }", &format!("at, {guards}"));
    exactly(
        "plan p { steps { focus survey at $0 } }",
        "place, store, shoe-store, truc, manny's, good, roomy, anything",
    );
    exactly("plan p { steps { focus survey at roomy $0 } }", "place, store, shoe-store, truc, manny's, good, anything");
    exactly("plan p { steps { focus survey at good store $0 } }", &format!("with, {guards}"));
    exactly(
        "plan p @x: person @y: store { steps { focus survey at truc with $0 } }",
        "@x, person, ann, older, anything",
    );
    exactly("plan p { steps { focus survey at truc with older(3) $0", "person, ann, anything");
    exactly("plan p { steps { focus survey at ann $0 } }", "");
}

#[test]
fn a_request_offers_only_what_would_answer() {
    among("plan p { steps { do $0 } }", "rest p", "look survey");
    among("plan p { steps { } }\nstart $0", "p", "rest look");
    among("test \"t\" { expect next look $0 }", "at rated", "until");
}

#[test]
fn keywords_follow_the_place() {
    among("$0", "concept action plan test", "when emit");
    among("action a {\n  $0\n}", "on when effect priority", "concept emit");
    among("action a { effect { $0 } }", "emit set twice", "focus when expect");
    among("plan p { steps { $0 } }", "emit focus do", "when expect");
    among("test \"t\" {\n  $0", "emit expect run", "focus");
    among("plan p { steps { wait 1s $0 } }", "within until", "times emit");
    exactly("action a { on $0 }", "added, changed, removed, every, request, seen, started, input-ended, plan-failed");
    among("use std/ma$0", "math", "control");
    exactly("ties $0", "oldest, newest");
}

#[test]
fn fields_are_those_of_the_class_and_not_yet_given() {
    exactly("action a { when shoe-store($0) }", "price, liked, sizes");
    exactly("action a { when shoe-store(price: 1, $0\n  effect { } }", "liked, sizes");
    exactly("action a { on seen(b$0: @x) }", "by");
    exactly("object x: person($0", "age");
    exactly("fn f(@s: store) -> bool = @s is shoe-store and @s.$0", "price, liked, sizes");
    exactly("fn f() -> int = sum(@s.$0 for @s: store)", "price, liked");
    exactly("fn f(@s: store) { print \"é🙂 {@s.$0", "price, liked");
    exactly("fn f(@s: store) { set @s.$0 }", "price, liked");
    exactly("fn f(@s: store) { if @s.$0\n  print 1 }", "price, liked");
}

#[test]
fn variables_are_those_in_scope() {
    exactly("fn f(@a: int) { if let @b = 1 { let @c = 2 }; let @d = 3; print @$0; let @e = 4 }", "@a, @d");
    exactly("action a { when @s: store(price: @p) and @$0", "@s, @p");
    exactly("action a at @store with @friend is survey { on seen(store: @$0) }", "@store, @friend");
    exactly("action c { on @e: seen }\naction a is c { effect { print @$0 } }", "@e");
}

#[test]
fn types_and_parents_are_of_the_right_kind() {
    among("concept c { x: $0 }", "int text store", "truc twice");
    among("fn f(@x: [$0", "int store", "truc");
    among("concept c is $0", "store person", "seen look int");
    exactly("action a is $0 { }", "survey");
}

#[test]
fn only_the_word_at_the_cursor_is_completed() {
    exactly("object x: shoe-$0", "shoe-store");
    exactly("# sto$0", "");
    exactly("fn f() { print \"sto$0\" }", "");
    exactly("fn f() -> time = 5$0", "");
}

#[test]
fn a_private_name_is_offered_in_its_own_file() {
    let program =
        |main, other| format!("use \"b.dsl\"\nobject a: h{main}\n#- b.dsl\nprivate concept hidden\nobject b: h{other}");
    assert_eq!(labels(Fixture::new(&program("", "$0"))), ["hidden"]);
    assert_eq!(labels(Fixture::new(&program("$0", ""))), [""; 0]);
}

#[test]
fn the_last_analysis_serves_while_one_line_is_typed() {
    let mut fixture = Fixture::in_shops("action a {\n  $0\n}\n");
    let typed = format!("{SHOPS}action a {{\n  when @p: person and @p.\n}}\n");
    fixture.workspace.edit(&fixture.name, typed.as_str().into());
    fixture.offset = typed.len() - 3;
    assert!(fixture.workspace.is_known_but_for_line(&fixture.name, fixture.offset));
    assert!(!fixture.workspace.is_known_but_for_line(&fixture.name, 0));
    assert_eq!(labels(fixture), ["age"]);
}

#[test]
fn every_built_in_word_is_explained() {
    for text in ["$0", "action a { $0 }", "plan p { steps { $0 } }", "fn f() -> int = $0", "concept c { x: $0 }"] {
        let mut fixture = Fixture::new(text);
        let text = fixture.text();
        let (analysis, place) = fixture.cursor();
        let items = complete(analysis, place.file, &text, place.range().start).unwrap().items;
        let unexplained = items.iter().filter(|item| item.kind == Kind::Keyword && item.documentation.is_empty());
        for item in unexplained {
            assert!(["output", "not", "true", "false", "none"].contains(&item.label.as_str()), "{item:?}");
        }
    }
}
