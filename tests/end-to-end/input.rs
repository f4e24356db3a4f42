//! Records as people really save them: the clean file's result, or a message that names the cause.

use crate::harness::{Ran, Scratch};

const PROGRAM: &str = "concept sensor { key id: int }
object boiler: sensor(id: 1)
event reading { at: time, sensor: sensor, heat-level: number, note: text? }
action show { on reading(at: @at, sensor: @s, heat-level: @h, note: @n); effect { print \"{now} {@at} {@s} {@h} {@n}\" } }
";
const CSV: &str = "at,sensor,heat-level,note\n2024-01-31 09:00:00,1,2.5,\"a, b\"\n2024-01-31 09:00:30,boiler,7,\n";
const EXPECTED: &str = "0s 0s boiler 2.5 a, b\n30s 30s boiler 7 none\n";

fn table(content: impl AsRef<[u8]>) -> Ran {
    Scratch::new(PROGRAM).with("in.csv", content).run("run main.dsl --input reading=in.csv --time-field at")
}

fn lines(content: impl AsRef<[u8]>) -> Ran {
    Scratch::new(PROGRAM).with("in.jsonl", content).run("run main.dsl --input in.jsonl")
}

#[test]
fn a_table_gives_one_result_however_it_was_saved() {
    for saved in [
        CSV.into(),
        format!("\u{feff}{}", CSV.replace('\n', "\r\n")),
        CSV.replace('\n', "\n\n,,,\n"),
        CSV.trim_end().into(),
        format!("Boiler room, January\n\n{CSV}"),
        CSV.replace("at,sensor,heat-level,note", "AT,Sensor,Heat Level,Note"),
        CSV.replace(',', ";").replace("a; b", "a, b").replace("2.5", "2,5"),
        CSV.replace(',', "\t").replace("a\t b", "a, b"),
        CSV.replace("2024-01-31", "31.01.2024"),
        CSV.replace("2024-01-31 ", "2024/01/31 "),
        CSV.replace("31 09:00:00", "31T09:00:00Z").replace("31 09:00:30", "31T10:00:30+01:00"),
    ] {
        assert_eq!(table(&saved).prints(EXPECTED).stderr, "", "{saved}");
    }
    table(format!("\u{feff}{CSV}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()).prints(EXPECTED);
}

#[test]
fn a_bad_row_is_refused_with_its_line_and_cause() {
    for (from, to, message) in [
        (",7,", ",warm,", "in.csv:3: `heat-level`: this must be a `number`, but it is `warm`"),
        (",7,", ",,", "in.csv:3: a new `reading` needs a value for `heat-level`"),
        (",7,", ",\"1,234\",", "in.csv:3: `heat-level`: in `1,234`, `,` could part thousands or decimals"),
        (",7,", ",7,x,y", "in.csv:3: this row has 5 cells, but the header has 4"),
        (",7,", ",7,\"open", "in.csv:3: a quote in this row is never closed"),
        (
            "boiler",
            "boilr",
            "in.csv:3: `sensor`: no `sensor` has the text \"boilr\" as its name or key; did you mean `boiler`?",
        ),
        (
            "2024-01-31",
            "01/02/2024",
            "in.csv:2: `at`: `01/02/2024 09:00:00` does not say whether the day or the month comes first",
        ),
        ("2024-01-31 09:00:30", "30", "in.csv:3: `at`: this is a number of seconds, but the first record has a date"),
        ("heat-level", "heat", "in.csv:1: the header has no column for `heat-level`"),
    ] {
        table(CSV.replace(from, to)).refuses(message);
    }
    for newline in ["\n", "\r\n"] {
        table(CSV.replace("\n2024-01-31 09:00:30,boiler", "\n\n\n2024-01-31 09:00:30,9").replace('\n', newline))
            .refuses("in.csv:5:");
    }
}

#[test]
fn json_lines_may_be_spaced_and_ordered_freely() {
    let saved =
        "\u{feff}\r\n{\"at\": 1.5, \"Heat_Level\": 2, \"sensor\": 1, \"concept\": \"reading\", \"x\": [1]}\r\n\r\n"
            .repeat(2)
            .replacen("\n\u{feff}", "\n", 1);
    let ran = lines(saved);
    ran.prints(&"0s 1.5s boiler 2 none\n".repeat(2));
    assert_eq!(ran.stderr, "warning: in.jsonl:2: `reading` has no field `x`, so it is ignored\n");
}

#[test]
fn a_bad_line_is_refused_after_the_good_ones_before_it() {
    let good = r#"{"concept": "reading", "at": 0, "sensor": 1, "heat-level": 2}"#;
    for (bad, message) in [
        (good.replace("2}", "\"2\"}"), "`heat-level`: this must be a `number`, but it is the text \"2\""),
        (good.replace("2}", "2"), "this line is not valid JSON"),
        (good.replace("reading", "readng"), "the program has no concept or event `readng`; did you mean `reading`?"),
        (good.replace("\"concept\": \"reading\", ", ""), "this record has no \"concept\""),
        (good.replace("2}", "2, \"at\": 1}"), "`at` is given twice"),
        (format!("[{good}]"), "this is a JSON array"),
        (r#"{"concept": "sensor", "id": 1.5}"#.into(), "`id`: this must be an `int`"),
    ] {
        let ran = lines(format!("{good}\n{bad}\n{good}\n"));
        assert_eq!(ran.refuses(&format!("in.jsonl:2: {message}")).stdout, "0s 0s boiler 2 none\n");
    }
}

#[test]
fn output_events_can_be_read_back() {
    let program = "record cell { x: int, tags: [text] }
concept bed { key id: int }
object window: bed(id: 1)
output event page { cell: cell, bed: bed, delay: time, level: number?, text: text }
action send { on started; effect { emit page(cell: cell(x: 1, tags: [\"a\"]), bed: window, delay: 1.5s, text: \"\\\"\\n\") } }";
    let line = "{\"concept\":\"page\",\"cell\":{\"x\":1,\"tags\":[\"a\"]},\"bed\":\"window\",\"delay\":1.5,\"level\":null,\"text\":\"\\\"\\n\"}\n";
    Scratch::new(program).shell("opportune run main.dsl | opportune run main.dsl --input -").prints(&line.repeat(2));
}

#[test]
fn one_date_shows_the_order_of_day_and_month_for_those_after_it() {
    let run = |dates: &str| {
        Scratch::new("event tick\naction show { on tick; effect { print now / 1d } }")
            .with("in.csv", format!("at\n{}\n", dates.replace(' ', "\n")))
            .run("run main.dsl --input tick=in.csv --time-field at")
    };
    run("31/01/2024 01/02/2024").prints("0\n1\n");
    run("1/1/2024 1/31/2024 2/1/2024").prints("0\n30\n31\n");
    run("1/1/2024 2/1/2024").refuses("in.csv:3: `at`: `2/1/2024` does not say");
    run("31/01/2024 02/13/2024").refuses("another order than an earlier record");
}
