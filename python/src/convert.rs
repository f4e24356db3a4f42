//! Values and errors, between Python and the engine.

use opportune::{ErrorKind, Value};
use pyo3::call::PyCallArgs;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};
use serde::Serialize;
use std::time::Duration;

/// Also what stops a list that holds itself.
const DEEPEST: u32 = 100;

/// Calls a function or a class of the package's Python half.
pub fn glue<'py>(name: &Bound<'py, PyString>, arguments: impl PyCallArgs<'py>) -> PyResult<Bound<'py, PyAny>> {
    static MODULE: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    let py = name.py();
    MODULE
        .get_or_try_init(py, || py.import("opportune._glue").map(Bound::unbind))?
        .bind(py)
        .call_method1(name, arguments)
}

/// An error of either side, so that `?` takes both.
pub struct Raise(pub PyErr);

pub type Outcome<T> = Result<T, Raise>;

impl Raise {
    fn new(class: &str, text: String, error: Option<&opportune::Error>) -> Self {
        let place = error.and_then(opportune::Error::place).map(|place| (&place.file, place.line, place.column));
        Python::attach(|py| {
            let arguments = (text, error.map(opportune::Error::message), place);
            let made = py.import("opportune._errors").and_then(|errors| errors.call_method1(class, arguments));
            Self(made.map_or_else(|error| error, PyErr::from_value))
        })
    }

    pub fn data(problem: impl Into<String>) -> Self {
        Self::new("DataError", problem.into(), None)
    }

    pub fn usage(problem: impl Into<String>) -> Self {
        Self::new("UsageError", problem.into(), None)
    }
}

impl From<opportune::Error> for Raise {
    fn from(error: opportune::Error) -> Self {
        let class = match error.kind() {
            ErrorKind::Compile => "CompileError",
            ErrorKind::Data => "DataError",
            ErrorKind::Run => "RunError",
            ErrorKind::Fatal => "FatalError",
            ErrorKind::Snapshot => "SnapshotError",
            _ => "UsageError",
        };
        let raise = Self::new(class, error.to_string(), Some(&error));
        Python::attach(|py| raise.0.set_cause(py, crate::callbacks::take_cause(&error)));
        raise
    }
}

impl From<PyErr> for Raise {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<Raise> for PyErr {
    fn from(raise: Raise) -> Self {
        raise.0
    }
}

pub fn to_value(object: &Bound<PyAny>) -> Outcome<Value> {
    convert(object, 0)
}

/// The fields of a dict or a dataclass, or else keyword arguments.
pub fn to_fields(fields: Option<&Bound<PyAny>>, named: Option<&Bound<PyDict>>) -> Outcome<Value> {
    match (fields, named.filter(|named| !named.is_empty())) {
        (Some(_), Some(_)) => Err(Raise::usage("give the fields as one object or as keywords, not both")),
        (fields, named) => fields.or(named.map(Bound::as_any)).map_or(Ok(Value::Null), to_value),
    }
}

fn convert(object: &Bound<PyAny>, depth: u32) -> Outcome<Value> {
    let inner = |item: &Bound<PyAny>| match depth {
        DEEPEST.. => Err(Raise::data(format!("this value nests more than {DEEPEST} deep"))),
        _ => convert(item, depth + 1),
    };
    Ok(if let Ok(int) = object.cast_exact::<PyInt>() {
        int.extract().map(Value::Int).map_err(|_| Raise::data("this integer does not fit 64 bits"))?
    } else if let Ok(number) = object.cast_exact::<PyFloat>() {
        Value::Number(number.value())
    } else if let Ok(text) = object.cast::<PyString>() {
        Value::Text(text.to_str().map_err(|error| Raise::data(error.to_string()))?.into())
    } else if let Ok(truth) = object.cast::<PyBool>() {
        Value::Bool(truth.is_true())
    } else if object.is_none() {
        Value::Null
    } else if let Ok(dict) = object.cast::<PyDict>() {
        let mut fields = Vec::with_capacity(dict.len());
        for (name, value) in dict {
            let name = name.cast::<PyString>().map_err(|_| Raise::data(format!("the key {name:?} is not a `str`")))?;
            fields.push((name.to_str()?.into(), inner(&value)?));
        }
        Value::Fields(fields.into())
    } else if object.is_exact_instance_of::<PyList>() || object.is_exact_instance_of::<PyTuple>() {
        Value::List(object.try_iter()?.map(|item| inner(&item?)).collect::<Outcome<_>>()?)
    } else {
        let py = object.py();
        let names = glue(intern!(py, "field_names"), (object.get_type(),))?;
        let Ok(names) = names.cast::<PyTuple>() else { return inner(&glue(intern!(py, "simplified"), (object,))?) };
        let mut fields = Vec::with_capacity(names.len());
        for name in names {
            let name = name.cast_into::<PyString>().map_err(PyErr::from)?;
            fields.push((name.to_str()?.into(), inner(&object.getattr(&name)?)?));
        }
        Value::Fields(fields.into())
    })
}

pub fn to_python<'py>(py: Python<'py>, value: &impl Serialize) -> PyResult<Bound<'py, PyAny>> {
    Ok(pythonize::pythonize(py, value)?)
}

/// As plain data, or as the type `into`.
pub fn typed<'py>(py: Python<'py>, value: &Value, into: Option<&Bound<'py, PyAny>>) -> Outcome<Bound<'py, PyAny>> {
    let plain = to_python(py, value)?;
    Ok(into.map_or(Ok(plain.clone()), |into| glue(intern!(py, "typed"), (plain, into)))?)
}

pub fn each_typed<'py>(
    py: Python<'py>,
    values: &[Value],
    into: Option<&Bound<'py, PyAny>>,
) -> Outcome<Vec<Bound<'py, PyAny>>> {
    values.iter().map(|value| typed(py, value, into)).collect()
}

/// Seconds, or a `timedelta`.
pub fn to_duration(time: &Bound<PyAny>) -> Outcome<Duration> {
    let seconds = match to_value(time)? {
        Value::Int(seconds) => seconds as f64,
        Value::Number(seconds) => seconds,
        _ => f64::NAN,
    };
    Duration::try_from_secs_f64(seconds)
        .map_err(|_| Raise::data(format!("{time:?} is not a number of seconds from 0 on")))
}
