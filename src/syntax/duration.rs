//! Lengths of time, as in `5s`.

/// In microseconds. A bare number counts milliseconds, as in `.wait`.
pub(crate) fn parse_time(text: &str) -> Option<u64> {
    const UNITS: [(&str, f64); 8] = [
        ("us", 1.0),
        ("", 1e3),
        ("ms", 1e3),
        ("s", 1e6),
        ("m", 6e7),
        ("min", 6e7),
        ("h", 3.6e9),
        ("d", 8.64e10),
    ];
    let (number, unit) = text.split_at(
        text.find(|c: char| !c.is_ascii_digit() && c != '.')
            .unwrap_or(text.len()),
    );
    let scale = UNITS
        .iter()
        .find(|(name, _)| *name == unit.trim())
        .map(|(_, scale)| scale);
    let micros = number
        .parse::<f64>()
        .ok()
        .zip(scale)
        .map(|(number, scale)| number * scale);
    micros
        .filter(|micros| *micros < 1e18)
        .map(|micros| micros.round() as u64)
}
