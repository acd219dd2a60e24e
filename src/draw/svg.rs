//! Writes SVG. All text goes through here, and so stays text.

use std::fmt::Write;

use unicode_width::UnicodeWidthChar;

/// Of the 12-pixel monospace font, in which widths can be known without the font.
const CHARACTER_WIDTH: f64 = 7.25;
pub(super) const LINE_HEIGHT: f64 = 16.0;
/// Longer text is cut short, and shown whole as a tooltip.
const LONGEST_LABEL: usize = 64;
const MARGIN: f64 = 16.0;
const TITLE_HEIGHT: f64 = 26.0;

pub(crate) const INK: &str = "#1f2933";
pub(crate) const FAINT: &str = "#8793a0";
pub(crate) const ALARM: &str = "#c62828";
/// Pairs of a line colour and a fill.
const TONES: [(&str, &str); 8] = [
    ("#1f5fa8", "#e6f0fb"),
    ("#a85a00", "#fdf0dd"),
    ("#1b7a4b", "#e3f5ea"),
    ("#7a3fa8", "#f2e9fa"),
    ("#0a7480", "#e0f4f6"),
    ("#a83270", "#fbe8f2"),
    ("#66701a", "#f3f5dc"),
    ("#4a5568", "#edf0f4"),
];

pub(super) type Point = (f64, f64);

pub(crate) fn tone(number: usize) -> (&'static str, &'static str) {
    TONES[number % TONES.len()]
}

/// Characters that XML forbids, or that would break or reorder a line, become visible marks.
pub(super) fn printable(c: char) -> char {
    match c {
        '\n' | '\r' | '\u{2028}' | '\u{2029}' => '↵',
        '\t' => ' ',
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}' => '\u{fffd}',
        _ if c.is_control() => '\u{fffd}',
        _ => c,
    }
}

/// Keeps right-to-left text inside its quotes. Otherwise it takes the commas and numbers after it along, and swaps arguments.
pub(super) fn in_written_order(text: &str) -> String {
    let is_right_to_left = |c| matches!(c, '\u{590}'..='\u{8ff}' | '\u{fb1d}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}' | '\u{10800}'..='\u{10fff}' | '\u{1e800}'..='\u{1efff}' | '\u{200f}');
    match text.contains(is_right_to_left) {
        true => text
            .replace('"', "\u{200e}\"\u{200e}")
            .replace('\'', "\u{200e}'\u{200e}"),
        false => text.into(),
    }
}

pub(super) fn shortened(text: &str) -> String {
    let is_long = text.chars().nth(LONGEST_LABEL).is_some();
    text.chars()
        .take(LONGEST_LABEL - usize::from(is_long))
        .map(printable)
        .chain(is_long.then_some('…'))
        .collect()
}

fn whole_width(text: &str) -> f64 {
    text.chars()
        .map(|c| printable(c).width().unwrap_or(1))
        .sum::<usize>() as f64
        * CHARACTER_WIDTH
}

pub(super) fn width(text: &str) -> f64 {
    whole_width(&shortened(text))
}

