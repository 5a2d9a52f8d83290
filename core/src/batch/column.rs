use std::ops::Range;

/// The length that stands for null.
pub const NULL: i32 = -1;

/// Nullable byte strings, stored end to end. Holds less than 4 GiB.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Column {
    lengths: Vec<i32>,
    /// Where each entry begins in `bytes`.
    starts: Vec<u32>,
    bytes: Vec<u8>,
}

impl Column {
    /// Takes over the parts if no length is below [`NULL`] and they add up to exactly `bytes`.
    pub fn from_parts(lengths: Vec<i32>, bytes: Vec<u8>) -> Option<Self> {
        let mut end = 0u64;
        let mut shortest = 0;
        let starts = lengths
            .iter()
            .map(|&length| {
                let start = end as u32;
                shortest = shortest.min(length);
                end += length.max(0) as u64;
                start
            })
            .collect();
        (shortest >= NULL && end == bytes.len() as u64 && u32::try_from(end).is_ok())
            .then_some(Self { lengths, starts, bytes })
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.lengths.len()
    }

    pub fn is_empty(&self) -> bool {
        self.lengths.is_empty()
    }

    #[inline]
    pub fn push(&mut self, entry: Option<&[u8]>) {
        self.starts.push(self.bytes.len() as u32);
        self.lengths.push(entry.map_or(NULL, |bytes| bytes.len() as i32));
        self.bytes.extend_from_slice(entry.unwrap_or_default());
    }

    #[inline]
    pub fn get(&self, index: usize) -> Option<&[u8]> {
        let length = usize::try_from(self.lengths[index]).ok()?;
        Some(&self.bytes[self.starts[index] as usize..][..length])
    }

    /// The lengths and bytes of a run of entries, as a module receives them.
    pub fn slice(&self, entries: Range<usize>) -> (&[i32], &[u8]) {
        let bytes = self.start(entries.start)..self.start(entries.end);
        (&self.lengths[entries], &self.bytes[bytes])
    }

    pub fn byte_len(&self) -> usize {
        self.bytes.len()
    }

    pub fn truncate(&mut self, len: usize) {
        self.bytes.truncate(self.start(len));
        self.lengths.truncate(len);
        self.starts.truncate(len);
    }

    fn start(&self, index: usize) -> usize {
        self.starts.get(index).map_or(self.bytes.len(), |&start| start as usize)
    }
}
