//! The module `ragent._native`.

use std::ffi::OsString;

use pyo3::prelude::*;

use super::guest::{Error, refuse};
use crate::environment::{parse_value, to_json};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("Error", module.py().get_type::<Error>())?;
    module.add("version", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<super::system::Native>()?;
    module.add_function(wrap_pyfunction!(super::sweep::sweep, module)?)?;
    module.add_function(wrap_pyfunction!(super::sweep::runs, module)?)?;
    module.add_function(wrap_pyfunction!(command, module)?)?;
    module.add_function(wrap_pyfunction!(parse, module)?)
}

#[pyfunction]
fn command(py: Python, arguments: Vec<OsString>) -> u8 {
    py.detach(|| crate::cli::execute(arguments))
}

#[pyfunction]
fn parse(text: &str) -> PyResult<String> {
    Ok(to_json(&parse_value(text).map_err(refuse)?).to_string())
}