/// The font for other scripts is not known, so such text is told how wide to be.
fn fitting(text: &str, width: f64) -> String {
    match text.chars().all(|c| c < '\u{370}' || "…→↵".contains(c)) {
        true => String::new(),
        false => format!(r#" textLength="{width:.1}" lengthAdjust="spacingAndGlyphs""#),
    }
}

fn escaped(text: &str) -> String {
    let text = String::from_iter(in_written_order(text).chars().map(printable));
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
}

/// Joins items with commas, into lines of about this many characters.
pub(crate) fn wrapped(
    lead: &str,
    items: impl IntoIterator<Item = impl AsRef<str>>,
    length: usize,
) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for item in items {
        let item = item.as_ref();
        match lines.last_mut() {
            None => lines.push(format!("{lead}{item}")),
            Some(line) if line.len() + item.len() + 2 <= length => *line += &format!(", {item}"),
            Some(line) => {
                line.push(',');
                lines.push(item.into());
            }
        }
    }
    lines
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Dash {
    #[default]
    Solid,
    Dashed,
    Dotted,
}

#[derive(Clone, Copy)]
pub(crate) struct Pen {
    pub colour: &'static str,
    pub dash: Dash,
    pub is_bold: bool,
}

impl Pen {
    pub fn new(colour: &'static str) -> Pen {
        Pen {
            colour,
            dash: Dash::Solid,
            is_bold: false,
        }
    }

    pub fn with(self, dash: Dash) -> Pen {
        Pen { dash, ..self }
    }

    pub fn thickness(self) -> f64 {
        if self.is_bold { 3.0 } else { 1.3 }
    }

    fn attributes(self) -> String {
        let dash = match self.dash {
            Dash::Solid => "",
            Dash::Dashed => r#" stroke-dasharray="6 4""#,
            Dash::Dotted => r#" stroke-dasharray="2 3""#,
        };
        format!(
            r#"stroke="{}" stroke-width="{}"{dash}"#,
            self.colour,
            self.thickness()
        )
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Anchor {
    Start,
    Middle,
    End,
}

/// One diagram with its title. Text is drawn over all lines.
#[derive(Default)]
pub(super) struct Panel {
    pub title: String,
    pub caption: Vec<String>,
    pub size: Point,
    shapes: String,
    texts: String,
}

impl Panel {
    pub fn new(title: &str, caption: &[String]) -> Panel {
        Panel {
            title: title.into(),
            caption: caption.into(),
            ..Panel::default()
        }
    }

    pub fn rectangle(
        &mut self,
        (x, y): Point,
        (width, height): Point,
        radius: f64,
        pen: Pen,
        fill: &str,
    ) {
        let _ = writeln!(
            self.shapes,
            r#"<rect x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}" rx="{radius}" fill="{fill}" {}/>"#,
            pen.attributes()
        );
    }

    pub fn path(&mut self, data: &str, pen: Pen) {
        let _ = writeln!(
            self.shapes,
            r#"<path d="{data}" fill="none" {}/>"#,
            pen.attributes()
        );
    }

    pub fn line(&mut self, points: &[Point], pen: Pen) {
        let points: Vec<_> = points
            .iter()
            .map(|(x, y)| format!("{x:.1} {y:.1}"))
            .collect();
        self.path(&format!("M{}", points.join(" L")), pen);
    }

    /// The open head of an asynchronous message.
    pub fn arrowhead(&mut self, from: Point, tip: Point, colour: &'static str) {
        let angle = (from.1 - tip.1).atan2(from.0 - tip.0);
        let barb = |turn: f64| {
            (
                tip.0 + 9.0 * (angle + turn).cos(),
                tip.1 + 9.0 * (angle + turn).sin(),
            )
        };
        self.line(&[barb(0.42), tip, barb(-0.42)], Pen::new(colour));
    }

    /// `y` is the middle of the line.
    pub fn text(&mut self, (x, y): Point, anchor: Anchor, colour: &str, class: &str, text: &str) {
        let anchor = match anchor {
            Anchor::Start => "start",
            Anchor::Middle => "middle",
            Anchor::End => "end",
        };
        let (shown, whole) = (escaped(&shortened(text)), escaped(text));
        let tooltip = if shown == whole {
            String::new()
        } else {
            format!("<title>{whole}</title>")
        };
        let _ = writeln!(
            self.texts,
            r#"<text x="{x:.1}" y="{:.1}" text-anchor="{anchor}" fill="{colour}" class="{class}"{}>{shown}{tooltip}</text>"#,
            y + 4.0,
            fitting(&shortened(text), width(text))
        );
    }
}

const STYLE: &str = "text{font:12px ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace;white-space:pre}\
    .name,.title{font-weight:bold}.title{font-size:14px}.lifeline{text-decoration:underline}\
    .label{paint-order:stroke;stroke:#fff;stroke-width:4px;stroke-linejoin:round}";

/// On a page of A4 or Letter, the text of a picture this wide is still 6 points high.
pub(super) const PRINTABLE_WIDTH: f64 = 1050.0;

pub(super) fn document(panels: &[Panel]) -> String {
    let (mut body, mut right, mut top) = (String::new(), 0.0_f64, MARGIN);
    for panel in panels {
        let _ = writeln!(
            body,
            r#"<text x="{MARGIN}" y="{}" fill="{INK}" class="title">{}</text>"#,
            top + 12.0,
            escaped(&panel.title)
        );
        top += TITLE_HEIGHT;
        let _ = writeln!(
            body,
            "<g transform=\"translate({MARGIN} {top})\">\n{}{}</g>",
            panel.shapes, panel.texts
        );
        top += panel.size.1.ceil() + 6.0;
        for line in &panel.caption {
            top += LINE_HEIGHT;
            let _ = writeln!(
                body,
                r##"<text x="{MARGIN}" y="{top}" fill="#5c6875">{}</text>"##,
                escaped(line)
            );
        }
        let widths = panel.caption.iter().map(|line| whole_width(line));
        right = (widths.chain([panel.size.0, whole_width(&panel.title) * 14.0 / 12.0]))
            .fold(right, f64::max);
        top += MARGIN;
    }
    let right = right.ceil() + 2.0 * MARGIN;
    let title = escaped(panels.first().map_or("", |panel| &panel.title));
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{right}\" height=\"{top}\" viewBox=\"0 0 {right} {top}\" role=\"img\">\n\
        <title>{title}</title>\n<style>{STYLE}</style>\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n{body}</svg>\n"
    )
}
