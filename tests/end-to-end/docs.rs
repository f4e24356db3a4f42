//! The examples in the docs. A `dsl` block is a program whose tests pass. A block that names a file is added to that
//! file. In a `console` block, each `$` line gives the lines below it, where `...` stands for any lines.
//! A `repl` block is a session, in which each `>` line is typed.

use crate::harness::{Scratch, entries, root};

fn matches(expected: &[&str], found: &[&str]) -> bool {
    match expected.split_first() {
        None => found.is_empty(),
        Some((&"...", rest)) => (0..=found.len()).any(|skipped| matches(rest, &found[skipped..])),
        Some((line, rest)) => found.first() == Some(line) && matches(rest, &found[1..]),
    }
}

fn lines(text: &str) -> Vec<&str> {
    text.trim_end().lines().map(str::trim_end).collect()
}

#[test]
fn every_example_runs() {
    let mut examples = 0;
    for page in entries("docs", ".md").into_iter().chain([root().join("README.md")]) {
        let mut scratch = Scratch::new("");
        std::os::unix::fs::symlink(root().join("examples"), scratch.path().join("examples")).unwrap();
        for block in std::fs::read_to_string(&page).unwrap().split("\n```").skip(1).step_by(2) {
            let (heading, body) = block.split_once('\n').unwrap();
            match heading.split_whitespace().collect::<Vec<_>>()[..] {
                ["dsl"] => {
                    scratch = scratch.with("example.dsl", body);
                    let ran = scratch.run("test example.dsl");
                    assert_eq!(ran.status, 0, "{}\n{}{}", page.display(), ran.stdout, ran.stderr);
                }
                ["repl", ref arguments @ ..] => {
                    let commands: Vec<&str> = body.lines().filter_map(|line| line.strip_prefix("> ")).collect();
                    let found = scratch.transcript(&arguments.join(" "), &commands);
                    assert!(matches(&lines(body), &lines(&found)), "{}: the session was\n{found}", page.display());
                }
                [_, file] => {
                    let earlier = std::fs::read_to_string(scratch.path().join(file)).unwrap_or_default();
                    scratch = scratch.with(file, format!("{earlier}{body}\n"));
                }
                ["console"] => {
                    for session in format!("\n{body}").split("\n$ ").skip(1) {
                        let (line, expected) = session.split_once('\n').unwrap_or((session, ""));
                        let found = scratch
                            .shell(&format!("exec 2>&1; {}", line.replace("cargo run --release --", "opportune")))
                            .stdout;
                        assert!(
                            matches(&lines(expected), &lines(&found)),
                            "{}: `{line}` gave\n{found}",
                            page.display()
                        );
                    }
                }
                _ => continue,
            }
            examples += 1;
        }
    }
    assert!(examples > 20);
}
