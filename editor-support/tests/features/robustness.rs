//! Half-typed programs are the normal input: no feature may panic or hang on any.

use crate::fixture::Fixture;
use opportune_editor_support::features;
use opportune_lang::{Analysis, File, Span};
use rand::prelude::*;
use rand_chacha::ChaCha8Rng;
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

fn programs(folder: &str) -> Vec<String> {
    let files =
        walkdir::WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(folder)).sort_by_file_name();
    let paths = files.into_iter().map(|entry| entry.unwrap().into_path());
    let texts: Vec<_> = paths
        .filter(|path| path.extension().is_some_and(|own| own == "dsl"))
        .flat_map(std::fs::read_to_string)
        .collect();
    assert!(!texts.is_empty());
    texts
}

/// Runs `ask` on each text with its cursor, and names the one on which it panics or hangs.
fn survives(cases: impl Iterator<Item = (String, usize)> + Send + 'static, ask: fn(&mut Fixture)) {
    let (sender, started) = mpsc::channel();
    let worker = std::thread::spawn(move || {
        for (text, offset) in cases {
            let marked = format!("{}$0{}", &text[..offset], &text[offset..]);
            sender.send(marked.clone()).unwrap();
            ask(&mut Fixture::new(&marked));
        }
    });
    let mut last = String::new();
    loop {
        match started.recv_timeout(Duration::from_secs(120)) {
            Ok(next) => last = next,
            Err(RecvTimeoutError::Timeout) => panic!("hangs on:\n{last}"),
            Err(RecvTimeoutError::Disconnected) => return assert!(worker.join().is_ok(), "panics on:\n{last}"),
        }
    }
}

fn ask_everything(fixture: &mut Fixture) {
    let (text, offset) = (fixture.text(), fixture.offset);
    let (analysis, place) = fixture.cursor();
    assert!(
        features::complete(analysis, place.file, &text, offset).is_none_or(|found| text.get(found.replaced).is_some())
    );
    features::signature(analysis, place.file, &text, offset);
    features::hover(analysis, place);
    let mut spans = features::definitions(analysis, place);
    if let Some(class) = features::class_at(analysis, place) {
        let calls = features::callers(analysis, class).into_iter().chain(features::callees(analysis, class));
        spans.extend(calls.flat_map(|(_, spans)| spans));
    }
    spans.extend(features::outline(analysis, place.file).iter().map(|entry| entry.whole));
    spans.extend(features::highlights(analysis, place.file).iter().map(|highlight| highlight.span));
    spans.extend(analysis.diagnostics.iter().flat_map(|own| own.fix.iter().map(|fix| fix.span).chain([own.span])));
    assert!(spans.iter().all(|&span| is_in_text(analysis, span)));
    features::folds(&text);
    features::references(&mut fixture.workspace, &fixture.name, offset, true);
    features::rename(&mut fixture.workspace, &fixture.name, offset, "other").ok();
}

fn is_in_text(analysis: &Analysis, span: Span) -> bool {
    analysis.sources().file(span.file).text.get(span.range()).is_some()
}

fn prefixes(stride: usize) -> impl Iterator<Item = (String, usize)> {
    let of = |text: String| (0..=text.len()).filter_map(move |end| Some((text.get(..end)?.to_string(), end)));
    programs("examples").into_iter().flat_map(of).step_by(stride)
}

#[test]
fn on_some_prefixes_of_the_examples() {
    survives(prefixes(23), ask_everything);
}

#[test]
#[ignore = "slow; `.ci/run` runs it"]
fn on_many_prefixes_of_the_examples() {
    survives(prefixes(4), ask_everything);
}

#[test]
fn on_some_prefixes_of_programs_with_agents() {
    let texts = programs("tests/cases").into_iter().filter(|text| text.contains("\nagent "));
    let of = |text: String| (0..=text.len()).filter_map(move |end| Some((text.get(..end)?.to_string(), end)));
    survives(texts.flat_map(of).step_by(29), ask_everything);
}

