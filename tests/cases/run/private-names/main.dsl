# Each file has its own private names.
use "a.dsl"
use "b.dsl"
private fn word() -> text = "main"
private concept note
action go { on started; effect { print "{from-a()} {from-b()} {word()} {count(note())}" } }
