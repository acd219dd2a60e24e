//! An Agent UML sequence diagram.
//!
//! An arrow runs level under its label. If it arrives later, it then slopes down, across any arrow that overtakes it.

use super::sequence::{Arrival, MarkKind, Message, Note, Sequence};
use super::svg::{
    ALARM, Anchor, Dash, FAINT, INK, LINE_HEIGHT, PRINTABLE_WIDTH, Panel, Pen, Point, shortened,
    tone, width,
};

const HEADING: f64 = 30.0;
const ROW: f64 = 26.0;
/// The width of the sloping part of a late arrow.
const DIVE: f64 = 60.0;
const LOOP: f64 = 28.0;
const PADDING: f64 = 10.0;
const SHORTEST_LINE: usize = 14;
const LINE_LENGTHS: [usize; 4] = [usize::MAX, 36, 26, 20];

pub(super) fn draw(sequence: &Sequence) -> Panel {
    let mut panel = Panel::new(&sequence.title, &sequence.caption);
    // A picture that is too wide to print grows downwards instead.
    let fits = |length: &usize| columns(sequence, *length).1 <= PRINTABLE_WIDTH;
    let length = LINE_LENGTHS.into_iter().find(fits).unwrap_or(SHORTEST_LINE);
    let (ys, (xs, right)) = (heights(sequence, length), columns(sequence, length));
    let bottom = ys.last().unwrap_or(&HEADING) + ROW;
    panel.size = (right, bottom);
    for (name, &x) in sequence.lifelines.iter().zip(&xs) {
        let wide = width(name) + 2.0 * PADDING;
        panel.line(
            &[(x, HEADING), (x, bottom)],
            Pen::new(FAINT).with(Dash::Dashed),
        );
        panel.rectangle(
            (x - wide / 2.0, 0.0),
            (wide, HEADING),
            0.0,
            Pen::new(INK),
            "#f1f4f7",
        );
        panel.text((x, HEADING / 2.0), Anchor::Middle, INK, "lifeline", name);
    }
    let mut departures = vec![(0.0, false); sequence.messages.len()];
    for (mark, &y) in sequence.marks.iter().zip(&ys) {
        let x = xs[mark.lifeline];
        match &mark.kind {
            MarkKind::Send(id) => {
                let message = &sequence.messages[*id];
                departures[*id].0 = y;
                let (anchor, x) = if message.to < message.from {
                    (Anchor::End, x - 8.0)
                } else {
                    (Anchor::Start, x + 8.0)
                };
                for (above, line) in lines(&message.label, length).iter().rev().enumerate() {
                    let y = y - 9.0 - above as f64 * LINE_HEIGHT;
                    panel.text((x, y), anchor, pen(message).colour, "label", line);
                }
            }
            MarkKind::Receive(id, arrival) => {
                let message = &sequence.messages[*id];
                departures[*id].1 = true;
                arrow(
                    &mut panel,
                    message,
                    (xs[message.from], departures[*id].0),
                    (x, y),
                    *arrival,
                );
            }
            MarkKind::Note(Note { text, is_fault, .. }) => {
                let (ink, paper) = if *is_fault {
                    (ALARM, "#fdecec")
                } else {
                    (INK, "#f3f4f6")
                };
                panel.rectangle(
                    (x - 6.0, y - 14.0),
                    (width(text) + 12.0, 20.0),
                    2.0,
                    Pen::new(ink),
                    paper,
                );
                panel.text((x, y - 4.0), Anchor::Start, ink, "note", text);
            }
        }
    }
    for (message, (y, _)) in sequence
        .messages
        .iter()
        .zip(departures)
        .filter(|(_, (_, has_arrived))| !has_arrived)
    {
        let (from, to) = (xs[message.from], xs[message.to]);
        let x = if from == to {
            from + LOOP
        } else {
            to - (to - from).signum() * DIVE / 2.0
        };
        if message.may_arrive_unseen {
            let dots = x - (x - from).signum() * DIVE / 3.0;
            panel.line(&[(from, y), (dots, y)], pen(message));
            panel.line(&[(dots, y), (x, y)], pen(message).with(Dash::Dotted));
            continue;
        }
        panel.line(&[(from, y), (x, y)], pen(message));
        [-5.0, 5.0]
            .into_iter()
            .for_each(|up| panel.line(&[(x - 5.0, y - up), (x + 5.0, y + up)], Pen::new(ALARM)));
    }
    panel
}

