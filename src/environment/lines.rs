//! The lines of a stream, read on a thread of their own. A writer that floods is made to wait.

use std::io::{ErrorKind, Read};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, bounded};

use crate::world::Bell;

const MAX_LINE: usize = 64 << 20;
/// The thread reads ahead by at most this many pieces, of at most this many bytes.
const PIECES: usize = 256;
const PIECE: usize = 32 << 10;

pub(super) enum Trouble {
    Ended,
    /// Completes a sentence about the writer.
    Unreadable(&'static str),
}

pub(super) struct Lines {
    pieces: Receiver<Vec<u8>>,
    piece: Vec<u8>,
    /// How much of `piece` has been taken.
    taken: usize,
    /// The beginning of the next line.
    line: Vec<u8>,
    bell: Arc<OnceLock<Bell>>,
}

impl Lines {
    pub fn of(mut stream: impl Read + Send + 'static) -> Lines {
        let (sender, pieces) = bounded(PIECES);
        let bell = Arc::<OnceLock<Bell>>::default();
        let shared = bell.clone();
        std::thread::spawn(move || {
            let mut buffer = vec![0; PIECE];
            loop {
                match stream.read(&mut buffer) {
                    Ok(length @ 1..) if sender.send(buffer[..length].to_vec()).is_ok() => {
                        shared.get().inspect(|bell| bell.ring());
                    }
                    Err(why) if why.kind() == ErrorKind::Interrupted => {}
                    _ => return,
                }
            }
        });
        Lines {
            pieces,
            piece: Vec::new(),
            taken: 0,
            line: Vec::new(),
            bell,
        }
    }

    /// From now on it rings when there is something to read.
    pub fn announce_by(&self, bell: &Bell) {
        self.bell.get_or_init(|| bell.clone());
    }

    /// The next line that is not blank, if one comes in time.
    pub fn next(&mut self, wait: Duration) -> Result<Option<String>, Trouble> {
        let began = Instant::now();
        let mut blank_bytes = 0;
        loop {
            let rest = &self.piece[self.taken..];
            let end = rest.iter().position(|&byte| byte == b'\n');
            let part = &rest[..end.map_or(rest.len(), |at| at + 1)];
            if self.line.len() + part.len() >= MAX_LINE {
                return Err(Trouble::Unreadable("wrote a line of more than 64 MiB"));
            }
            self.line.extend_from_slice(part);
            self.taken += part.len();
            if end.is_some() {
                blank_bytes += self.line.len();
                if let Some(line) = self.take_line()? {
                    return Ok(Some(line));
                }
                continue;
            }
            // Blank lines may come without end.
            if blank_bytes > PIECE && began.elapsed() >= wait {
                return Ok(None);
            }
            match self
                .pieces
                .recv_timeout(wait.saturating_sub(began.elapsed()))
            {
                Ok(piece) => (self.piece, self.taken) = (piece, 0),
                Err(RecvTimeoutError::Timeout) => return Ok(None),
                Err(RecvTimeoutError::Disconnected) => {
                    return self.take_line()?.map(Some).ok_or(Trouble::Ended);
                }
            }
        }
    }

    fn take_line(&mut self) -> Result<Option<String>, Trouble> {
        let line = String::from_utf8(std::mem::take(&mut self.line))
            .map_err(|_| Trouble::Unreadable("wrote a line that is not UTF-8"))?;
        Ok(Some(line).filter(|line| !line.trim().is_empty()))
    }

    /// Lets the writer go on.
    pub fn discard(&self) {
        self.pieces.try_iter().take(PIECES).for_each(drop);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LONG: Duration = Duration::from_secs(200);

    #[test]
    fn lines_may_span_pieces_and_the_last_needs_no_end() {
        let long = "é".repeat(PIECE);
        let mut lines = Lines::of(std::io::Cursor::new(format!("a\n \n{long}\nb")));
        let read: Vec<_> = std::iter::from_fn(|| lines.next(LONG).ok().flatten()).collect();
        assert_eq!(read, ["a\n".into(), long + "\n", "b".into()]);
    }

    #[test]
    fn neither_one_endless_line_nor_endless_blank_ones_hold_the_reader() {
        let endless = Lines::of(std::io::repeat(b'x')).next(LONG);
        assert!(matches!(endless, Err(Trouble::Unreadable(what)) if what.contains("64 MiB")));
        let blank = Lines::of(std::io::repeat(b'\n')).next(Duration::from_millis(20));
        assert!(matches!(blank, Ok(None)));
    }
}
