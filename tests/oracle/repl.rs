//! What must hold of the REPL for every program: it is the same run, whatever is asked and however it is reached.

use crate::engine::{self, Folder};
use crate::interpret::Choice;
use crate::model::Program;
use crate::{generate, seeds};
use rand::{RngExt, SeedableRng};

const STATE: &str = "agenda all\nplans\nboard\nwhy\nnow\nprint random()";

struct Trial {
    seed: u64,
    program: Program,
    folder: Folder,
    /// What `opportune run` chooses.
    choices: Vec<Choice>,
    random: rand_chacha::ChaCha8Rng,
}

fn trials(usual: u64, with_facts: bool) -> impl Iterator<Item = Trial> {
    seeds(usual).filter_map(move |seed| {
        let mut program = generate::program(seed);
        // Ticks alone keep a run with `--until` going, but not a `step`.
        (program.max_cycles, program.until) = (program.max_cycles.min(60), None);
        program.facts.retain(|_| with_facts);
        let (choices, folder) = (engine::run(&program, true).unwrap().0.choices, Folder::new(&program).unwrap());
        let random = rand_chacha::ChaCha8Rng::seed_from_u64(seed);
        (choices.len() > 2).then_some(Trial { seed, program, folder, choices, random })
    })
}

impl Trial {
    /// The answer to each group of commands.
    #[track_caller]
    fn session(&self, groups: &[&str]) -> Vec<String> {
        let commands: String = groups.iter().map(|group| format!("\"~~~\"\n{group}\n")).collect();
        let status = self.folder.launch(&format!("repl main.dsl{}", engine::input_options(&self.program)), &commands);
        let stderr = self.folder.read("stderr");
        let is_clean = !stderr.contains('×') && !stderr.contains("error");
        assert!(status.unwrap() == 0 && is_clean, "{self}\n{commands}\n{stderr}");
        self.folder.read("stdout").split("\"~~~\"\n").skip(1).map(String::from).collect()
    }

    fn questions(&self) -> String {
        let each = self.program.actions.iter().map(|action| format!("why not {}\n", action.name));
        each.collect::<String>() + "agenda\nwhy\nplans"
    }
}

impl std::fmt::Display for Trial {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        writeln!(f, "seed {}", self.seed)?;
        engine::files(&self.program).iter().try_for_each(|(name, text)| write!(f, "--- {name}\n{text}"))
    }
}

#[test]
fn going_back_and_on_again_gives_the_same_run() {
    for mut trial in trials(120, true) {
        let forth = trial.random.random_range(2..trial.choices.len());
        let (early, back) = (trial.random.random_range(1..forth), trial.random.random_range(1..=forth));
        let there = format!("step {early}\nprint random()\nstep {}", forth - early);
        let (rest, questions) = (format!("{STATE}\nstep {}", trial.choices.len() - forth), trial.questions());
        let straight = trial.session(&[&there, &rest]);
        for between in ["", &questions] {
            let detour = format!("{there}\n{between}\nback {back}\n{between}\nstep {back}\n{between}");
            assert_eq!(trial.session(&[&detour, &rest])[1], straight[1], "{trial}\n{detour}");
        }
    }
}

#[test]
fn stepping_chooses_what_run_does_and_why_not_foretells_it() {
    let mut foretold = 0;
    for trial in trials(40, true) {
        let questions = trial.questions();
        let answers = trial.session(&[&questions, "step"].repeat(trial.choices.len()));
        for (pair, choice) in answers.chunks(2).zip(&trial.choices) {
            let line = pair[1].lines().find(|line| line.contains("  rated ") && line.contains(" #")).unwrap();
            let words: Vec<&str> = line.split_whitespace().collect();
            let time: f64 = words[0].trim_end_matches('s').parse().unwrap();
            assert_eq!((time, words[2]), (choice.time, choice.action.as_str()), "{trial}");
            for next in pair[0].lines().filter_map(|line| line.strip_suffix(" is next: `step` runs it")) {
                assert!(line.contains(&format!("  {next}  ")), "{trial}\n{}{}", pair[0], pair[1]);
                foretold += 1;
            }
        }
    }
    assert!(foretold > 100);
}

#[test]
fn reloading_the_same_program_changes_nothing() {
    for mut trial in trials(120, true) {
        let before = trial.random.random_range(0..trial.choices.len());
        let rest = format!("agenda all\nplans\nboard\nstep {}\nboard", trial.choices.len() - before);
        let [straight, reloaded] =
            ["", "reload"].map(|between| trial.session(&[&format!("step {before}\n{between}"), &rest]));
        assert_eq!(reloaded[1], straight[1], "{trial}\nstep {before}");
    }
}

#[test]
fn a_saved_session_is_a_test_that_passes() {
    // A test cannot have objects there before `started`, as `--facts` does.
    for mut trial in trials(60, false) {
        let cycles = trial.random.random_range(1..trial.choices.len());
        trial.session(&[&format!("step {cycles}\nprint random()\nstep\nsave test saved.dsl")]);
        let status = trial.folder.launch("test saved.dsl", "").unwrap();
        assert_eq!(status, 0, "{trial}\n{}{}", trial.folder.read("saved.dsl"), trial.folder.read("stdout"));
    }
}
