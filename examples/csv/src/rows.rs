//! Splits text into rows and fields, with buffers that last from one value to the next.

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};
use wasmill_sdk::prelude::*;

pub struct Rows {
    reader: Reader,
    /// The current row's fields, unquoted, end to end.
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Rows {
    pub fn new(delimiter: char) -> Result<Self> {
        ensure!(
            delimiter.is_ascii() && !"\"\r\n".contains(delimiter),
            "`delimiter` must be one ASCII character other than a quote or a line break"
        );
        let reader = ReaderBuilder::new().delimiter(delimiter as u8).build();
        Ok(Self { reader, bytes: vec![0; 1024], ends: vec![0; 32] })
    }

    /// Calls `visit` with each row that is not blank, numbered from 1.
    pub fn read(&mut self, text: &str, mut visit: impl FnMut(usize, Fields) -> Result) -> Result {
        self.reader.reset();
        let (mut number, mut bytes, mut fields) = (1, 0, 0);
        // The added line break ends the last row, unless a quote is still open.
        for mut input in [text.trim_start_matches('\u{feff}').as_bytes(), b"\n"] {
            while !input.is_empty() {
                let (result, read, written, ended) = self.reader.read_record(
                    input,
                    &mut self.bytes[bytes..],
                    &mut self.ends[fields..],
                );
                input = &input[read..];
                bytes += written;
                fields += ended;
                match result {
                    ReadRecordResult::InputEmpty | ReadRecordResult::End => {}
                    ReadRecordResult::OutputFull => self.bytes.resize(self.bytes.len() * 2, 0),
                    ReadRecordResult::OutputEndsFull => self.ends.resize(self.ends.len() * 2, 0),
                    ReadRecordResult::Record => {
                        let text = str::from_utf8(&self.bytes[..bytes])?;
                        visit(number, Fields { text, start: 0, ends: &self.ends[..fields] })
                            .with_context(|| format!("row {number}"))?;
                        (number, bytes, fields) = (number + 1, 0, 0);
                    }
                }
            }
        }
        ensure!(bytes == 0, "row {number}: a quote is never closed");
        Ok(())
    }
}

#[derive(Clone)]
pub struct Fields<'a> {
    text: &'a str,
    start: usize,
    ends: &'a [usize],
}

impl<'a> Iterator for Fields<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        let end = *self.ends.split_off_first()?;
        Some(&self.text[std::mem::replace(&mut self.start, end)..end])
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.ends.len(), Some(self.ends.len()))
    }
}

impl ExactSizeIterator for Fields<'_> {}
