//! Holds a stream of outputs to a file of expected lines, in level memory.

use std::{fmt::Write, io::BufRead};

use super::{
    BadLine, Format, Line, Reader,
    difference::{clip, describe, matches},
};

/// How much of each side is kept from the first difference on, to line the two up again.
const KEPT_LINES: usize = 100;
const KEPT_BYTES: usize = 4 << 20;
const MOST_SHOWN: usize = 10;

pub struct Comparison<R> {
    file: Reader<R>,
    /// A bad record that the file does not list is no difference.
    tolerates_bad_records: bool,
    /// Read from the file and not yet matched, with their line numbers.
    expected: Side,
    /// Empty until the first difference.
    actual: Side,
}

#[derive(Default)]
struct Side {
    lines: Vec<(u64, Vec<u8>)>,
    bytes: usize,
    /// Includes those that were not kept.
    count: u64,
}

impl<R: BufRead> Comparison<R> {
    pub fn new(expected: R, tolerates_bad_records: bool) -> Self {
        let file = Reader::new(expected, Format::Json);
        Self { file, tolerates_bad_records, expected: Side::default(), actual: Side::default() }
    }

    /// Takes whole lines, as this module's writers make them.
    pub fn feed(&mut self, lines: &[u8]) -> Result<(), BadLine> {
        for text in lines.split_inclusive(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_end) {
            if self.actual.count > 0 {
                self.actual.push(0, text);
                continue;
            }
            if self.expected.count == 0 {
                self.read_expected()?;
            }
            let actual = parse(text);
            if self.expected.lines.first().is_some_and(|(_, line)| matches(&parse(line), &actual)) {
                self.expected = Side::default();
            } else if !self.is_tolerated(&actual) {
                self.actual.push(0, text);
            }
        }
        Ok(())
    }

    /// The first few differences, if there are any, in indented lines that each follow a line end.
    pub fn finish(mut self) -> Result<Option<String>, BadLine> {
        while self.read_expected()? {}
        if self.expected.count == 0 && self.actual.count == 0 {
            return Ok(None);
        }
        let (expected, actual) = (self.expected.parsed(), self.actual.parsed());
        let mut found = Vec::new();
        let (mut left, mut right) = (0, 0);
        while found.len() <= MOST_SHOWN && (left < expected.len() || right < actual.len()) {
            let (wanted, made) = to_next_match(&expected[left..], &actual[right..]);
            let mut made_lines =
                (right..right + made).filter(|&at| !self.is_tolerated(&actual[at]));
            for at in left..left + wanted {
                let (number, text) = &self.expected.lines[at];
                found.push(match made_lines.next() {
                    Some(other) => {
                        format!("line {number}:{}", describe(&expected[at], &actual[other]))
                    }
                    None if self.actual.is_cut() => continue,
                    None => format!("line {number} is missing:\n    - {}", shown(text)),
                });
            }
            for at in made_lines.filter(|_| !self.expected.is_cut()) {
                found.push(format!("not expected:\n    + {}", shown(&self.actual.lines[at].1)));
            }
            (left, right) =
                ((left + wanted + 1).min(expected.len()), (right + made + 1).min(actual.len()));
        }

        let mut report = String::new();
        found.iter().take(MOST_SHOWN).for_each(|one| report.extend(["\n  ", one]));
        if found.len() > MOST_SHOWN || self.expected.is_cut() || self.actual.is_cut() {
            let (wanted, made) = (self.expected.count, self.actual.count);
            let _ = write!(
                report,
                "\n  … from the first difference on, {wanted} lines were expected and {made} came"
            );
        }
        Ok(Some(report))
    }

    fn read_expected(&mut self) -> Result<bool, BadLine> {
        let Some((number, _)) = self.file.next_line()? else { return Ok(false) };
        self.expected.push(number, self.file.text());
        Ok(true)
    }

    fn is_tolerated(&self, actual: &Line) -> bool {
        self.tolerates_bad_records && actual.error.is_some()
    }
}

impl Side {
    fn push(&mut self, number: u64, text: &[u8]) {
        if self.lines.len() < KEPT_LINES && self.bytes < KEPT_BYTES {
            self.lines.push((number, text.to_vec()));
            self.bytes += text.len();
        }
        self.count += 1;
    }

    fn is_cut(&self) -> bool {
        self.count > self.lines.len() as u64
    }

    fn parsed(&self) -> Vec<Line<'_>> {
        self.lines.iter().map(|(_, text)| parse(text)).collect()
    }
}

/// How many lines of each side lie before the nearest pair that matches.
fn to_next_match(expected: &[Line], actual: &[Line]) -> (usize, usize) {
    (0..expected.len() + actual.len())
        .flat_map(|distance| (0..=distance).map(move |wanted| (wanted, distance - wanted)))
        .find(|&(wanted, made)| {
            expected.get(wanted).zip(actual.get(made)).is_some_and(|(a, b)| matches(a, b))
        })
        .unwrap_or((expected.len(), actual.len()))
}

fn parse(text: &[u8]) -> Line<'_> {
    Line::parse(text).expect("it was parsed once before, or written by this crate")
}

fn shown(text: &[u8]) -> String {
    clip(&String::from_utf8_lossy(text), 0)
}
