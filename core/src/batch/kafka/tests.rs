use proptest::{collection::vec, option, prelude::*};

use super::{header::write_checksum, *};
use crate::{batch::Records, config::Codec, progress::Cursor, seeded};

type Plain = (i64, Option<Vec<u8>>, Option<Vec<u8>>, Vec<(Vec<u8>, Option<Vec<u8>>)>);

const CODECS: [Codec; 5] = [Codec::None, Codec::Gzip, Codec::Snappy, Codec::Lz4, Codec::Zstd];
const TRANSACTIONAL: u8 = 1 << 4;
const CONTROL: u8 = 1 << 5;

fn plain() -> impl Strategy<Value = Plain> {
    let field = || option::of(vec(any::<u8>(), 0..200));
    let timestamp = prop_oneof![Just(-1), 0..5_000i64, 0..=i64::MAX];
    (timestamp, field(), field(), vec((vec(any::<u8>(), 0..5), field()), 0..3))
}

fn codec() -> impl Strategy<Value = Codec> {
    prop::sample::select(&CODECS)
}

fn valued(value: &[u8]) -> Plain {
    (7, None, Some(value.to_vec()), vec![])
}

fn open(plains: &[Plain]) -> OpenBatch {
    let mut records = Records::default();
    for (timestamp, key, value, headers) in plains {
        let headers = headers.iter().map(|(name, value)| (&name[..], value.as_deref()));
        records.writer().push(*timestamp, key.as_deref(), value.as_deref(), headers);
    }
    let mut batch = OpenBatch::default();
    for index in 0..records.len() {
        let record = Record::of(&records, index);
        batch.push(record, record.body_len());
    }
    batch
}

/// The batch as a broker stores it at `offset`.
fn store(batch: &SealedBatch, offset: i64, producer: i64, attributes: u8) -> Vec<u8> {
    let stamp = ProducerStamp { id: producer, epoch: 0, sequence: 0, transactional: false };
    let mut bytes = batch.frame(stamp);
    bytes[..8].copy_from_slice(&offset.to_be_bytes());
    bytes[12..16].copy_from_slice(&3i32.to_be_bytes());
    bytes[22] |= attributes;
    write_checksum(&mut bytes);
    bytes
}

fn stored(plains: &[Plain], codec: Codec, offset: i64) -> Vec<u8> {
    store(&open(plains).seal(codec, usize::MAX), offset, 1, 0)
}

fn scan(bytes: &[u8]) -> Segment {
    Segment::scan(bytes, vec![]).unwrap().unwrap()
}

fn read(segment: &Segment, range: std::ops::Range<i64>) -> Result<Vec<(i64, Plain)>, CorruptBatch> {
    let (mut scratch, mut chunk, mut all) = (Vec::new(), Chunk::default(), Vec::new());
    let mut decoder = Decoder::new(segment, range, &mut scratch);
    while decoder.next(&mut chunk)? {
        let records = &chunk.batch.records;
        let owned = |bytes: Option<&[u8]>| bytes.map(<[u8]>::to_vec);
        for (index, &offset) in chunk.batch.offsets.iter().enumerate() {
            let headers = records.headers.get(index).map(|(n, v)| (n.to_vec(), owned(v))).collect();
            let (key, value) = (owned(records.keys.get(index)), owned(records.values.get(index)));
            all.push((offset, (records.timestamps[index], key, value, headers)));
            assert!(offset < decoder.position());
        }
    }
    Ok(all)
}

