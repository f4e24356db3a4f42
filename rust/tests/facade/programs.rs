//! Compiling, errors, and what the crate depends on.

use crate::*;
use opportune::{Compiler, ErrorKind};

#[test]
fn an_error_shows_its_line() {
    let error = Program::from_text("event ping\naction a { on pong; effect { } }").unwrap_err();
    let expected =
        "\n --> <program>:2:15\n2 | action a { on pong; effect { } }\n  |               ^^^^\n  = did you mean `ping`?";
    assert_eq!((error.kind(), error.to_string()), (ErrorKind::Compile, format!("{}{expected}", error.message())));
    assert_eq!(error.place().map(|place| (place.line, place.column)), Some((2, 15)));
}

#[test]
fn no_broken_text_makes_an_excerpt_panic_or_run_long() {
    let text = format!("concept é {{\r\n\tn: text = \"日本{}\" }}\r\nobject ü: é(n: \"\u{1b}\")\n", "ß".repeat(500));
    for (cut, _) in text.char_indices().filter(|(at, _)| *at < 50 || *at > 1_000) {
        for error in [&text[..cut], &text[cut..]].into_iter().filter_map(|part| Program::from_text(part).err()) {
            assert!(
                error
                    .to_string()
                    .lines()
                    .all(|line| !line.contains('\u{1b}') && (!line.contains(" | ") || line.len() < 700))
            );
        }
    }
}

#[test]
fn a_path_resolves_files_and_the_standard_library() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("main.dsl"), "use std/math\nuse std/grid\nuse \"part.dsl\"").unwrap();
    assert!(Program::from_path(folder.path().join("main.dsl")).unwrap_err().message().contains("no such file"));
    std::fs::write(folder.path().join("part.dsl"), "fn most() -> int = 7").unwrap();
    let program = Program::from_path(folder.path().join("main.dsl")).unwrap();
    assert_eq!(program.agent().start().unwrap().value::<i32>("clamp(9, 0, most())").unwrap(), 7);
}

#[test]
fn what_is_unbound_or_misnamed_is_refused_up_front() {
    let (native, external) = ("fn half(@n: int) -> number { native }", "action beep { external }");
    let half = |(n,): (f64,)| Ok(n / 2.0);
    for (error, expected) in [
        (Program::from_text(native).unwrap_err(), "bound nothing to the native function `half`\n --> <program>:1:4"),
        (Compiler::new().native("halv", half).text("a", native).unwrap_err(), "did you mean `half`?"),
        (builder(external).start().unwrap_err(), "bound nothing to the external action `beep`"),
        (builder(external).deferred("bep").start().unwrap_err(), "did you mean `beep`?"),
        (builder(external).deferred("beep").external("beep", |()| Ok(())).start().unwrap_err(), "bound twice"),
    ] {
        assert!(error.kind() == ErrorKind::Usage && error.to_string().contains(expected), "{error:?}");
    }
}

#[test]
fn agents_of_one_program_run_on_other_threads() {
    let program =
        Program::from_text("concept roll { n: number }\naction a { on started; effect { add roll(n: random()) } }");
    let program = program.unwrap();
    let threads = [1, 2, 1].map(|seed| {
        let mut agent = program.agent().seed(seed).start().unwrap();
        std::thread::spawn(move || agent.run().and_then(|_| agent.value::<f64>("sum(@n for roll(n: @n))")).unwrap())
    });
    let [a, b, c] = threads.map(|thread| thread.join().unwrap());
    assert!(a != b && a == c);
}

#[test]
fn embedding_pulls_in_no_terminal_editor_or_network_crate() {
    let terminal = "term tty anst color clap rustyline console indicatif signal opportune-cli";
    let (editor, network) = ("lsp editor line-index", "tokio mio socket http hyper reqwest ureq curl nats tls ssl url");
    let tree = std::process::Command::new(env!("CARGO"))
        .args(["tree", "--offline", "--package", "opportune", "--edges", "normal", "--prefix", "none"])
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .output()
        .unwrap();
    assert!(tree.status.success(), "{}", String::from_utf8_lossy(&tree.stderr));
    let tree = String::from_utf8(tree.stdout).unwrap();
    let names: Vec<_> = tree.lines().filter_map(|line| line.split(' ').next()).collect();
    assert!(names.contains(&"opportune-engine"));
    for word in [terminal, editor, network].iter().flat_map(|words| words.split(' ')) {
        assert_eq!(names.iter().find(|name| name.contains(word)), None);
    }
}