#[test]
fn on_a_sentence_that_stops_in_brackets() {
    let text = "plan p { steps { do go (1 + ) to ([1, ) by (not ) } }";
    survives(
        (0..text.len()).flat_map(move |end| (0..=end).map(move |at| (text[..end].to_string(), at))),
        ask_everything,
    );
}

#[test]
fn on_random_edits() {
    const PIECES: [&str; 16] = ["{", "}", "(", ")", "\"", "@", ".", ":", ",", "\n", "\r", " is ", "é", "🙂", "-", "#"];
    let (examples, cases) = (programs("examples"), programs("tests/cases"));
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let edited = (0..2_000).map(move |round| {
        let mut text = if round % 4 == 0 { &examples } else { &cases }.choose(&mut random).unwrap().clone();
        let mut cursor = 0;
        for _ in 0..random.random_range(1..4) {
            let mut stretch = || {
                let start = text.floor_char_boundary(random.random_range(0..=text.len()));
                start..text.floor_char_boundary(start + random.random_range(0..20))
            };
            let (replaced, copied) = (stretch(), stretch());
            let piece = if random.random() {
                text[copied].to_string()
            } else {
                PIECES.choose(&mut random).unwrap().to_string()
            };
            cursor = replaced.start + if random.random() { piece.len() } else { 0 };
            text.replace_range(replaced, &piece);
        }
        (text, cursor)
    });
    survives(edited, ask_everything);
}

/// The index must not change what the checker finds, and must know every name of a sound program.
#[test]
fn the_editor_agrees_with_the_checker() {
    struct Alone;
    impl opportune_lang::Loader for Alone {
        fn file(&mut self, _: &str, path: &str) -> Result<File, String> {
            Err(path.into())
        }
        fn standard(&self) -> &[(&str, &str)] {
            &[]
        }
    }
    for text in [programs("examples"), programs("tests/cases")].concat() {
        let file = File { name: "main.dsl".into(), text: text.as_str().into() };
        let (checked, analysis) =
            (opportune_lang::check(file.clone(), &mut Alone), opportune_lang::analyse(file, &mut Alone));
        assert_eq!((checked.program.is_some(), &checked.diagnostics), (analysis.is_sound, &analysis.diagnostics));
        let main = opportune_lang::Sources::MAIN;
        let known: Vec<Span> = features::highlights(&analysis, main).iter().map(|highlight| highlight.span).collect();
        for token in opportune_lang::syntax::lexer::lex(main, &text, &mut Vec::new()).tokens {
            let is_name = token.kind == opportune_lang::syntax::lexer::Kind::Name;
            let is_known = known.binary_search(&token.span).is_ok();
            assert!(!analysis.is_sound || !is_name || is_known, "`{}` in:\n{text}", &text[token.span.range()]);
        }
    }
}

/// A rename checks its own result, so it succeeds only if it found every use.
#[test]
fn in_a_sound_program_every_name_has_a_hover_and_can_be_renamed() {
    for text in [programs("examples"), programs("tests/cases")].concat() {
        let mut fixture = Fixture::new(&format!("$0{text}"));
        let (analysis, place) = fixture.cursor();
        let own = analysis.mentions().iter().filter(|mention| analysis.is_sound && mention.span.file == place.file);
        let mut declared = Vec::new();
        for mention in own {
            assert!(features::hover(analysis, mention.span).is_some());
            declared.extend(mention.declares.then_some(mention.span.range()));
        }
        // An event's `sender` has a meaning by its name.
        for name in declared.into_iter().filter(|name| text[name.clone()] != *"sender") {
            // A leading `_` has a meaning.
            let new = if text[name.clone()].starts_with("@_") { "_fresh-name" } else { "fresh-name" };
            if let Err(refusal) = features::rename(&mut fixture.workspace, &fixture.name, name.start, new)
                // A field or a parameter may restate one of the standard library.
                && !(text.contains("use std/") && refusal.ends_with("belongs to the standard library"))
            {
                panic!("`{}` at byte {}: {refusal}\n{text}", &text[name.clone()], name.start);
            }
        }
    }
}
