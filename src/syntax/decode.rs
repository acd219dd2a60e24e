//! From the bytes of a file, as people save it, to text.

use std::sync::Arc;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::Diagnostic;
use crate::term::Source;

/// Reads UTF-8, UTF-16 and the older encodings that `chardetng` knows, with any kind of line end.
pub(crate) fn decode(name: &str, bytes: &[u8]) -> Result<Arc<Source>, Diagnostic> {
    let (text, encoding, damaged) = encoding_of(bytes).decode(bytes);
    let text = if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n")
    } else {
        text.into()
    };
    if text.contains('\0') {
        return Err(
            Diagnostic::error(format!("{name} is not a text file: it holds NUL bytes"))
                .hint("save it as UTF-8"),
        );
    }
    let source = Source::new(name, text);
    match source.text.find('\u{FFFD}') {
        Some(at) if damaged => Err(Diagnostic::error(format!(
            "{name} is not valid {}",
            encoding.name()
        ))
        .at(
            &source.span(at..at + '\u{FFFD}'.len_utf8()),
            "these bytes are no character",
        )
        .hint("the file is cut short or mixes encodings; save it as UTF-8")),
        _ => Ok(source),
    }
}

/// A byte-order mark overrides this.
fn encoding_of(bytes: &[u8]) -> &'static Encoding {
    match bytes {
        // The detector never answers UTF-16, and files without the mark must go on loading.
        [first, 0, _, 0, ..] if *first != 0 => UTF_16LE,
        [0, second, 0, ..] if *second != 0 => UTF_16BE,
        // Stray bytes beside real UTF-8 are reported, where the detector would garble the whole file.
        _ if bytes.utf8_chunks().any(|chunk| !chunk.valid().is_ascii()) => UTF_8,
        _ => {
            let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
            detector.feed(bytes, true);
            // A western domain favours Windows-1252. Without one, a lone `fête` is read as `fęte`.
            detector.guess(Some(b"uk"), Utf8Detection::Allow)
        }
    }
}

#[cfg(test)]
mod tests {
    use encoding_rs::{WINDOWS_1251, WINDOWS_1252};

    use super::decode;

    #[test]
    fn every_usual_encoding_gives_the_same_text() {
        let text = "a(\"é\").\nb.";
        let utf16 = |mark: &str, order: fn(u16) -> [u8; 2]| -> Vec<u8> {
            format!("{mark}{text}")
                .encode_utf16()
                .flat_map(order)
                .collect()
        };
        for bytes in [
            text.as_bytes().to_vec(),
            format!("\u{FEFF}{text}").into_bytes(),
            text.replace('\n', "\r\n").into_bytes(),
            text.replace('\n', "\r").into_bytes(),
            b"a(\"\xE9\").\nb.".to_vec(),
            utf16("\u{FEFF}", u16::to_le_bytes),
            utf16("\u{FEFF}", u16::to_be_bytes),
            utf16("", u16::to_le_bytes),
            utf16("", u16::to_be_bytes),
        ] {
            assert_eq!(decode("a.asl", &bytes).unwrap().text, text);
        }
    }

    #[test]
    fn every_lone_character_of_windows_1252_is_read_as_that() {
        for byte in 0x80..=0xFF {
            for (before, after) in [("", ""), ("ab", ""), ("", "cd"), ("ab", "cd")] {
                let (start, end) = (format!("a(\"{before}"), format!("{after}\")."));
                let bytes = [start.as_bytes(), &[byte], end.as_bytes()].concat();
                let (text, ..) = WINDOWS_1252.decode(&bytes);
                if !text.contains(char::is_control) {
                    assert_eq!(decode("a.asl", &bytes).unwrap().text, text);
                }
            }
        }
    }

    #[test]
    fn text_in_another_alphabet_is_not_taken_for_latin_1() {
        let text = "a(\"Привет, мир\").";
        assert_eq!(
            decode("a.asl", &WINDOWS_1251.encode(text).0).unwrap().text,
            text
        );
    }

    #[test]
    fn mixed_encodings_and_binary_files_are_refused() {
        let error = |bytes: &[u8]| decode("a.asl", bytes).err().unwrap().to_string();
        assert!(
            error(b"a(\"\xC3\xA9\").\nb(\"\xE9\").")
                .starts_with("a.asl:2:4: a.asl is not valid UTF-8")
        );
        assert!(error(b"PK\x03\x04\0\0\0").contains("not a text file"));
    }
}
