# The operator's log.

## Prints a line under the time since the run began, as in `4d 09:05`.
fn note(@line: text) {
  let @minutes = floor(now / 1min)
  print "{div(@minutes, 24 * 60)}d {two-digits(div(@minutes, 60) % 24)}:{two-digits(@minutes % 60)}\t{@line}"
}

private fn two-digits(@n: int) -> text = if @n < 10 then "0{@n}" else "{@n}"
