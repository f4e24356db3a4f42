//! The formatter: its style, what it must keep, and how it treats files.

use crate::harness::{Scratch, entries, name};
use opportune_lang::syntax::lexer::{Kind, lex};
use opportune_lang::{Sources, format};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

const MESSY: &str = "concept  a{x:int}";
const TIDY: &str = "concept a { x: int }\n";

fn comments(text: &str) -> Vec<&str> {
    lex(Sources::MAIN, text, &mut Vec::new()).comments.iter().map(|span| text[span.range()].trim_end()).collect()
}

/// Formats the text, and checks what holds for every text.
#[track_caller]
fn formatted(text: &str) -> String {
    let once = format(text).unwrap_or_else(|errors| panic!("{errors:?} in:\n{text}"));
    let twice = format(&once).unwrap();
    assert!(once == twice, "a second pass changes {:#?}", once.lines().zip(twice.lines()).find(|(a, b)| a != b));
    assert_eq!(comments(&once), comments(text));
    assert_eq!(once.lines().find(|line| line.ends_with([' ', '\t'])), None);
    once
}

#[test]
fn spaces_blocks_and_blank_lines() {
    insta::assert_snapshot!(formatted(
        r#"

use std / math;;concept a is b,c{key id:int;x:[int?]?=none,}
concept wide { key:int, y:int
	z:text="a  {1+ 2}" }



action log in
{

}
action go to @p:place->int is move{on request;effect{

set @p.x+=- 1- -@y [0]*( 2 );print not(f (1))

if a{halt}
else
{halt}

}}
plan p{steps{do go near(1) (2) -3->@r within 1s;{wait 1s}}}
fn f(@a:int,
@b:int)->bool=(@a
and @b)"#
    ));
}

#[test]
fn long_lines_wrap_at_their_loosest_gaps() {
    let [sum, list, all] = [" + ", ", ", " > 1 and "].map(|joint| ["@a-rather-long-name"; 7].join(joint));
    insta::assert_snapshot!(formatted(&format!(
        "fn f() -> int = {sum}\nobject o: thing({list})\nfn g() {{ let @l = [{list}]; if {all} {{ halt }} else {{ halt }}
         let @b = best(@x for {all} by @x.size); print if {sum} then 1 else 2; f(a: {sum}, b: 1) }}"
    )));
}

