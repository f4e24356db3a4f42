//! The times of records: dates, Unix times, and several inputs on one clock.

use crate::harness::{Ran, Scratch};

const PROGRAM: &str = "event tick { name: text = \"\" }
action show { on tick(name: @name); effect { print \"{@name}{now}\" } }
";

fn scratch(times: &[&str]) -> Scratch {
    Scratch::new(PROGRAM).with("in.csv", format!("at\n\"{}\"\n", times.join("\"\n\"")))
}

fn timed(times: &[&str], options: &str) -> Ran {
    scratch(times).run(&format!("run main.dsl --input tick=in.csv --time-field at {options}"))
}

#[test]
fn the_usual_spellings_name_the_same_moment() {
    let local = "2024/1/31 21:05|2024.01.31 21:05:00|20240131T210500|31.01.2024 21:05|31.1.24 21:05|31/01/24 9:05 pm|\
        1/31/2024 9:05:00 PM|01-31-24 09:05PM|31-Jan-24 21:05|31JAN2024:21:05:00|Jan 31, 2024, 9:05\u{202f}p.m.|\
        Wednesday, January 31st, 2024 at 9:05 PM|Wed Jan 31 21:05:00 2024|31 January 2024 21:05|2024-Jan-31 21:05|\
        21:05 31/01/2024|2024-01-31 21:05:00,000|20240131210500";
    let zoned = "Wed, 31 Jan 2024 21:05:00 GMT|Wed, 31 Jan 2024 16:05:00 -0500|31 Jan 2024 16:05 EST|\
        31/Jan/2024:22:05:00 +0100|2024-01-31 21:05:00 UTC|2024-02-01T02:35:00+0530|2024-01-31 22:05:00 +0100 CET|\
        Wed Jan 31 2024 22:05:00 GMT+0100 (Central European Standard Time)|Wed Jan 31 22:05:00 CET 2024|\
        1706735100|1706735100.0|1706735100000|1706735100000000|1706735100000000000";
    for (first, spellings) in [("2024-01-31 12:00", local), ("2024-01-31T12:00Z", zoned)] {
        for spelling in spellings.split('|') {
            let ran = timed(&[first, spelling], "");
            assert_eq!((ran.stdout.as_str(), ran.stderr.as_str()), ("0s\n32700s\n", ""), "{spelling}");
        }
    }
    timed(&["1/31/2024 12:00 AM", "1/31/2024 12:00:01.5 PM"], "").prints("0s\n43201.5s\n");
    for wrong in ["31 Feb 2024", "1/31/2024 13:00 PM", "31 Jan", "2024-01-31 09:00 IST", "09:30:00", "é1/2", "-"] {
        timed(&[wrong], "").refuses(&format!("in.csv:2: `at`: `{wrong}` is neither a number of seconds nor a date"));
    }
}

#[test]
fn a_file_shows_the_order_of_day_and_month_anywhere_and_a_pipe_only_beforehand() {
    timed(&["31/01/2024", "01/02/2024"], "").prints("0s\n86400s\n");
    timed(&["01/02/2024", "01/13/2024"], "").prints("0s\n950400s\n");
    let long = [vec!["01/02/2024"; 20_000], vec!["13/02/2024"]].concat();
    assert!(timed(&long, "").stdout.ends_with("\n0s\n1036800s\n"));
    let option = "does not say whether the day or the month comes first; say which with --date-order dmy or mdy";
    timed(&["1/1/2024", "2/1/2024"], "--keep-going").refuses(&format!("in.csv:3: `at`: `2/1/2024` {option}"));
    timed(&["1/1/2024", "2/1/2024"], "--date-order dmy").prints("0s\n86400s\n");
    timed(&["1/1/2024", "2/1/2024"], "--date-order mdy").prints("0s\n2678400s\n");
    scratch(&long).shell("cat in.csv | opportune run main.dsl --input tick=- --time-field at").refuses(option);
    timed(&["31/01/2024", "02/13/2024"], "").refuses("another order than the rest of the file");
    timed(&["24/01/31", "24/02/01"], "").refuses("could start or end with its year; say which with --date-order");
    timed(&["24/01/31", "24/02/01"], "--date-order ymd").prints("0s\n86400s\n");
}

#[test]
fn a_number_is_seconds_on_the_clock_or_a_unix_time_or_gets_a_message() {
    assert_eq!(timed(&["90", "2min", "86400"], "").prints("90s\n120s\n86400s\n").stderr, "");
    timed(&["1706691600000", "1706691600250"], "").prints("0s\n0.25s\n");
    timed(&["1706691600", "1706691601000"], "")
        .refuses("in.csv:3: `at`: 1706691601000 is not in the unit of the first");
    for (times, unit, cause, expected) in [
        (["946684800000", "946684801000"], "unix-ms", "could be seconds or milliseconds", "0s\n1s\n"),
        (["946684800", "946684801"], "unix", "could be seconds or milliseconds", "0s\n1s\n"),
        (["20240131", "20240201"], "yyyymmdd", "could be a date or seconds", "0s\n86400s\n"),
        (["45322.375", "45322.3753472222"], "spreadsheet", "could be a spreadsheet's day number", "0s\n30s\n"),
    ] {
        timed(&times, "--keep-going").refuses(cause).says("say which with --time-unit").says(unit);
        assert_eq!(timed(&times, &format!("--time-unit {unit}")).prints(expected).stderr, "");
    }
    timed(&["45322", "45323"], "").prints("45322s\n45323s\n").says("give --time-unit spreadsheet");
    assert_eq!(timed(&["45322"], "--time-unit s").prints("45322s\n").stderr, "");
    let named = Scratch::new(PROGRAM).with("in.csv", "time_ms\n1500\n");
    named.run("run main.dsl --input tick=in.csv --time-field time-ms").refuses("--time-unit ms or s");
    named.run("run main.dsl --input tick=in.csv --time-field time-ms --time-unit ms").prints("1.5s\n");
}

#[test]
fn a_zone_places_local_dates_across_the_end_of_summer_time() {
    let night = ["2024-10-27 02:30", "2024-10-27 02:00", "2024-10-27 02:30", "2024-10-27 03:00"];
    timed(&night, "--time-zone CET-1CEST,M3.5.0,M10.5.0/3").prints("0s\n1800s\n3600s\n5400s\n");
    assert_eq!(timed(&night, "--time-zone Atlantis").status, 2);
}

#[test]
fn several_inputs_are_merged_by_time_from_the_earliest_first_record() {
    let scratch = Scratch::new(PROGRAM.replace("action show {", "action show { immediate;"))
        .with("a.csv", "name,at\na,2024-01-31 09:00:10\na,2024-01-31 09:00:30\n")
        .with("b.csv", "name;at\nb;31.01.2024 09:00:00\nb;31.01.2024 09:00:20\nb;31.01.2024 09:00:40\n")
        .with("unix.jsonl", "{\"concept\": \"tick\", \"name\": \"u\", \"at\": 1706688005}")
        .with("seconds.csv", "at\n5\n")
        .with("empty.jsonl", "");
    let run = "opportune run main.dsl --time-field at --input tick=a.csv --input";
    let merged = "b0s\na10s\nb20s\na30s\nb40s\n";
    scratch.shell(&format!("{run} tick=b.csv --input empty.jsonl")).prints(merged);
    scratch.shell(&format!("(sleep 0.1; cat b.csv) | {run} tick=-")).prints(merged);
    scratch.shell(&format!("{run} tick=<(cat b.csv)")).prints(merged);
    scratch.shell(&format!("{run} unix.jsonl")).refuses("give the missing zone with --time-zone");
    scratch.shell(&format!("{run} unix.jsonl --time-zone +01:00")).prints("u0s\na5s\na25s\n");
    scratch
        .shell(&format!("{run} tick=seconds.csv"))
        .refuses("`seconds.csv` starts with a number of seconds, but `a.csv`");
    assert_eq!(scratch.run("run main.dsl --input - --facts -").says("only once").status, 2);
    let typed = scratch.transcript("main.dsl --time-field at --input tick=a.csv --input tick=b.csv", &["run"]);
    assert!(typed.contains(merged), "{typed}");
}

#[test]
fn records_of_one_time_and_untimed_inputs_keep_the_order_of_the_options() {
    let rows = |name: &str| (0..3_000).fold("at,name\n".to_string(), |rows, at| rows + &format!("{},{name}\n", at / 2));
    let scratch = Scratch::new(
        "concept row { name: text }\naction end { on input-ended; effect { for @r: row { print @r.name } } }",
    )
    .with("a.csv", rows("a"))
    .with("b.csv", rows("b"));
    let run = "run main.dsl --input row=b.csv --input row=a.csv";
    scratch.run(&format!("{run} --time-field at")).prints(&"b\nb\na\na\n".repeat(1_500));
    scratch.run(run).prints(&("b\n".repeat(3_000) + &"a\n".repeat(3_000)));
}

#[test]
fn a_dated_run_prints_dates() {
    let program = "event tick
output event alarm { at: time, took: time }
action begin { on started; effect { print date(0s) } }
action ring { on tick; effect { emit alarm(at: now + 1d, took: 1.5s) } }";
    for (time, options, zero) in [
        ("31.01.2024 09:00", "", "31 09:00:00"),
        ("2024-01-31T09:00:00.25-05:30", "", "31 09:00:00.25-05:30"),
        ("1706691600", "", "31 09:00:00Z"),
        ("1706691600", "--time-zone +01:00", "31 10:00:00+01:00"),
    ] {
        let scratch = Scratch::new(program).with("in.csv", format!("at\n{time}\n"));
        let run = format!("main.dsl --time-field at {options} --input tick");
        let printed = |at: &str| format!("2024-01-{zero}\n{{\"concept\":\"alarm\",\"at\":{at},\"took\":1.5}}\n");
        scratch.shell(&format!("(sleep 0.05; cat in.csv) | opportune run {run}=-")).prints(&printed("86400"));
        let ran = scratch.run(&format!("run {run}=in.csv --dates at --trace --trace-json trace"));
        ran.prints(&printed(&format!("\"2024-02-01{}\"", &zero[2..]))).says(&format!("2024-01-{zero}\n       0s"));
        assert!(scratch.read("trace").contains(&format!(",\"date\":\"2024-01-{zero}\"}}")));
        assert!(scratch.transcript(&format!("{run}=in.csv"), &["reload", "date(0s)"]).contains(zero));
    }
    Scratch::new(program).run("run main.dsl --dates at").prints("0s\n").says("--dates did nothing");
    Scratch::new(program).run("run main.dsl --dates when").refuses("no field `when` that is a `time`");
}

#[test]
fn the_record_before_a_bad_one_has_its_effect() {
    assert_eq!(timed(&["1", "2", "soon"], "").refuses("in.csv:4:").stdout, "1s\n2s\n");
}
