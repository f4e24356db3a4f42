//! The native functions of `std/meta` and `std/taems`.

use super::decision::Situation;
use super::performance::{Classifier, Feature, Outcome, align};
use super::taems::{self, Mode, Step, Structure};
use opportune_engine::Natives;
use serde::{Deserialize, Serialize};

/// The version of saved experience. It changes with the fields of [`Experience`] and [`Outcome`], or their meaning.
const FORMAT: i64 = 1;

#[derive(Deserialize)]
struct Experience {
    mode: String,
    format: i64,
    features: Vec<String>,
    outcomes: Vec<Outcome>,
}

#[derive(Serialize)]
struct Prediction {
    quality: f64,
    seconds: f64,
    r#type: String,
}

fn check_format(mode: &str, format: i64) -> Result<(), String> {
    match format {
        FORMAT => Ok(()),
        _ => {
            Err(format!("the experience of `{mode}` is saved in format {format}, but only format {FORMAT} can be read"))
        }
    }
}

pub fn bind(natives: &mut Natives) {
    natives
        .bind("experience-format", |_| Ok(FORMAT))
        .bind("aligned-features", |arguments| {
            let (mode, format, names, features): (&str, i64, Vec<String>, Vec<Feature>) = arguments.read()?;
            check_format(mode, format).and_then(|()| align(mode, &names, &features))
        })
        .bind("fit-classifier", |arguments| {
            let (Experience { mode, format, features, outcomes },) = arguments.read()?;
            check_format(&mode, format).and_then(|()| Classifier::fit(mode, features, &outcomes))
        })
        .bind("classify-problem", |arguments| {
            let (classifier, features, bound): (Classifier, Vec<Feature>, f64) = arguments.read()?;
            let profile = classifier.classify(&features)?;
            let (quality, seconds) = (bound * profile.quality(), profile.duration());
            Ok(profile.ranked().first().map(|(kind, _)| Prediction { quality, seconds, r#type: kind.to_string() }))
        })
        .bind("decide-by-policy", |arguments| arguments.read::<(Situation,)>()?.0.decide())
        .bind("attempt-should-go-on", |arguments| arguments.read::<(Situation,)>()?.0.should_go_on())
        .bind("account-of-policy", |arguments| arguments.read::<(Situation,)>()?.0.account())
        .bind("quality-upper-bound", |arguments| arguments.read::<(Structure,)>()?.0.upper_bound())
        .bind("task-features", |arguments| {
            let (scenario, index): (Vec<Structure>, _) = arguments.read()?;
            taems::features(&scenario, index)
        })
        .bind("random-scenario", |arguments| Ok(taems::generate(arguments.read::<(i64,)>()?.0)))
        .bind("find-schedule", |arguments| {
            let (scenario, index, thorough, negotiate): (Vec<Structure>, _, _, _) = arguments.read()?;
            taems::schedule(&scenario, index, Mode { thorough, negotiate })
        })
        .bind("executed-quality", |arguments| {
            let (scenario, index, steps, times, seed): (Vec<Structure>, _, Vec<Step>, _, _) = arguments.read()?;
            taems::execute(&scenario, index, &steps, times, seed)
        });
}
