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
        CSV.replace('\n', "\r"),
        format!("sep=:\n{}", CSV.replace("2024-01-31 09:00:", "17066916").replace(',', ":").replace("a: b", "a, b")),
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
        ("at,sensor", "sensor,at,sensor", "in.csv:1: the column `sensor` is there twice"),
        ("heat-level", "heat", "in.csv:1: the header has no column for `heat-level`"),
    ] {
        table(CSV.replace(from, to)).refuses(message);
    }
    for newline in ["\n", "\r\n", "\r"] {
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
fn the_file_or_an_option_settles_the_decimal_mark() {
    let run = |table: &str, options: &str| {
        Scratch::new("event row { n: number }\naction show { on row(n: @n); effect { print @n } }")
            .with("in.csv", table.replace('|', "\n"))
            .run(&format!("run main.dsl --input row=in.csv {options}"))
    };
    run("n\tx|1,234\t|2,5\t", "").prints("1.234\n2.5\n");
    run("n\tx|1,234\t|2.5\t|-1,234,567.5\t|1 000\t", "").prints("1234\n2.5\n-1234567.5\n1000\n");
    run("n;x|1.234;|1,234;|1.234,5;", "").prints("1234\n1.234\n1234.5\n");
    run("n,x|1.234,", "").prints("1.234\n");
    for table in ["n\tx|1,234\t", "n;x|1.234;", "n;x|1,234;|2.5;", "n\tx|1.5\t|2,5\t|1,234\t"] {
        run(table, "--keep-going").refuses("could part thousands or decimals; say which with --decimal-mark");
    }
    run("n\tx|1,234\t", "--decimal-mark comma").prints("1.234\n");
    run("n\tx|1,234\t", "--decimal-mark .").prints("1234\n");
    run("n\tx|1,23,4\t", "").refuses("this must be a `number`");
}

#[test]
fn keep_going_skips_and_counts_bad_records() {
    let good = r#"{"concept": "reading", "at": 0, "sensor": 1, "heat-level": 2}"#;
    let mut saved = format!("{good}\n{{\n{}\n{}\n", good.replace(": 1", ": 9"), "x".repeat(40 << 20)).into_bytes();
    saved.extend([&b"\xff\n".repeat(10), good.as_bytes()].concat());
    let scratch = Scratch::new(PROGRAM).with("in.jsonl", saved).with("in.csv", b"id\n2\nx\n\xff\n2.5\n3,4\n5\n");
    let ran = scratch.run("run main.dsl --facts sensor=in.csv --input in.jsonl --keep-going");
    ran.prints(&"0s 0s boiler 2 none\n".repeat(2)).says("in.csv:4: this line is not UTF-8").says("in.csv:5: `id`");
    ran.says("in.jsonl:3: `sensor`: no `sensor` has the number 9")
        .says("in.jsonl:4: this record is longer than 16 MiB");
    ran.says("skipped 4 bad records of in.csv").says("skipped 13 bad records of in.jsonl");
    assert_eq!(ran.stderr.matches("it is skipped").count(), 4 + 5);
    Scratch::new(PROGRAM)
        .with(
            "in.csv",
            CSV.replace("\n2024-01-31 09:00:30", "\nnever,1,1,\n2024-01-31 09:00:30,8,1,\n2024-01-31 09:00:30"),
        )
        .run("run main.dsl --input reading=in.csv --time-field at --keep-going")
        .prints(EXPECTED)
        .says("skipped 2 bad records");
}

#[test]
fn output_takes_the_events_and_never_a_file_that_is_read() {
    let scratch = Scratch::new("output event seen\nevent ping\naction see { on ping; effect { print 1; emit seen } }")
        .with("in.jsonl", "{\"concept\": \"ping\"}\n");
    scratch.run("run main.dsl --input in.jsonl --output out.jsonl").prints("1\n");
    assert_eq!(scratch.read("out.jsonl"), "{\"concept\":\"seen\"}\n");
    scratch.shell("ln in.jsonl hard; ln -s in.jsonl soft");
    for clash in
        ["in.jsonl --output ./in.jsonl", "in.jsonl -o hard", "soft -o in.jsonl", "- -o hard <in.jsonl", "- -o main.dsl"]
    {
        scratch.shell(&format!("opportune run main.dsl --input {clash}")).refuses("--output would overwrite");
    }
    assert_eq!(scratch.read("in.jsonl"), "{\"concept\": \"ping\"}\n");
    assert_eq!(scratch.run("run main.dsl --output new --trace-json ./new").says("would both write").status, 2);
    scratch.run("run main.dsl --input missing --output out.jsonl").refuses("no such file");
    assert_ne!(scratch.read("out.jsonl"), "");
}

#[test]
fn a_map_is_one_record() {
    const MAP: &str = "type octile\nheight 2\nwidth 3\nmap\n.@.\nT..\n";
    let run = |map: &str| {
        Scratch::new("concept grid { width: int, rows: [text] }\naction show { when @g: grid; effect { print \"{@g.width} {@g.rows}\" } }")
            .with("room.map", map)
            .run("run main.dsl --facts grid=room.map")
    };
    for saved in [MAP.into(), format!("\u{feff}{}\r\n", MAP.replace('\n', "\r\n")), MAP.trim_end().replace('\n', "\r")]
    {
        assert_eq!(run(&saved).prints("3 [.@., T..]\n").stderr, "");
    }
    for (from, to, message) in [
        ("T..", "T.", "room.map:6: this row has 2 cells, but the map's width is 3"),
        ("T..\n", "", "room.map:5: the map ends after 1 row, but its height is 2"),
        ("T..", "T..\n...", "room.map:7: the map has more rows than its height of 2"),
        ("height 2", "height two", "room.map:2: `height` must be a whole number above 0, but it is `two`"),
        ("width 3\n", "", "room.map:3: `map` is out of place; a map starts with"),
        (MAP, "", "room.map:1: the file ends too soon"),
    ] {
        run(&MAP.replace(from, to)).refuses(message);
    }
}
