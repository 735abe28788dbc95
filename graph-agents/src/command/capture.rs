//! Reading a pipe in bounded memory.

use std::{collections::VecDeque, io};

use tokio::io::{AsyncRead, AsyncReadExt};

/// Longer lines are not passed on.
const LONGEST_LINE: usize = 16 << 20;

/// The start and the end of a stream: where programs say what they do, and what went wrong.
pub(super) struct Capture {
    limit: usize,
    head: Vec<u8>,
    tail: VecDeque<u8>,
    left_out: u64,
}

impl Capture {
    pub(super) fn new(limit: usize) -> Self {
        Self { limit, head: Vec::new(), tail: VecDeque::new(), left_out: 0 }
    }

    /// Reads to the end, showing each piece to `also`.
    pub(super) async fn read(
        &mut self,
        pipe: Option<impl AsyncRead + Unpin>,
        mut also: impl FnMut(&[u8]),
    ) -> io::Result<()> {
        let Some(mut pipe) = pipe else { return Ok(()) };
        let mut piece = Vec::with_capacity(64 << 10);
        while pipe.read_buf(&mut piece).await? > 0 {
            also(&piece);
            self.push(&piece);
            piece.clear();
        }
        Ok(())
    }

    fn push(&mut self, bytes: &[u8]) {
        let (head, tail) = bytes.split_at(bytes.len().min(self.limit / 2 - self.head.len()));
        self.head.extend(head);
        self.tail.extend(tail);
        let excess = (self.head.len() + self.tail.len()).saturating_sub(self.limit);
        self.tail.drain(..excess);
        self.left_out += excess as u64;
    }

    pub(super) fn is_truncated(&self) -> bool {
        self.left_out > 0
    }

    pub(super) fn into_text(mut self) -> String {
        if self.is_truncated() {
            self.head.extend(format!("\n[{} bytes left out]\n", self.left_out).bytes());
        }
        self.head.extend(self.tail);
        String::from_utf8_lossy(&self.head).into_owned()
    }
}

/// Who is told each line.
pub(super) type OnLine<'a> = &'a mut (dyn FnMut(&str) + Send);

/// Cuts a stream into lines.
pub(super) struct Lines<'a> {
    on_line: OnLine<'a>,
    line: Vec<u8>,
}

impl<'a> Lines<'a> {
    pub(super) fn new(on_line: OnLine<'a>) -> Self {
        Self { on_line, line: Vec::new() }
    }

    pub(super) fn push(&mut self, bytes: &[u8]) {
        for part in bytes.split_inclusive(|&byte| byte == b'\n') {
            if self.line.len() <= LONGEST_LINE {
                self.line.extend(part);
            }
            if part.ends_with(b"\n") {
                self.flush();
            }
        }
    }

    pub(super) fn flush(&mut self) {
        if (1..=LONGEST_LINE).contains(&self.line.len()) {
            (self.on_line)(String::from_utf8_lossy(&self.line).trim_end_matches(['\r', '\n']));
        }
        self.line.clear();
    }
}
