//! The numerical parts of `std/meta` and `std/taems`.

mod classifier;
mod decision;
mod policy;
mod taems;

use opportune_stdlib::meta::performance::{Classifier, Feature, Outcome};

fn features(values: &[f64]) -> Vec<Feature> {
    values.iter().enumerate().map(|(index, &value)| Feature { name: format!("f{index}"), value }).collect()
}

/// From outcomes, each with its features, quality and seconds.
fn trained(mode: &str, outcomes: &[(&[f64], Option<f64>, f64)]) -> Classifier {
    let names = features(outcomes[0].0).into_iter().map(|feature| feature.name).collect();
    let outcome = |&(values, quality, seconds): &(&[f64], _, _)| Outcome { values: values.into(), quality, seconds };
    Classifier::fit(mode.into(), names, &outcomes.iter().map(outcome).collect::<Vec<_>>()).unwrap()
}

#[track_caller]
fn assert_near(found: f64, expected: f64) {
    assert!((found - expected).abs() < 1e-9, "expected {expected}, but found {found}");
}
