//! The values of number and time literals.

/// A duration, or a moment on the run's clock, in microseconds.
pub type Micros = i64;

pub const SECOND: Micros = 1_000_000;
const UNITS: [(&str, Micros); 5] =
    [("ms", 1_000), ("s", SECOND), ("min", 60 * SECOND), ("h", 3_600 * SECOND), ("d", 86_400 * SECOND)];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Literal {
    None,
    Bool(bool),
    Int(i64),
    Number(f64),
    Time(Micros),
}

/// Reads `42`, `-2.5`, `1e-3` or `200ms`; the error says what is wrong with it.
pub fn number(written: &str) -> Result<Literal, String> {
    if let Ok(int) = written.parse() {
        return Ok(Literal::Int(int));
    }
    let plain = written.replace('_', "");
    let digits = plain.trim_end_matches(char::is_alphabetic);
    let unit = &plain[digits.len()..];
    let Ok(value) = digits.parse::<f64>() else {
        return Err(format!("`{written}` is neither a number nor a time"));
    };
    if !unit.is_empty() {
        let Some((_, scale)) = UNITS.iter().find(|(name, _)| *name == unit) else {
            return Err(format!("`{unit}` is not a unit of time; the units are `ms`, `s`, `min`, `h` and `d`"));
        };
        let micros = match digits.parse::<i64>() {
            Ok(whole) => whole.checked_mul(*scale),
            Err(_) => rounded(value * *scale as f64),
        };
        return micros.map(Literal::Time).ok_or_else(|| format!("`{written}` is too long for a `time`"));
    }
    if digits.contains(['.', 'e', 'E']) {
        return value.is_finite().then_some(Literal::Number(value)).ok_or(format!("`{written}` is too large"));
    }
    digits.parse().map(Literal::Int).map_err(|_| format!("`{written}` does not fit in an `int`, which has 64 bits"))
}

/// The nearest integer, halves away from zero, if it fits in 64 bits.
pub fn rounded(value: f64) -> Option<i64> {
    let whole = value.round();
    (whole >= i64::MIN as f64 && whole < i64::MAX as f64).then_some(whole as i64)
}

/// A time in seconds, in its shortest form and with no unit.
#[derive(Debug, Clone, Copy)]
pub struct Seconds(pub Micros);

impl std::fmt::Display for Seconds {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (size, second) = (self.0.unsigned_abs(), SECOND as u64);
        write!(f, "{}{}", if self.0 < 0 { "-" } else { "" }, size / second)?;
        match size % second {
            0 => Ok(()),
            fraction => write!(f, ".{}", format!("{fraction:06}").trim_end_matches('0')),
        }
    }
}
