//! Calls back into Python, and carries errors both ways.

use std::sync::{Arc, Mutex};

use pyo3::exceptions::PyException;
use pyo3::prelude::*;

use crate::environment::Guest;
use crate::syntax::Diagnostic;
use crate::threads::locked;

pyo3::create_exception!(
    ragent,
    Error,
    PyException,
    "What ragent refuses or fails at, in its own words."
);

pub(super) fn refuse(why: impl ToString) -> PyErr {
    Error::new_err(why.to_string())
}

/// Gives the warnings, unless there is an error.
pub(super) fn warnings_in(diagnostics: Vec<Diagnostic>) -> PyResult<Vec<String>> {
    let (errors, warnings): (Vec<_>, Vec<_>) =
        diagnostics.into_iter().partition(Diagnostic::is_error);
    let texts = |all: Vec<Diagnostic>| Vec::from_iter(all.iter().map(ToString::to_string));
    match errors.is_empty() {
        true => Ok(texts(warnings)),
        false => Err(refuse(texts(errors).join("\n"))),
    }
}

/// The first exception of a callback. It is raised again when the call from Python ends.
#[derive(Clone, Default)]
pub(super) struct Raised(Arc<Mutex<Option<PyErr>>>);

impl Raised {
    /// The error is the text of the exception, which is kept.
    pub fn catch<T>(&self, call: impl FnOnce(Python) -> PyResult<T>) -> Result<T, String> {
        Python::attach(call).map_err(|error| {
            let text = error.to_string();
            locked(&self.0).get_or_insert(error);
            text
        })
    }

    pub fn has_any(&self) -> bool {
        locked(&self.0).is_some()
    }

    pub fn raise(&self) -> PyResult<()> {
        let error = locked(&self.0).take();
        error.map_or(Ok(()), Err)
    }
}

/// A `_Guest` of the Python package.
pub(super) struct PythonGuest {
    pub object: Py<PyAny>,
    pub raised: Raised,
}

impl Guest for PythonGuest {
    fn exchange(&self, line: &str) -> Result<Vec<String>, String> {
        (self.raised).catch(|py| {
            self.object
                .call_method1(py, "exchange", (line,))?
                .extract(py)
        })
    }

    fn answer(&self, line: &str) -> Result<String, String> {
        (self.raised).catch(|py| self.object.call_method1(py, "answer", (line,))?.extract(py))
    }
}
