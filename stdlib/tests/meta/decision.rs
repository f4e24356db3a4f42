use crate::{features, trained};
use opportune_stdlib::meta::decision::{Case, Running, Situation};
use opportune_stdlib::meta::performance::Classifier;

fn case(name: &str, feature: f64, bound: f64, seconds_left: f64, classifiers: &[Classifier]) -> Case {
    let modes = classifiers.iter().map(|classifier| classifier.mode.clone()).collect();
    Case { name: name.into(), features: features(&[feature]), bound, cost: 0.0, seconds_left, quality: 0.0, modes }
}

/// The paper's three schedulers, after many runs on problems like P1 and P2. Each also has a quick and a slow run on
/// other problems, which makes low, medium and high 20, 40 and 60 seconds.
fn worked_example(seconds_left: f64) -> Situation {
    let scheduler = |(mode, [first, second]): (&str, [(f64, f64); 2])| {
        let mut outcomes = [(&[1.0][..], Some(first.0), first.1), (&[2.0], Some(second.0), second.1)].repeat(100_000);
        outcomes.extend([(&[3.0][..], Some(0.0), 20.0), (&[3.0], Some(0.0), 60.0)]);
        trained(mode, &outcomes)
    };
    let runs =
        [("A", [(0.9, 60.0), (0.6, 40.0)]), ("B", [(0.6, 20.0), (0.6, 20.0)]), ("C", [(0.2, 20.0), (0.6, 40.0)])];
    let classifiers = Vec::from(runs.map(scheduler));
    let cases = [("P1", 1.0, 100.0), ("P2", 2.0, 150.0)]
        .map(|(name, own, bound)| case(name, own, bound, seconds_left, &classifiers));
    Situation { cases: cases.into(), classifiers, running: None }
}

#[test]
fn the_papers_worked_example() {
    let mut situation = worked_example(100.0);
    let row = |case: &Case| {
        let each = situation.classifiers.iter().map(|classifier| {
            let profile = classifier.classify(&case.features).unwrap();
            let (kind, quality) = (profile.ranked()[0].0, case.bound * profile.quality());
            format!("{}_{kind} {quality:.0} in {:.0}", classifier.mode, profile.duration())
        });
        each.collect::<Vec<_>>()
    };
    // Table 1, with the profiles of table 2 scaled by the bounds.
    assert_eq!(row(&situation.cases[0]), ["A_9H 90 in 60", "B_6L 60 in 20", "C_2L 20 in 20"]);
    assert_eq!(row(&situation.cases[1]), ["A_6M 90 in 40", "B_6L 90 in 20", "C_6M 90 in 40"]);
    // With time for A on P1 and B on P2; for B on both; and for B on the more valuable.
    for (seconds, value) in [(85.0, 180), (50.0, 150), (25.0, 90)] {
        situation.cases.iter_mut().for_each(|case| case.seconds_left = seconds);
        let account = situation.account().unwrap();
        assert!(account.starts_with(&format!("the optimal policy expects {value}\n")), "{account}");
    }
    let decision = situation.decide().unwrap();
    assert_eq!((decision.case, decision.mode.as_deref(), decision.exact), (1, Some("B"), true));
}

/// One problem, with a quick and poor mode and a slow and good one.
fn quick_and_slow(seconds_left: f64) -> Situation {
    let mode = |name, quality, seconds| trained(name, &[(&[0.0][..], Some(quality), seconds)].repeat(100));
    let classifiers = vec![mode("slow", 0.9, 10.0), mode("quick", 0.5, 1.0)];
    Situation { cases: vec![case("p", 0.0, 1.0, seconds_left, &classifiers)], classifiers, running: None }
}

fn choice(situation: &Situation) -> (usize, String) {
    situation.decide().map(|decision| (decision.case, decision.mode.unwrap_or("settle".into()))).unwrap()
}

#[test]
fn the_choice_follows_the_deadline_and_the_cost() {
    assert_eq!([0.0, 5.0, 10.0, 1e9].map(|left| choice(&quick_and_slow(left)).1), ["settle", "quick", "slow", "quick"]);
    let mut situation = quick_and_slow(100.0);
    let mut at_cost = |cost| {
        situation.cases[0].cost = cost;
        choice(&situation).1
    };
    assert_eq!([0.01, 0.1, 1.0].map(&mut at_cost), ["slow", "quick", "settle"]);
}

#[test]
fn a_near_deadline_is_kept_beside_a_far_one() {
    let mut situation = quick_and_slow(1e6);
    situation.cases.push(case("urgent", 0.0, 1.0, 1.5, &situation.classifiers));
    assert_eq!(choice(&situation), (1, "quick".into()));
}

#[test]
fn a_mode_that_was_unlucky_at_first_is_tried_again() {
    let mut situation = quick_and_slow(10.0);
    situation.classifiers[0] = trained("slow", &[(&[0.0][..], Some(0.0), 10.0)].repeat(19));
    assert_eq!(choice(&situation).1, "slow");
    situation.classifiers[0] = trained("slow", &[(&[0.0][..], Some(0.0), 10.0)].repeat(20));
    assert_eq!(choice(&situation).1, "quick");
    // Its failures on other problems say little about this one.
    situation.classifiers[0] = trained("slow", &[(&[1.0][..], Some(0.0), 10.0)].repeat(100));
    assert_eq!(choice(&situation).1, "slow");
}

#[test]
fn a_long_outage_does_not_make_it_give_up_for_good() {
    for failure in [Some(0.0), None] {
        let classifiers = vec![trained("only", &[(&[0.0][..], failure, 10.0)].repeat(1000))];
        let situation = Situation { cases: vec![case("p", 0.0, 1.0, 10.0, &classifiers)], classifiers, running: None };
        assert_eq!(choice(&situation).1, "only");
    }
}

#[test]
fn an_attempt_is_given_up_only_for_something_better() {
    let goes_on = |elapsed: f64, left_for_arrival| {
        let mut situation = quick_and_slow(10.5 - elapsed);
        situation.cases.push(case("arrival", 0.0, 100.0, left_for_arrival, &situation.classifiers));
        situation.running = Some(Running { case: 0, mode: "slow".into(), seconds: elapsed });
        situation.should_go_on().unwrap()
    };
    assert_eq!([goes_on(4.0, 12.0), goes_on(9.0, 12.0), goes_on(4.0, 20.0)], [false, true, true]);
}

#[test]
fn senseless_problems_are_refused() {
    let refusal = |spoil: fn(&mut Case)| {
        let mut situation = quick_and_slow(1.0);
        spoil(&mut situation.cases[0]);
        situation.decide().unwrap_err()
    };
    assert!(refusal(|case| case.bound = 0.0).starts_with("p has a `bound` of 0"));
    assert!(refusal(|case| case.cost = -1.0).starts_with("p has a `cost` of -1"));
    assert!(refusal(|case| case.modes = vec![String::new(); 11]).starts_with("p has 11 alternatives"));
}
