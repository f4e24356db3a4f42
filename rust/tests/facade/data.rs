//! Values in and out, and queries.

use crate::*;
use opportune::{ErrorKind, Query, Value};
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::time::Duration;

const PLANT: &str = r#"
    concept grade
    object fine: grade
    record span { low-end: number, note: text? }
    concept sensor { key id: int, spans: [span] = [], time-out: time = 1s, grade: grade = fine, gain: number? }
    event reading { sensor: sensor, value: number }
    output event notice { sensor: sensor }
    output event high is notice { value: number }
    output event other
    action watch {
      on reading(sensor: @s, value: @v)
      effect { if @v > 9 { emit high(sensor: @s, value: @v) } else { emit notice(sensor: @s) }; emit other }
    }"#;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Grade {
    Fine,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Span {
    low_end: f64,
    note: Option<String>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Sensor {
    id: u64,
    spans: Vec<Span>,
    time_out: Duration,
    grade: Grade,
    gain: Option<f64>,
}

fn sensor(id: u64) -> Sensor {
    let spans = vec![Span { low_end: 0.1, note: Some("\"{é}\"".into()) }];
    Sensor { id, spans, time_out: Duration::from_micros(1_500_001), grade: Grade::Fine, gain: None }
}

#[test]
fn objects_come_out_as_they_went_in() {
    let mut agent = builder(PLANT).fact("sensor", &sensor(1)).start().unwrap();
    agent.add("sensor", &sensor(i64::MAX as u64)).unwrap();
    assert_eq!(agent.objects::<Sensor>("sensor").unwrap(), [sensor(1), sensor(i64::MAX as u64)]);
    for object in agent.objects::<Value>("sensor").unwrap() {
        agent.add("sensor", &object).unwrap();
    }
    assert_eq!(agent.value::<u8>("count(sensor())").unwrap(), 2);
    assert_eq!(agent.value::<Grade>("fine").unwrap(), Grade::Fine);
    assert_eq!(agent.value::<serde_json::Value>("fine").unwrap(), json!({"concept": "grade", "@name": "fine"}));
}

#[test]
fn bad_data_is_named_and_changes_nothing() {
    let mut agent = start(PLANT);
    for (error, expected) in [
        (agent.add("sensr", &()), "did you mean `sensor`?"),
        (agent.add("reading", &()), "`reading` is an event"),
        (agent.add("sensor", &json!({"id": 1, "gian": 2})), "no field `gian`; did you mean `gain`?"),
        (agent.add("sensor", &json!({"id": "one"})), "the field `id`: this must be an `int`"),
        (agent.add("sensor", &json!({"id": 1, "time-out": 1, "time_out": 2})), "given twice"),
        (agent.add("sensor", &json!({"gain": 1})), "`id`"),
        (agent.add("sensor", &[1]), "a struct or a map"),
        (agent.add("sensor", &sensor(u64::MAX)), "must be an `int`"),
        (agent.add("sensor", &Sensor { gain: Some(f64::NAN), ..sensor(1) }), "`gain`: NaN is not a finite number"),
        (agent.emit("reading", &json!({"sensor": 4, "value": 1})), "no `sensor` has the number 4"),
    ] {
        let error = error.unwrap_err();
        assert!(error.kind() == ErrorKind::Data && error.to_string().contains(expected), "{error:?}");
    }
    agent.run().unwrap();
    assert!(!agent.holds("sensor()").unwrap() && agent.cycles() == 0);
}

#[test]
fn queries_give_values_and_matches() {
    #[derive(Debug, PartialEq, Deserialize)]
    struct Row {
        s: Sensor,
        twice: i32,
    }
    let mut agent = builder(PLANT).fact("sensor", &sensor(1)).fact("sensor", &sensor(2)).start().unwrap();
    let above =
        |least: i32| Query::new("@s: sensor and @s.id > @least and let @twice = 2 * @s.id").with("least", &least);
    assert_eq!(agent.matches::<Row>(above(1)).unwrap(), [Row { s: sensor(2), twice: 4 }]);
    assert_eq!(agent.matches::<(Sensor, i32)>(above(0)).unwrap().len(), 2);
    assert!(agent.holds(above(1)).unwrap() && !agent.holds(above(2)).unwrap());
    assert_eq!(agent.value::<String>(Query::new("@a + \"!\"").with("a", "\" + {now}")).unwrap(), "\" + {now}!");
    assert_eq!(agent.value::<Option<f64>>("mean(@s.id for @s: sensor and false)").unwrap(), None);
    for (query, kind) in [
        ("count(sensr())", ErrorKind::Compile),
        ("", ErrorKind::Compile),
        ("add sensor(id: 3)", ErrorKind::Compile),
        ("1 / 0", ErrorKind::Run),
        ("0.5", ErrorKind::Data),
    ] {
        assert_eq!(agent.value::<i32>(query).unwrap_err().kind(), kind, "{query}");
    }
    agent.run().unwrap();
}

#[test]
fn an_endless_value_is_refused() {
    let mut agent = start(
        "record link { next: link? }\nfn chain(@n: int) -> link? = if @n == 0 then none else link(next: chain(@n - 1))",
    );
    assert!(agent.value::<Value>("chain(50)").is_ok());
    assert!(agent.value::<Value>("chain(500)").unwrap_err().message().contains("too deep"));
}

#[test]
fn output_events_are_taken_once_and_in_order() {
    #[derive(Debug, PartialEq, Deserialize)]
    #[serde(tag = "concept", rename_all = "kebab-case")]
    enum Output {
        Notice { sensor: u8 },
        High { value: f64 },
        Other,
    }
    let mut agent = builder(PLANT).fact("sensor", &sensor(1)).start().unwrap();
    for value in [10, 1, 12] {
        agent.emit("reading", &json!({"sensor": 1, "value": value})).unwrap();
    }
    agent.run().unwrap();
    assert_eq!(agent.take::<Sensor>("notice").unwrap_err().kind(), ErrorKind::Data);
    assert_eq!(agent.take::<Value>("reading").unwrap_err().kind(), ErrorKind::Usage);
    let expected = [Output::High { value: 10.0 }, Output::Notice { sensor: 1 }, Output::High { value: 12.0 }];
    assert_eq!(agent.take::<Output>("notice").unwrap(), expected);
    assert_eq!(agent.take_all::<Output>().unwrap(), [Output::Other, Output::Other, Output::Other]);
    assert_eq!(agent.take_all::<Output>().unwrap(), []);
}
