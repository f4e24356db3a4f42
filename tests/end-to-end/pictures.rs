//! `graph`, and the file that `--report` writes. How that page behaves is tested in `tests/browser`.

use crate::harness::Scratch;
use crate::repl::PLANT;

#[test]
fn the_graph_has_the_hierarchies_and_the_links() {
    insta::assert_snapshot!(Scratch::new(PLANT).run("graph main.dsl --format dot").stdout);
}

#[test]
fn the_graph_groups_by_agent_and_shows_what_passes_between() {
    let scratch = Scratch::new(crate::repl_agents::DEPOT);
    insta::assert_snapshot!(scratch.run("graph main.dsl --format dot").stdout);
    assert!(scratch.run("graph main.dsl").stdout.contains("Links in worker"));
}

#[test]
fn the_svg_is_well_formed_and_names_stay_text() {
    let program = "concept node\nconcept it's is node\nconcept größe is node
                   action edge { on added it's; effect { add größe() } }";
    let scratch = Scratch::new("").with("<b>&\".dsl", program);
    scratch.run("graph '<b>&\".dsl' -o graph.svg").prints("");
    let svg = scratch.read("graph.svg");
    let document = roxmltree::Document::parse(&svg).unwrap();
    let texts: Vec<&str> =
        document.descendants().filter(|node| node.is_text()).filter_map(|node| node.text()).collect();
    for name in ["node", "it's", "größe", "edge"] {
        assert!(texts.contains(&name), "{name} is not in {svg}");
    }
}

#[test]
fn pictures_never_overwrite_what_they_are_of() {
    let scratch = Scratch::new(PLANT);
    scratch.run("graph main.dsl -o main.dsl").refuses("would overwrite");
    scratch.run("run main.dsl --report main.dsl").refuses("would overwrite");
    assert_eq!(scratch.read("main.dsl"), PLANT);
}

#[test]
fn a_report_changes_no_run_and_is_written_after_an_error_too() {
    let scratch = Scratch::new(format!("{PLANT}action crash {{ when north.open; effect {{ print [1][2] }} }}"));
    assert_eq!(scratch.run("run main.dsl --report run.html"), scratch.run("run main.dsl"));
    assert!(scratch.read("run.html").contains("drain at north"));
}
