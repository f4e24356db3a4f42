//! `new` and `completions`.

use crate::harness::Scratch;

#[test]
fn a_new_project_runs_passes_its_test_and_is_tidy() {
    let scratch = Scratch::new("");
    assert!(scratch.run("new 'my/green house'").prints("").stderr.contains("opportune run 'my/green house/main.dsl'"));
    let on_it = |command| scratch.run(&format!("{command} 'my/green house/main.dsl'"));
    let ran = on_it("run");
    ran.prints("0s: watering the fern\n5s: watering the basil\n5s: nothing is thirsty\n");
    assert_eq!(ran.stderr, "");
    assert!(on_it("test").stdout.ends_with("1 passed, 0 failed\n"));
    assert_eq!(on_it("check").stderr, "checked 1 file: no errors\n");
    on_it("fmt --check").prints("");
}

#[test]
fn new_overwrites_nothing() {
    let scratch = Scratch::new("mine");
    for (name, cause) in [(".", "it exists"), ("main.dsl", "there is a file of that name")] {
        let ran = scratch.run(&format!("new {name}"));
        assert!(ran.status == 1 && ran.stderr.contains(cause), "{ran:?}");
    }
    assert_eq!(scratch.read("main.dsl"), "mine");
}

#[test]
fn completions_know_the_commands_and_options() {
    let scratch = Scratch::new("");
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        assert!(scratch.run(&format!("completions {shell}")).stdout.contains("max-cycles"), "{shell}");
    }
    let typed = "COMP_WORDS=(opportune run --realt); COMP_CWORD=2; _opportune opportune --realt run; echo $COMPREPLY";
    scratch.shell(&format!("source <(opportune completions bash); {typed}")).prints("--realtime\n");
}
