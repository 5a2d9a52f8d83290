//! Feeds the record-batch parser and its decompressors what a broken broker could send.
#![no_main]

use wasmill_core::{
    batch::kafka::{
        AbortedTransaction, Chunk, Decoder, HEADER_BYTES, OpenBatch, ProducerStamp, Record, Segment,
    },
    config::Codec,
};

const CODECS: [Codec; 5] = [Codec::None, Codec::Gzip, Codec::Snappy, Codec::Lz4, Codec::Zstd];
const STAMP: ProducerStamp = ProducerStamp { id: 1, epoch: 0, sequence: 0, transactional: true };

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&[mode, codec, at, flip], bytes)) = data.split_first_chunk() else { return };
    let mut log = match mode % 3 {
        0 => bytes.to_vec(),
        // Starting from a valid batch reaches deep into each decompressor.
        _ => valid_batch(bytes, CODECS[usize::from(codec) % CODECS.len()]),
    };
    if let Some(byte) = log.get_mut(usize::from(at) + usize::from(mode / 3)) {
        *byte ^= flip;
    }
    read(&log);
    mend_checksums(&mut log);
    read(&log);
});

fn valid_batch(bytes: &[u8], codec: Codec) -> Vec<u8> {
    let (mut chunk, mut batch) = (Chunk::default(), OpenBatch::default());
    for (index, part) in bytes.split(|&byte| byte == 0).enumerate() {
        let headers = part.chunks(8).take(2).map(|name| (name, part.get(3..)));
        chunk.batch.records.writer().push(index as i64, part.get(..2), Some(part), headers);
        let record = Record::of(&chunk.batch.records, index);
        batch.push(record, record.body_len());
    }
    batch.seal(codec, usize::MAX).frame(STAMP)
}

/// A fuzzer cannot guess a checksum, and a broken broker can write the right one.
fn mend_checksums(mut log: &mut [u8]) {
    while let Some(&length) = log.get(8..).and_then(|rest| rest.first_chunk()) {
        let length = (u32::from_be_bytes(length) as usize).saturating_add(12);
        let Some(batch) = log.split_off_mut(..length).filter(|_| length >= HEADER_BYTES) else {
            return;
        };
        let checksum = crc_fast::crc32_iscsi(&batch[21..]);
        batch[17..21].copy_from_slice(&checksum.to_be_bytes());
    }
}

fn read(log: &[u8]) {
    let aborted = vec![AbortedTransaction { producer_id: 0, first_offset: 1 }];
    let Ok(Some(segment)) = Segment::scan(log, aborted) else { return };
    let (mut scratch, mut chunk, mut last) = (Vec::new(), Chunk::default(), -1);
    let mut decoder = Decoder::new(&segment, 0..i64::MAX, &mut scratch);
    while let Ok(true) = decoder.next(&mut chunk) {
        assert_eq!(chunk.batch.len(), chunk.batch.records.len());
        for &offset in &chunk.batch.offsets {
            assert!(last < offset && offset < decoder.position());
            last = offset;
        }
        for whole in &chunk.whole {
            let [first, rest] = whole.forward(&segment).reopen().split_at(1);
            assert_eq!(first.count() + rest.count(), whole.records.len());
        }
    }
}
