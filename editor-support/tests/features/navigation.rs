use crate::fixture::Fixture;
use opportune_editor_support::features::{self, Entry};
use opportune_lang::Span;

/// Renames from each `old` in turn, and expects those and nothing else to change.
#[track_caller]
pub fn renames(text: &str) {
    let plain = text.replace("OLD", "old");
    for (at, _) in text.match_indices("OLD") {
        let mut fixture = Fixture::new(&format!("{}$0{}", &plain[..=at], &plain[at + 1..]));
        let (new, places) = features::rename(&mut fixture.workspace, &fixture.name, fixture.offset, "né-w").unwrap();
        assert_eq!(fixture.rewritten(&places, new), text.replace("OLD", "né-w"), "from byte {at}");
    }
}

#[track_caller]
pub fn refuses(text: &str, new: &str, reason: &str) {
    let mut fixture = Fixture::new(text);
    let refusal = features::rename(&mut fixture.workspace, &fixture.name, fixture.offset, new).unwrap_err();
    assert!(refusal.contains(reason), "{refusal}");
}

#[test]
fn rename_reaches_sentences_and_texts() {
    renames(
        "concept c\nobject OLD: c\naction a @x: c { effect { print \"old {OLD}\" } }\nplan p { steps { do a OLD } } # old",
    );
    renames(
        "concept OLD\nmodifier old for @x: OLD = 1\naction a old @x: OLD { effect { } }\nplan p { steps { do a old old OLD } }",
    );
    renames(
        "concept old\nmodifier OLD for @x: old = 1\naction a old @x: old { effect { } }\nplan p { steps { do a old OLD old } }",
    );
    renames("concept c\nobject old: c\naction a OLD @x: c { effect { } }\nplan p { steps { do a OLD old } }");
    renames("plan OLD { steps { } }\nstart OLD\nfn f() -> bool = decision(name: \"OLD\") and \"old\" != \"\"");
}

#[test]
fn rename_follows_scopes() {
    renames("fn f(@OLD: int) { print \"{@OLD}\"; let @old = @OLD; print @old }\nfn g(@old: int) { }");
    renames("fn f() { let @OLD = []; set @OLD = [1]; print @OLD }");
}

#[test]
fn rename_follows_inheritance() {
    renames(
        "concept a { OLD: int }\nconcept b is a { OLD: int = 1 }\nconcept c { old: int }\nobject x: b(OLD: 2)\nfn f() -> int = x.OLD",
    );
    renames(
        "event e { n: int }
action a @OLD: int { priority @OLD; takes @OLD * 1s }
action b @OLD is a { on e(n: @OLD); takes 1s; effect { print @OLD } }
action c @other is a { on e(n: @other); takes 1s; effect { } }
correspond @OLD, @other
modifier m for @x: a = @x.OLD",
    );
    renames(
        "event e { n: int }\naction a { priority @OLD }\naction b is a { on e(n: @OLD); effect { } }\naction c is a { on e(n: @OLD); effect { } }",
    );
}

#[test]
fn rename_reaches_every_program_that_shares_the_name() {
    renames(
        "use \"lib.dsl\"\nobject a: OLD\n#- lib.dsl\nconcept OLD\ntest \"t\" { add OLD }\n#- second.dsl\nuse \"lib.dsl\"\nobject b: OLD\n#- apart.dsl\nconcept old\n",
    );
    renames("use \"lib.dsl\"\nconcept OLD\n#- lib.dsl\nobject a: OLD\n");
}

#[test]
fn rename_refuses_to_change_the_meaning() {
    refuses("concept a$0\nconcept b", "b", "already the name");
    refuses("fn f(@a: int) { let @b$0 = 1; print @a }", "a", "already means");
    refuses("fn f$0(@a: int) -> int = 1\nfn g() -> int = abs(1)", "abs", "already means");
    refuses("concept a$0", "two words", "not a name");
    refuses("action a { on started$0; effect { } }", "b", "built in");
    refuses("use std/math\nfn f() -> int = sign$0(1)", "b", "standard library");
    refuses("concept a$0\nfn f() { add a(( }", "b", "mend the error");
}

#[track_caller]
fn defined_at(text: &str, expected: &[&str]) {
    let mut fixture = Fixture::in_shops(text);
    let (analysis, place) = fixture.cursor();
    let found: Vec<String> =
        features::definitions(analysis, place).iter().map(|&span| analysis.sources().place(span)).collect();
    assert_eq!(found.iter().map(|place| place.trim_start_matches("/fixture/")).collect::<Vec<_>>(), expected);
}

#[test]
fn definitions_are_found() {
    defined_at("fn f() -> int = manny's.pr$0ice", &["main.dsl:3"]);
    defined_at(
        "modifier good for @p: person = 1\nplan p { steps { focus look at go$0od store } }",
        &["main.dsl:13", "main.dsl:18"],
    );
    defined_at("action c @n: int { priority @n$0 }\naction d @n is c { effect { } }", &["main.dsl:18"]);
    defined_at("use std/math\nfn f() -> number = clamp$0(1, 2, 3)", &["std/math:4"]);
    defined_at("fn broken( {\nfn f() -> int = twice$0(1, 2)", &["main.dsl:17"]);
}

#[test]
fn the_call_hierarchy_follows_triggers_and_causes() {
    let program = "event e\nevent sub is e\nconcept c
fn helper() { emit sub }
action a { on started; effect { helper(); add c } }
action b { on e; effect { } }
action w { when c(); effect { } }
action asked { effect { } }
plan p { on sub; steps { do asked } }";
    let linked = |name: &str| {
        let mut fixture = Fixture::new(&format!("$0{program}"));
        let (analysis, _) = fixture.cursor();
        let class = analysis.program().class_named(name).unwrap();
        let names = |entries: Vec<(Entry, Vec<Span>)>| {
            entries.into_iter().map(|(entry, _)| entry.name).collect::<Vec<_>>().join(" ")
        };
        format!("{} > {}", names(features::callers(analysis, class)), names(features::callees(analysis, class)))
    };
    assert_eq!(
        ["a", "sub", "e", "c", "p", "asked"].map(linked),
        [" > sub c", "a > b p", " > b", "a > w", "sub > asked", "p > "]
    );
}