fn plains(bytes: &[u8]) -> Vec<Plain> {
    read(&scan(bytes), 0..i64::MAX).unwrap().into_iter().map(|(_, plain)| plain).collect()
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn varints_come_back(value: i64, shift in 0..64) {
        let (value, mut bytes) = (value >> shift, Vec::new());
        varint::write(&mut bytes, value);
        prop_assert_eq!(bytes.len(), varint::len(value));
        prop_assert_eq!(varint::read(&mut &bytes[..]), Some(value));
    }

    #[test]
    fn ranges_cut_anywhere_give_every_record_once(
        batches in vec((vec(plain(), 1..8), codec(), 0..3i64), 1..6),
        mut cuts in vec(0..50i64, 0..5),
    ) {
        let (mut log, mut expected, mut offset) = (Vec::new(), Vec::new(), 0);
        for (records, codec, gap) in batches {
            offset += gap;
            log.extend(stored(&records, codec, offset));
            expected.extend((offset..).zip(records));
            offset = expected.last().unwrap().0 + 1;
        }
        let segment = scan(&log);
        prop_assert_eq!(segment.end(), Cursor { offset, leader_epoch: 3 });
        cuts.extend([0, i64::MAX]);
        cuts.sort();
        let got: Vec<_> = cuts.windows(2).flat_map(|cut| read(&segment, cut[0]..cut[1]).unwrap()).collect();
        prop_assert_eq!(got, expected);
    }

    #[test]
    fn merging_and_splitting_keep_the_records(a in vec(plain(), 1..6), b in vec(plain(), 1..6), codec in codec()) {
        let (mut merged, second) = (open(&a), open(&b));
        let most = merged.byte_len() + second.appended_len();
        merged.append(&second);
        prop_assert!(merged.byte_len() <= most);
        let sealed = merged.seal(codec, merged.byte_len());
        prop_assert!(sealed.byte_len() <= merged.byte_len());
        prop_assert_eq!(plains(&store(&sealed, 0, 1, 0)), [a.clone(), b.clone()].concat());
        let halves = sealed.reopen().split_at(a.len());
        prop_assert_eq!(halves.map(|half| plains(&store(&half.seal(codec, usize::MAX), 0, 1, 0))), [a, b]);
    }

    #[test]
    fn a_forwarded_batch_holds_the_same_records(records in vec(plain(), 1..6), codec in codec()) {
        let segment = scan(&stored(&records, codec, 40));
        let mut chunk = Chunk::default();
        Decoder::new(&segment, 0..99, &mut Vec::new()).next(&mut chunk).unwrap();
        prop_assert_eq!(plains(&store(&chunk.whole[0].forward(&segment), 0, 2, 0)), records);
        Decoder::new(&segment, 41..99, &mut Vec::new()).next(&mut chunk).unwrap();
        prop_assert!(chunk.whole.is_empty());
    }

    #[test]
    fn a_partial_batch_at_the_end_is_left_for_the_next_fetch(records in vec(plain(), 1..4), cut: prop::sample::Index) {
        let (first, second) = (stored(&records, Codec::Lz4, 0), stored(&records, Codec::Lz4, 10));
        let partial = &second[..cut.index(second.len())];
        prop_assert_eq!(scan(&[&first, partial].concat()).end().offset, records.len() as i64);
        prop_assert!(Segment::scan(partial, vec![]).unwrap().is_none());
    }

    #[test]
    fn damage_is_found_or_harmless(records in vec(plain(), 1..4), codec in codec(), at: prop::sample::Index, flip in 1..=255u8) {
        let mut bytes = stored(&records, codec, 5);
        let at = 21 + at.index(bytes.len() - 21);
        bytes[at] ^= flip;
        let found = Segment::scan(&bytes, vec![]).unwrap_err();
        prop_assert_eq!(found, CorruptBatch { offset: 5, cause: Corruption::Checksum });
        write_checksum(&mut bytes);
        if let Ok(Some(segment)) = Segment::scan(&bytes, vec![]) && let Ok(got) = read(&segment, 0..i64::MAX) {
            prop_assert!(got.iter().all(|(offset, _)| (5..segment.end().offset).contains(offset)));
        }
    }
}

#[test]
fn markers_and_aborted_transactions_are_skipped() {
    let data = |offset, producer| {
        store(&open(&[valued(b"v")]).seal(Codec::Lz4, 999), offset, producer, TRANSACTIONAL)
    };
    let marker = |offset, producer, kind| {
        let record = (7, Some(vec![0, 0, 0, kind]), Some(vec![0; 6]), vec![]);
        store(&open(&[record]).seal(Codec::None, 999), offset, producer, TRANSACTIONAL | CONTROL)
    };
    let log = [data(0, 8), marker(1, 8, 1), data(2, 8), data(3, 9), marker(4, 8, 0), data(5, 8)];
    let aborted = vec![AbortedTransaction { producer_id: 8, first_offset: 2 }];
    let segment = Segment::scan(&log.concat(), aborted).unwrap().unwrap();
    let offsets: Vec<_> = read(&segment, 0..9).unwrap().iter().map(|record| record.0).collect();
    assert_eq!(offsets, [0, 3, 5]);
}

#[test]
fn log_append_time_is_every_record_s_timestamp() {
    let batch = open(&[(5, None, None, vec![]), (9, None, None, vec![])]).seal(Codec::None, 999);
    let timestamps: Vec<_> = plains(&store(&batch, 0, 1, 1 << 3)).iter().map(|r| r.0).collect();
    assert_eq!(timestamps, [9, 9]);
}

#[test]
fn a_huge_batch_comes_in_bounded_chunks() {
    let records = vec![valued(&[b'x'; 100_000]); 100];
    let segment = scan(&stored(&records, Codec::Zstd, 0));
    let mut chunk = Chunk::default();
    Decoder::new(&segment, 0..100, &mut Vec::new()).next(&mut chunk).unwrap();
    assert_eq!(chunk.batch.len(), 42);
    assert_eq!(read(&segment, 0..100).unwrap(), (0..).zip(records).collect::<Vec<_>>());
}

#[test]
fn a_decompression_bomb_is_refused() {
    let segment = scan(&stored(&[valued(&vec![0; MAX_BATCH_BYTES])], Codec::Zstd, 4));
    assert_eq!(read(&segment, 0..9), Err(CorruptBatch { offset: 4, cause: Corruption::TooLarge }));
}

#[test]
fn snappy_is_read_in_java_s_stream_form() {
    let mut batch = open(&[valued(b"framed")]).seal(Codec::None, 999);
    let mut stream = b"\x82SNAPPY\0\0\0\0\x01\0\0\0\x01".to_vec();
    for part in batch.payload.chunks(5) {
        let block = compression::compress(Codec::Snappy, part);
        stream.extend((block.len() as u32).to_be_bytes().into_iter().chain(block));
    }
    (batch.payload, batch.contents.codec) = (stream.into(), Codec::Snappy);
    assert_eq!(plains(&store(&batch, 0, 1, 0)), [valued(b"framed")]);
}
