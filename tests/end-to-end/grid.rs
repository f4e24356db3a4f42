//! The errors of `std/grid`, and the REPL's `draw`. Its rules are in `tests/cases`, and its film in `tests/browser`.

use crate::harness::Scratch;

#[test]
fn bad_maps_and_squares_stop_the_run() {
    let world = |rows: &str| format!("object w: grid-world(map: terrain(rows: {rows}))\n");
    let robot = |name: &str, x: i64| format!("object {name}: inhabitant(world: w, home: cell(x: {x}, y: 0))\n");
    let printing = |value: &str| format!("action go {{ on started; effect {{ print {value} }} }}");
    let (corner, far) = ("cell(x: 0, y: 0)", "cell(x: 9_223_372_036_854_775_807, y: 0)");
    let shut = format!("traffic(closures: [closure(low: {corner}, high: {corner}, first: 0, last: 5_000_000)])");
    for (program, message) in [
        (world(r#"["..", "."]"#), "in `w`, row 1 of the map is 1 wide, but row 0 is 2 wide"),
        (world("[]"), "the map has no squares"),
        (world(r#"[".T"]"#) + &robot("a", 1), "`a` cannot enter at cell(x: 1, y: 0), a wall `T`"),
        (world(r#"[".T"]"#) + &robot("a", 2), "cell(x: 2, y: 0) is off the map, which is 2 wide and 1 high"),
        (world(r#"[".T"]"#) + &robot("a", 0) + &robot("b", 0), "`b` cannot begin at cell(x: 0, y: 0), which is taken"),
        (printing(&format!("shortest-path(open-terrain(2, 2), {corner}, {far}, [])")), "is off the map"),
        (printing("open-terrain(1_000_000, 1_000_000)"), "a map has 1 to 16777216 squares"),
        (printing(&format!(r#"with-mark(open-terrain(2, 2), {corner}, "ab")"#)), "a mark is one character"),
        (printing(&format!("timed-path(open-terrain(2, 1), cell(x: 1, y: 0), {corner}, 0, {shut})")), "the limit is"),
    ] {
        Scratch::new(format!("use std/grid\n{program}")).run("run main.dsl").refuses(message);
    }
}

#[test]
fn draw_follows_the_run_back_and_forth() {
    let scratch = Scratch::new(include_str!("../../examples/grid-world/main.dsl"));
    insta::assert_snapshot!(
        scratch.transcript("main.dsl", &["run for 16s", "draw", "goto 20", "draw bob", "draw main"])
    );
}

#[test]
fn draw_shows_a_part_of_a_large_world_and_no_control_character() {
    let scratch = Scratch::new(
        "use std/grid
         agent plain is grid-world { object sign: thing(at: cell(x: 999, y: 0), label: \"a\u{1b}[2Jb\") }
         object w: plain(map: open-terrain(1000, 1))
         object far: inhabitant(world: w, home: cell(x: 990, y: 0))",
    );
    let drawn = scratch.transcript("main.dsl", &["run", "draw far"]);
    assert!(drawn.contains("··A········□\n") && drawn.contains("x 820 to 999"), "{drawn}");
    assert!(drawn.contains("thing a?[2Jb at 999, 0"), "{drawn}");
}

#[test]
fn the_report_of_a_resumed_run_has_the_world_as_it_was_left() {
    let scratch = Scratch::new(include_str!("../../examples/grid-world/main.dsl"));
    scratch.run("run main.dsl --journal kept --max-cycles 100");
    scratch.run("run main.dsl --journal kept --report run.html").says("resuming");
    let page = scratch.read("run.html");
    let data = page.split("application/json\">").nth(1).and_then(|rest| rest.split("</script>").next()).unwrap();
    let data: serde_json::Value = serde_json::from_str(data).unwrap();
    let first = &data["films"][0]["frames"][0];
    assert_eq!(data["lanes"]["agents"], 4);
    assert_eq!(first["changes"].as_object().unwrap().len(), 6);
    assert!(first["at"]["cycle"].as_u64().unwrap() >= 100);
}
