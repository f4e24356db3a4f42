//! `opportune._native`: the `opportune` crate, for Python. `_native.pyi` has its types.

#[cfg(all(feature = "wheel", panic = "abort"))]
compile_error!("a panic must unwind, or it ends the Python process");

mod agent;
mod callbacks;
mod convert;
mod program;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{agent::Agent, program::Program};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
