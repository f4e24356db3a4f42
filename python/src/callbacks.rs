//! Python callables, as the engine's callbacks.

use crate::convert::{Outcome, Raise, glue, to_python, to_value};
use opportune::{Failure, Value};
use pyo3::exceptions::PyException;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use serde::Serialize;
use std::cell::RefCell;
use std::sync::Arc;

thread_local! {
    /// What a callback raised that must reach the caller as it is, such as `KeyboardInterrupt`.
    static ESCAPING: RefCell<Option<PyErr>> = const { RefCell::new(None) };
    /// What a native function raised last, with the reason that the engine was given.
    static CAUSE: RefCell<Option<(String, PyErr)>> = const { RefCell::new(None) };
}

/// A callable that a closure holds, and that its owner shows to the garbage collector.
pub type Callable = Arc<Py<PyAny>>;

pub fn hold(callable: Bound<PyAny>, name: &str, held: &mut Vec<Callable>) -> Outcome<Callable> {
    if !callable.is_callable() {
        return Err(Raise::usage(format!("what is given for `{name}` is not callable")));
    }
    Ok(held.push_mut(Arc::new(callable.unbind())).clone())
}

pub fn is_escaping() -> bool {
    ESCAPING.with_borrow(Option::is_some)
}

/// The outcome, unless a callback has raised something that goes before it.
pub fn or_escaping<T>(outcome: Outcome<T>) -> Outcome<T> {
    ESCAPING.take().map_or(outcome, |error| Err(error.into()))
}

fn escape(error: PyErr) {
    ESCAPING.set(ESCAPING.take().or(Some(error)));
}

pub fn take_cause(error: &opportune::Error) -> Option<PyErr> {
    CAUSE.take().filter(|(reason, _)| error.message().ends_with(reason)).map(|(_, cause)| cause)
}

/// The callback's result, or the reason why its step fails. `note` hears of an ordinary exception.
fn conclude(py: Python, result: PyResult<Bound<PyAny>>, note: impl FnOnce(PyErr)) -> Result<Value, Failure> {
    result.and_then(|result| Ok(to_value(&result)?)).map_err(|error| {
        let reason = error.to_string();
        if error.is_instance_of::<PyException>(py) {
            note(error)
        } else {
            escape(error)
        }
        reason.into()
    })
}

pub fn native(function: Callable) -> impl Fn(Vec<Value>) -> Result<Value, Failure> + Send + Sync {
    move |arguments| {
        Python::attach(|py| {
            let arguments = arguments.iter().map(|argument| to_python(py, argument)).collect::<PyResult<Vec<_>>>();
            let result = arguments.and_then(|arguments| function.bind(py).call1(PyTuple::new(py, arguments)?));
            conclude(py, result, |error| CAUSE.set(Some((error.to_string(), error))))
        })
    }
}

pub fn external(action: String, function: Callable) -> impl FnMut(Value) -> Result<Value, Failure> + Send {
    move |arguments| {
        Python::attach(|py| {
            let result =
                to_python(py, &arguments).and_then(|arguments| glue(intern!(py, "call"), (&*function, arguments)));
            conclude(py, result, |error| {
                glue(intern!(py, "log_failure"), (&action, error.into_value(py))).map_or_else(escape, drop)
            })
        })
    }
}

/// An exception in a listener stops the run between two cycles, and reaches the caller.
pub fn listener<T: Serialize + ?Sized>(function: Callable) -> impl FnMut(&T) + Send {
    move |news| {
        Python::attach(|py| to_python(py, &news).and_then(|news| function.call1(py, (news,))).map_or_else(escape, drop))
    }
}
