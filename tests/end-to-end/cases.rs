//! The language's cases, and the programs that ship with the project.

use crate::harness::{entries, name, opportune, root};
use std::fs::read_to_string;
use std::path::Path;

fn passes_its_tests(file: &Path) {
    let total = read_to_string(file).unwrap().lines().filter(|line| line.starts_with("test \"")).count();
    let ran = opportune(file.parent().unwrap(), &format!("test {}", name(file)));
    let closes = ran.stdout.ends_with(&format!("\n{total} passed, 0 failed\n"));
    assert!(total > 0 && ran.status == 0 && closes, "{}\n{}{}", file.display(), ran.stdout, ran.stderr);
}

#[test]
fn each_case_passes_its_tests() {
    entries("tests/cases", ".dsl").iter().for_each(|file| passes_its_tests(file));
}

#[test]
fn each_run_gives_its_output_and_status() {
    for case in entries("tests/cases/run", "") {
        let read = |file| read_to_string(case.join(file)).unwrap();
        let ran = opportune(&case, &format!("run main.dsl {}", read("args")));
        let expected = (read("stdout"), read("status").trim().parse().unwrap());
        assert_eq!((ran.stdout, ran.status), expected, "{}\n{}", case.display(), ran.stderr);
    }
}

#[test]
fn each_rejected_program_is_refused_at_its_line() {
    for file in entries("tests/cases/rejected", ".dsl") {
        let line = 1 + read_to_string(&file).unwrap().lines().position(|line| line.contains("# error:")).unwrap();
        opportune(file.parent().unwrap(), &format!("check {}", name(&file))).refuses(&format!(" {line} │"));
    }
}

#[test]
fn examples_and_standard_modules_pass_their_tests_with_no_warning() {
    let examples =
        entries("examples", "").into_iter().filter(|path| path.is_dir()).map(|folder| folder.join("main.dsl"));
    for file in examples.chain(entries("stdlib/std", ".dsl")) {
        passes_its_tests(&file);
        assert_eq!(opportune(&root(), &format!("check '{}'", file.display())).stderr, "checked 1 file: no errors\n");
    }
}

#[test]
fn the_dock_with_declared_agents_runs_in_one_process() {
    passes_its_tests(&root().join("examples/loading-dock/networked.dsl"));
}

#[test]
fn coordinated_robots_get_over_their_mishaps() {
    passes_its_tests(&root().join("examples/doorways/mishaps.dsl"));
}

#[test]
fn the_errand_robot_explains_its_drive() {
    let ran = opportune(&root(), "run examples/errand-robot/main.dsl");
    assert_eq!((ran.status, ran.stderr.as_str()), (0, ""));
    insta::assert_snapshot!(ran.stdout);
}
