use crate::{assert_near, features, trained};
use opportune_stdlib::meta::performance::{Classifier, Outcome};
use serde::Deserialize;

/// What `categorical_nb.py` has written.
#[derive(Deserialize)]
struct Comparison {
    /// Each with its features, tenths and third.
    examples: Vec<(Vec<f64>, u8, u8)>,
    types: Vec<String>,
    /// Each with its features, and scikit-learn's probability for each type.
    queries: Vec<(Vec<f64>, Vec<f64>)>,
}

#[test]
fn it_agrees_with_scikit_learn() {
    let comparisons: Vec<Comparison> =
        include_str!("categorical_nb.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(comparisons.len(), 4);
    for Comparison { examples, types, queries } in comparisons {
        let each = examples
            .iter()
            .map(|(values, tenths, third)| (&values[..], Some(f64::from(*tenths) / 10.0), f64::from(*third)));
        let classifier = trained("mode", &each.collect::<Vec<_>>());
        assert!(!queries.is_empty());
        for (values, expected) in queries {
            let found = classifier.classify(&features(&values)).unwrap().types;
            assert_eq!(found.iter().map(|(kind, _)| kind.to_string()).collect::<Vec<_>>(), types);
            found.iter().zip(expected).for_each(|((_, found), expected)| assert_near(*found, expected));
        }
    }
}

fn types(classifier: &Classifier, values: &[f64]) -> Vec<String> {
    classifier.classify(&features(values)).unwrap().ranked().iter().map(|(kind, _)| kind.to_string()).collect()
}

#[test]
fn types_are_tenths_of_the_bound_and_thirds_of_the_run_times() {
    let outcomes = [(0.0, 10.0), (0.01, 19.9), (0.44, 20.0), (0.46, 29.9), (0.9, 30.0), (1.0, 40.0)];
    let classifier = trained("mode", &outcomes.map(|(quality, seconds)| (&[][..], Some(quality), seconds)));
    assert_eq!(types(&classifier, &[]), ["0L", "1L", "4M", "5M", "9H", "10H"]);
    classifier.seconds.into_iter().zip([14.95, 24.95, 35.0]).for_each(|(found, mean)| assert_near(found, mean));
}

#[test]
fn a_continuous_feature_is_cut_into_categories() {
    let sizes: Vec<[f64; 1]> = (0..100).map(|size| [f64::from(size).powi(3)]).collect();
    let outcomes: Vec<_> =
        sizes.iter().map(|size| (&size[..], Some(if size[0] < 8e3 { 0.9 } else { 0.2 }), 1.0)).collect();
    let classifier = trained("mode", &outcomes);
    assert_eq!([-5.0, 7e3, 9e3, 1e300].map(|size| types(&classifier, &[size]).remove(0)), ["9L", "9L", "2L", "2L"]);
}

#[test]
fn an_attempt_that_was_cut_off_counts_as_slow_and_not_as_poor() {
    let late = trained("mode", &[(&[], Some(0.8), 1.0), (&[], None, 10.0)]);
    assert_eq!((types(&late, &[]), late.seconds), (vec!["8L".into(), "8H".into()], [1.0, 0.0, 10.1]));
    let early = trained("mode", &[(&[], Some(0.8), 5.0), (&[], None, 1.0)]);
    assert_eq!(types(&early, &[]), ["8L"]);
}

#[test]
fn thousands_of_features_do_not_underflow() {
    let (low, high) = ([0.0; 3000], [1.0; 3000]);
    assert_eq!(types(&trained("mode", &[(&low, Some(0.2), 1.0), (&high, Some(0.9), 1.0)]), &high)[0], "9L");
}

#[test]
fn features_go_by_name() {
    let classifier = trained("mode", &[(&[0.0, 1.0], Some(0.2), 1.0), (&[1.0, 0.0], Some(0.9), 1.0)]);
    let mut given = features(&[1.0, 0.0]);
    let profile = classifier.classify(&given);
    given.reverse();
    assert_eq!(classifier.classify(&given), profile);
    let refusal = r#"`mode` has learned from the features ["f0", "f1"], but this problem has ["f0"]"#;
    assert_eq!(classifier.classify(&features(&[1.0])).unwrap_err(), refusal);
    assert!(classifier.classify(&features(&[1.0, 0.0, 0.0])).is_err());
}

#[test]
fn damaged_experience_is_refused() {
    let refusal = |names: &[&str], quality, seconds| {
        let outcome = Outcome { values: vec![1.0], quality: Some(quality), seconds };
        Classifier::fit("mode".into(), names.iter().map(|&name| name.into()).collect(), &[outcome]).unwrap_err()
    };
    assert_eq!(refusal(&[], 1.0, 1.0), "outcome 1 of `mode` has 1 values for the features []");
    assert_eq!(refusal(&["a"], 1.5, 1.0), "outcome 1 of `mode` has a quality outside 0 to 1");
    assert_eq!(refusal(&["a"], 1.0, -1.0), "outcome 1 of `mode` has a run time of -1 seconds");
    assert_eq!(refusal(&["a", "a"], 1.0, 1.0), "`mode` is given the feature \"a\" twice");
}
