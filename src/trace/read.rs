//! Reads a trace back.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use super::{Event, FORMAT, Header, Record, VERSION};
use crate::syntax::Diagnostic;

/// Far above any line that a run writes, so that a file with no line ends is not taken in whole.
const LONGEST_LINE: u64 = 256 << 20;
const LONGEST_HEADER: u64 = 1 << 16;

/// Gives each record to `take`. The result is a warning if the last line was cut short.
pub(crate) fn read(
    path: &Path,
    mut take: impl FnMut(Record),
) -> Result<Option<Diagnostic>, Diagnostic> {
    let name = path.display();
    let cannot = |why: std::io::Error| Diagnostic::error(format!("cannot read {name}: {why}"));
    let mut file = BufReader::new(std::fs::File::open(path).map_err(cannot)?);
    let mut line = Vec::new();
    file.by_ref()
        .take(LONGEST_HEADER)
        .read_until(b'\n', &mut line)
        .map_err(cannot)?;
    let header = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
    match serde_json::from_slice::<Header>(header)
        .ok()
        .filter(|header| header.format == FORMAT)
    {
        None => {
            let error = Diagnostic::error(format!("{name} is not a trace"));
            return Err(error.hint("`ragent run --trace FILE` writes one"));
        }
        Some(Header { version, .. }) if version != VERSION => {
            return Err(Diagnostic::error(format!(
                "{name} is a trace of version {version}, and this ragent reads version {VERSION}"
            )));
        }
        Some(header) => take(Record::new(0, "", Event::Begin(header.beginning))),
    }
    for number in 2_u64.. {
        line.clear();
        let length = file
            .by_ref()
            .take(LONGEST_LINE)
            .read_until(b'\n', &mut line)
            .map_err(cannot)?;
        match serde_json::from_slice(&line) {
            _ if length == 0 => break,
            _ if length as u64 == LONGEST_LINE => {
                return Err(Diagnostic::error(format!(
                    "{name}:{number}: this line is longer than {LONGEST_LINE} bytes"
                )));
            }
            Ok(record) => take(record),
            Err(_) if line.trim_ascii().is_empty() => {}
            Err(why) if why.is_eof() && !line.ends_with(b"\n") => {
                take(Record::new(0, "", Event::Cut));
                return Ok(Some(Diagnostic::warning(format!(
                    "{name}:{number}: the trace ends in the middle of this line"
                ))));
            }
            Err(why) => {
                let cause = why.to_string();
                let cause = cause
                    .rsplit_once(" at line ")
                    .map_or(&*cause, |(cause, _)| cause);
                return Err(Diagnostic::error(format!(
                    "{name}:{number}:{}: this is no event of a trace: {cause}",
                    why.column()
                )));
            }
        }
    }
    Ok(None)
}