#[test]
fn comments_stay_in_odd_places() {
    insta::assert_snapshot!(formatted(
        "  # first \n\n\n## doc\nconcept a # head\n{ # brace\n\n x: int, # field\n# last\n\n}\naction b {\n# only\n}
         fn f( # open\n) { if a { } # arm\n# own\nelse { print [1 # one\n, 2 + # plus\n3\n# end\n] }; # after\n} #\n\n# eof"
    ));
    assert_eq!([formatted(""), formatted(" ;\n\n"), formatted("# alone")], ["", "", "# alone\n"]);
}

#[test]
fn formatted_cases_pass_their_tests() {
    for file in entries("tests/cases", ".dsl") {
        let ran = Scratch::new(formatted(&fs::read_to_string(&file).unwrap())).run("test main.dsl");
        assert!(ran.status == 0 && ran.stdout.ends_with(" 0 failed\n"), "{}: {ran:#?}", name(&file));
    }
}

/// The text with white space and comments between its tokens wherever they mean nothing, and some names made long.
fn scrambled(text: &str, seed: u64, breaks: bool) -> String {
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(seed);
    let (mut result, mut end, mut texts, mut brackets, mut before) = (String::new(), 0, 0, 0, "");
    for token in lex(Sources::MAIN, text, &mut Vec::new()).tokens {
        let (between, word) = (&text[end..token.span.start as usize], &text[token.span.range()]);
        let may_break = brackets > 0 || token.starts_line || matches!(before, "{" | ";" | "=" | "==") || word == "}";
        result += between;
        if texts == 0 && breaks && may_break && random.random_ratio(1, 4) {
            result += ["\n ", "\r\n\n\n\t", " # a { \"\n ", "\n\n#b\n\n ## c \r "].choose(&mut random).unwrap();
        } else if texts == 0 && (word != "(" || !between.is_empty()) {
            result += ["", " ", "\t", "  \u{A0}"].choose(&mut random).unwrap();
        }
        result += word;
        match (token.kind, word) {
            (Kind::Variable, _) if breaks => result += &"x".repeat(random.random_range(0..50)),
            (Kind::TextStart, _) => texts += 1,
            (Kind::TextEnd, _) => texts -= 1,
            (Kind::Symbol, "(" | "[") => brackets += 1,
            (Kind::Symbol, ")" | "]") => brackets -= 1,
            _ => {}
        }
        (end, before) = (token.span.end as usize, word);
    }
    result
}

#[test]
fn random_white_space_and_comments_do_no_harm() {
    for file in entries("tests/cases", ".dsl") {
        let text = fs::read_to_string(&file).unwrap();
        assert_eq!(formatted(&scrambled(&text, 0, false)), formatted(&text), "{}", name(&file));
        (0..10).for_each(|seed| drop(formatted(&scrambled(&text, seed, true))));
    }
}

#[test]
fn deep_and_long_programs_are_formatted() {
    let nested =
        |open: &str, close: &str, depth| format!("fn f() {{ {}g(){} }}", open.repeat(depth), close.repeat(depth));
    formatted(&nested("g(", ")", 990));
    formatted(&nested("if a { ", " }", 990));
    assert!(format(&nested("g(", ")", 50_000)).unwrap_err()[0].message.contains("levels deep"));
    assert_eq!(formatted(&format!("{MESSY} # why\n").repeat(30_000)).lines().count(), 30_000);
    let one_line = formatted(&format!("fn f() = [{}]", "1 + 1,".repeat(30_000)));
    assert!(one_line.lines().all(|line| line.len() <= 120));
}

#[test]
fn check_writes_nothing_and_names_the_line() {
    let text = format!("{TIDY}{MESSY}");
    let scratch = Scratch::new(&text).with("tidy.dsl", TIDY);
    scratch.run("fmt --check tidy.dsl main.dsl").refuses("main.dsl:2: this is not formatted");
    assert_eq!(scratch.read("main.dsl"), text);
    scratch.shell("opportune fmt --check - < tidy.dsl").prints("");
    scratch.shell("opportune fmt --check - < main.dsl").refuses("standard input:2");
}

#[test]
fn standard_input_goes_to_standard_output() {
    let scratch = Scratch::new(MESSY).with("long.dsl", TIDY.repeat(10_000));
    scratch.shell("opportune fmt - < main.dsl").prints(TIDY);
    scratch.shell("set -o pipefail; opportune fmt - < long.dsl | head -1").prints(TIDY);
    scratch.shell("opportune fmt - < main.dsl > /dev/full").refuses("cannot write to standard output");
    assert_eq!(scratch.shell("echo 'concept {' | opportune fmt -").refuses("expected a name").stdout, "");
}

#[test]
fn a_file_that_cannot_be_formatted_is_untouched_and_stops_no_other() {
    let scratch = Scratch::new(MESSY).with("broken.dsl", "concept  a {").with("locked.dsl", MESSY);
    let scratch = scratch.with("half.dsl", b"\xFF\xFE#\0\0\xD8");
    fs::set_permissions(scratch.path().join("locked.dsl"), Permissions::from_mode(0o444)).unwrap();
    let ran = scratch.run("fmt broken.dsl gone.dsl locked.dsl half.dsl main.dsl");
    ran.refuses("never closed").says("no such file").says("read-only").says("not well-formed");
    assert_eq!(["broken.dsl", "locked.dsl", "main.dsl"].map(|file| scratch.read(file)), ["concept  a {", MESSY, TIDY]);
}

#[test]
fn a_failed_write_leaves_the_file_whole() {
    let scratch = Scratch::new(MESSY);
    scratch.shell("trap '' XFSZ; ulimit -f 0; opportune fmt main.dsl").refuses("cannot write `main.dsl`");
    scratch.shell("ls -A; cat main.dsl").prints(&format!("main.dsl\n{MESSY}"));
}

#[test]
fn links_and_permissions_stay_and_a_tidy_file_is_not_rewritten() {
    let scratch = Scratch::new(MESSY);
    let (file, link) = (scratch.path().join("main.dsl"), scratch.path().join("link.dsl"));
    fs::set_permissions(&file, Permissions::from_mode(0o750)).unwrap();
    symlink("main.dsl", &link).unwrap();
    scratch.run("fmt link.dsl").prints("");
    let written = file.metadata().unwrap();
    assert_eq!((scratch.read("main.dsl").as_str(), written.mode() & 0o777, link.is_symlink()), (TIDY, 0o750, true));
    scratch.run("fmt main.dsl").prints("");
    assert_eq!(file.metadata().unwrap().ino(), written.ino());
}

#[test]
fn the_encoding_and_line_ends_stay() {
    let (messy, tidy) = ("\u{FEFF}concept  é\r\nconcept b\n", "\u{FEFF}concept é\r\nconcept b\r\n");
    assert_eq!(formatted(messy), tidy);
    let encodings: [fn(&str) -> Vec<u8>; 3] = [
        |text| text.into(),
        |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for encoded in encodings {
        let scratch = Scratch::new(encoded(messy));
        scratch.run("fmt main.dsl").prints("");
        assert_eq!(fs::read(scratch.path().join("main.dsl")).unwrap(), encoded(tidy));
    }
}