fn pen(message: &Message) -> Pen {
    let pen = Pen::new(message.enactment.map_or(INK, |enactment| tone(enactment).0));
    if message.is_reply {
        pen.with(Dash::Dashed)
    } else {
        pen
    }
}

fn arrow(panel: &mut Panel, message: &Message, start: Point, end: Point, arrival: Arrival) {
    let side = if message.to > message.from { 1.0 } else { -1.0 };
    let bends = match message.from == message.to {
        true => vec![(start.0 + LOOP, start.1), (start.0 + LOOP, end.1)],
        false => vec![(end.0 - side * DIVE, start.1)],
    };
    let pen = if arrival == Arrival::Duplicate {
        pen(message).with(Dash::Dotted)
    } else {
        pen(message)
    };
    panel.line(&[&[start], &bends[..], &[end]].concat(), pen);
    panel.arrowhead(bends[bends.len() - 1], end, pen.colour);
    if let Some(remark) = arrival.remark() {
        let anchor = if side > 0.0 {
            Anchor::End
        } else {
            Anchor::Start
        };
        panel.text(
            (end.0 - side * 18.0, end.1 + 2.0),
            anchor,
            ALARM,
            "label",
            remark,
        );
    }
}

/// Breaks a label after commas and spaces, into lines of about this many characters.
fn lines(label: &str, length: usize) -> Vec<String> {
    if label.chars().count() <= length {
        return vec![label.into()];
    }
    let mut lines: Vec<String> = Vec::new();
    for piece in shortened(label).split_inclusive([',', ' ', '(']) {
        match lines.last_mut() {
            Some(line) if line.chars().chain(piece.chars()).count() <= length => *line += piece,
            _ => lines.push(piece.into()),
        }
    }
    lines
}

fn heights(sequence: &Sequence, length: usize) -> Vec<f64> {
    let (mut y, mut above) = (HEADING + 4.0, None);
    let step = |mark: &super::sequence::Mark| {
        y += match mark.kind {
            MarkKind::Receive(id, _)
                if above == Some(id) && sequence.messages[id].from != mark.lifeline =>
            {
                0.0
            }
            MarkKind::Receive(_, Arrival::InOrder) => ROW / 2.0,
            MarkKind::Send(id) => {
                ROW + (lines(&sequence.messages[id].label, length).len() - 1) as f64 * LINE_HEIGHT
            }
            _ => ROW,
        };
        above = if let MarkKind::Send(id) = mark.kind {
            Some(id)
        } else {
            None
        };
        y
    };
    sequence.marks.iter().map(step).collect()
}

/// Where each lifeline is, and the whole width.
fn columns(sequence: &Sequence, length: usize) -> (Vec<f64>, f64) {
    let halves: Vec<f64> = sequence
        .lifelines
        .iter()
        .map(|name| width(name) / 2.0 + PADDING)
        .collect();
    // The gap to the right of each lifeline.
    let mut gaps: Vec<f64> = (0..halves.len())
        .map(|at| halves[at] + halves.get(at + 1).map_or(1.0, |next| next + 2.0 * PADDING))
        .collect();
    let mut needs: Vec<_> = sequence
        .messages
        .iter()
        .map(|message| {
            let (left, right) = (message.from.min(message.to), message.from.max(message.to));
            (
                left..right.max(left + 1),
                lines(&message.label, length)
                    .iter()
                    .map(|it| width(it))
                    .fold(0.0, f64::max)
                    + if left == right {
                        2.0 * PADDING
                    } else {
                        DIVE + PADDING
                    },
            )
        })
        .collect();
    needs.extend(sequence.marks.iter().filter_map(|mark| match &mark.kind {
        MarkKind::Note(Note { text, .. }) => {
            Some((mark.lifeline..gaps.len(), width(text) + PADDING))
        }
        _ => None,
    }));
    needs.sort_by_key(|(span, _)| span.len());
    for (span, need) in needs {
        let lack = (need - gaps[span.clone()].iter().sum::<f64>()).max(0.0) / span.len() as f64;
        gaps[span].iter_mut().for_each(|gap| *gap += lack);
    }
    let mut x = halves.first().map_or(0.0, |half| half + 1.0);
    let xs = gaps
        .iter()
        .map(|gap| {
            let here = x.round();
            x += gap;
            here
        })
        .collect();
    (xs, x)
}
