use opportune_stdlib::meta::taems::*;

fn refusal(spoil: fn(&mut Structure)) -> String {
    let mut scenario = generate(0);
    spoil(&mut scenario[0]);
    schedule(&scenario, 0, Mode { thorough: false, negotiate: false }).unwrap_err()
}

fn method(problem: &mut Structure) -> &mut Method {
    &mut problem.root.subtasks[0].subtasks[0].methods[0]
}

fn enables(source: &str, target: &str) -> Enables {
    Enables { source: source.into(), target: target.into() }
}

#[test]
fn a_faulty_structure_is_refused_by_name() {
    assert!(refusal(|own| method(own).quality.clear()).ends_with("\"window-0-task-0-method-0\" add up to 0, not 1"));
    assert!(refusal(|own| method(own).duration[0].value = -1.0).contains("has a number below 0"));
    assert_eq!(refusal(|own| method(own).name = "window-1".into()), "two tasks or methods are named \"window-1\"");
    assert!(refusal(|own| own.enables = vec![enables("x", "window-0")]).starts_with("an effect names \"x\""));
    assert!(refusal(|own| own.enables = vec![enables("window-0", "window-0")]).ends_with("go round in a circle"));
    assert!(
        refusal(|own| own.root.window = Some(Window { release: 2.0, deadline: 1.0 })).contains("before its release")
    );
    assert!(refusal(|own| own.root.subtasks = vec![own.root.clone(); 20]).contains("more than 500"));
}

#[test]
fn search_and_negotiation_cost_effort_and_gain_quality() {
    let modes = [(false, false), (false, true), (true, false), (true, true)];
    let [light, light_joint, thorough, thorough_joint] = modes.map(|(thorough, negotiate)| {
        let (mut effort, mut achieved) = (0, 0.0);
        for scenario in (0..12).map(generate) {
            let found = schedule(&scenario, 0, Mode { thorough, negotiate }).unwrap();
            let (executed, bound) =
                (execute(&scenario, 0, &found.steps, 200, 1).unwrap(), scenario[0].upper_bound().unwrap());
            assert!((executed - found.quality).abs() < 0.1 * bound && executed < 1.1 * bound);
            (effort, achieved) = (effort + found.effort, achieved + executed / bound);
        }
        (effort, achieved)
    });
    for (less, more) in
        [(light, light_joint), (light, thorough), (light_joint, thorough_joint), (thorough, thorough_joint)]
    {
        assert!(less.0 < more.0 && less.1 < more.1, "{less:?} {more:?}");
    }
}

#[test]
fn the_generator_covers_the_papers_ranges() {
    let scenarios: Vec<_> = (0..100).map(generate).collect();
    assert_eq!(scenarios[7], generate(7));
    let range =
        |values: Vec<f64>| (values.iter().copied().fold(f64::MAX, f64::min), values.into_iter().fold(0.0, f64::max));
    let feature =
        |index: usize| range(scenarios.iter().map(|own| features(own, Some(0)).unwrap()[index].value).collect());
    assert_eq!(range(scenarios.iter().map(|scenario| scenario.len() as f64).collect()), (1.0, 3.0));
    assert_eq!([0, 4, 5, 6].map(feature), [(1.0, 6.0), (0.0, 100.0), (0.0, 100.0), (0.0, 100.0)]);
}
