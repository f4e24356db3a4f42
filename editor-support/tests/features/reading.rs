use crate::fixture::Fixture;
use opportune_editor_support::features::{self, Kind};

fn hover(mut fixture: Fixture) -> String {
    let (analysis, place) = fixture.cursor();
    features::hover(analysis, place).unwrap().1
}

#[track_caller]
fn says(text: &str, part: &str) {
    let found = hover(Fixture::in_shops(text));
    assert!(found.contains(part), "{found}");
}

#[test]
fn hover_shows_types_documentation_and_what_is_inherited() {
    says(
        "object x: store$0",
        "concept store is place {\n  price: int = 50\n  liked: bool = false\n}\n```\n\nSells things.",
    );
    says("object x: shoe-store$0", "  liked: bool = false  # from store\n  sizes: [int] = []\n");
    says("fn f() -> bool = look$0()", "  average-time = 5  # from survey\n  takes 1s  # from survey\n  on seen(");
    says("fn f(@s: store) -> bool = @s is shoe-store and @s$0.liked", "@s: shoe-store");
    says("action a @n$0: int", "@n: int");
    says("action a { expi$0res 1s }", "expires TIME");
}

#[test]
fn the_papers_plans_fit_six_four_and_one() {
    let robot = include_str!("../../../examples/errand-robot/main.dsl");
    let of = |sentence| hover(Fixture::new(&format!("{robot}\nplan asked {{ steps {{ focus $0{sentence} }} }}")));
    assert!(of("survey-sale at good clothing-store").starts_with("**6 terminal actions**"));
    let four = "**4 terminal actions** on declared objects fit this sentence:\n
- `evaluate-sale at manny's`\n- `evaluate-sale at vera's`\n- `go-to-sale at manny's`\n- `go-to-sale at vera's`\n\n";
    assert!(of("reactively survey-sale at good clothing-store").starts_with(four));
    assert!(of("evaluate-sale at manny's").starts_with("**1 terminal action**"));
}

#[test]
fn what_only_a_run_can_tell_is_left_open() {
    says("plan p @s: shoe-store { steps { focus $0look at @s } }", "**At most 1 terminal action**");
    says("plan p @n: int { steps { focus $0look at store with older(@n) ann } }", "**At most 2 terminal actions**");
    says("plan p { steps { focus $0look at store with older(5) ann } }", "**0 terminal actions**");
    says("plan p { steps { focus $0rest for 2s } }", "- `rest for 2s`");
    says(
        "modifier long for @a: rest = @a.span > 1s\nplan p { steps { focus $0long rest } }",
        "**At most 1 terminal action**",
    );
    says("plan p { steps { focus $0look } }\nobject x: nothing", "once the program has no errors");
}

#[test]
fn counting_neither_hangs_nor_acts() {
    let with = |function: &str| {
        format!("{function}\nmodifier m for @s: store = f(90)\nplan p {{ steps {{ focus $0look at m store }} }}")
    };
    says(&with("fn f(@n: int) -> int = if @n == 0 then 1 else f(@n - 1) + f(@n - 1)"), "could take too long");
    says(
        &with("fn f(@n: int) -> int = count(@a in range(0, 999) and @b in range(0, 999) and @c in range(0, 999))"),
        "could take too long",
    );
    says(&with("fn f(@n: int) -> int { while true { } }"), "not counted");
    says(&with("fn f(@n: int) -> int = div(@n, 0)"), "by zero");
    says(
        &with(
            "fn f(@n: int) -> int = @n\nfn g() -> bool = g()\naction a { on added store; when g(); effect { halt } }",
        ),
        "**2 terminal",
    );
}

#[track_caller]
fn signature(text: &str, expected: &str) {
    let mut fixture = Fixture::in_shops(text);
    let text = fixture.text();
    let (analysis, place) = fixture.cursor();
    let mut found = features::signature(analysis, place.file, &text, place.range().start).unwrap();
    if let Some(active) = found.active.and_then(|active| found.parameters.get(active)) {
        found.label.insert(active.end, '»');
        found.label.insert(active.start, '«');
    }
    assert_eq!(found.label, expected);
}

#[test]
fn signatures_mark_the_parameter_at_the_cursor() {
    signature("fn f() -> int = twice(len([1, 2]), $0", "twice(@n: int, «@m: int») -> int");
    signature("fn f() -> int = twice(div($0), 1)", "div(«a», b) -> int");
    signature("object x: store(liked: $0)", "store(price: int = 50, «liked: bool = false»)");
    signature("plan p { steps { focus look at good $0 } }", "look at «@store: store» with @friend: person");
    signature("plan p { steps { focus look at truc with older($0", "older(«@age: int»)");
}

#[test]
fn a_broken_declaration_leaves_the_others_in_the_outline() {
    let mut fixture = Fixture::new("$0concept c { x: int }\naction a { when ((\nobject m, n: c(x: 1)\ntest \"t\" { }");
    let (analysis, place) = fixture.cursor();
    let outline = features::outline(analysis, place.file);
    assert_eq!(outline.iter().map(|entry| entry.name.as_str()).collect::<Vec<_>>(), ["c", "a", "m", "n", "t"]);
    assert_eq!(outline[0].children[0].detail, "x: int");
}

#[test]
fn a_word_is_highlighted_by_its_meaning() {
    use Kind::*;
    let mut fixture = Fixture::in_shops("$0plan p { steps { focus look at good truc weight 2 } } # why");
    let (analysis, place) = fixture.cursor();
    let own = features::highlights(analysis, place.file).into_iter().filter(|own| own.span.start >= place.start);
    let expected =
        [Keyword, Action, Keyword, Keyword, Action, TemplateWord, Modifier, Object, Keyword, Number, Comment];
    assert_eq!(own.map(|own| own.kind).collect::<Vec<_>>(), expected);
}

#[test]
fn blocks_and_comments_fold() {
    let text = "# a\n# b\n\n# c\nfn f() {\n  if a { }\n  print g(\"{\"\n}";
    let found: Vec<_> = features::folds(text).into_iter().map(|fold| &text[fold.range]).collect();
    assert_eq!(found, ["# a\n# b", "{\n  if a { }\n  print g(\"{\""]);
}
