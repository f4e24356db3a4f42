//! `opportune.Program`.

use crate::callbacks::{self, Callable, hold};
use crate::convert::Outcome;
use pyo3::prelude::*;
use pyo3::types::PyMapping;
use pyo3::{PyTraverseError, PyVisit};
use std::path::PathBuf;

/// A compiled program. Any number of agents and threads can share it.
#[pyclass(frozen, module = "opportune")]
pub struct Program {
    pub program: opportune::Program,
    pub natives: Vec<Callable>,
}

pub fn entries<'py>(mapping: Option<&Bound<'py, PyMapping>>) -> PyResult<Vec<(String, Bound<'py, PyAny>)>> {
    mapping.map_or(Ok(Vec::new()), |mapping| mapping.items()?.extract())
}

fn compile(
    py: Python,
    given: Option<&Bound<PyMapping>>,
    source: impl FnOnce(opportune::Compiler) -> opportune::Result<opportune::Program> + Send,
) -> Outcome<Program> {
    let (mut compiler, mut natives) = (opportune::Compiler::new(), Vec::new());
    for (name, function) in entries(given)? {
        compiler = compiler.native(&name, callbacks::native(hold(function, &name, &mut natives)?));
    }
    Ok(Program { program: py.detach(|| source(compiler))?, natives })
}

#[pymethods]
impl Program {
    #[new]
    #[pyo3(signature = (text, *, name = "<program>", natives = None))]
    fn new(py: Python, text: &str, name: &str, natives: Option<&Bound<PyMapping>>) -> Outcome<Self> {
        compile(py, natives, |compiler| compiler.text(name, text))
    }

    /// Compiles a file, with the files that it uses.
    #[staticmethod]
    #[pyo3(signature = (path, *, natives = None))]
    fn from_path(py: Python, path: PathBuf, natives: Option<&Bound<PyMapping>>) -> Outcome<Self> {
        compile(py, natives, |compiler| compiler.path(path))
    }

    /// What the checker warns of, each with its excerpt.
    #[getter]
    fn warnings(&self) -> Vec<String> {
        self.program.warnings().to_vec()
    }

    fn __repr__(&self) -> String {
        format!("<opportune.{:?}>", self.program)
    }

    fn __traverse__(&self, visit: PyVisit) -> Result<(), PyTraverseError> {
        self.natives.iter().try_for_each(|native| visit.call(&**native))
    }
}
