//! Seeded texts: awkward JSON, half of it then damaged.

use fastrand::Rng;

/// As written in JSON. Some are the same name, and some differ only past eight bytes.
const NAMES: &[&str] = &[
    "a",
    "b",
    "",
    "id",
    "é",
    "eight___",
    "eight___1",
    "eight___2",
    r"\u0061",
    r#"a\":\"b"#,
    r"a\u0000",
    r"\u00e9",
];
const PLAIN_NAMES: usize = 8;
const PIECES: &[&str] = &[
    "x",
    "12",
    " ",
    "}",
    "]",
    ",",
    ":",
    "{",
    "é",
    "世",
    "😀",
    "\u{7f}",
    r"\\",
    r#"\""#,
    r"\n",
    r"\/",
    r"\u0041",
    r"\ud83d\ude00",
];
const PLAIN_PIECES: usize = 8;
const SCALARS: &[&str] = &[
    "0",
    "-0",
    "true",
    "false",
    "null",
    "0.5",
    "-1.25e-3",
    "1E+2",
    "2.0",
    "99999999",
    "100000000",
    "9007199254740993",
    "9223372036854775807",
    "9223372036854775808",
    "-9223372036854775808",
    "-9223372036854775809",
    "18446744073709551615",
    "18446744073709551616",
    "123456789012345678901234567890.123456789012345678901234567890",
];
const DAMAGE: &[u8] = b"\"\\{}[],:0-+.eE tnu\n\0\x1f\x7f\x80\xc0\xc3\xe0\xed\xa0\xf0\xf4\x90\xff";

pub fn generate(seed: u64) -> Vec<u8> {
    let mut rng = Rng::with_seed(seed);
    let mut writer =
        Writer { spaces: rng.bool(), escapes: rng.bool(), rng: &mut rng, text: String::new() };
    writer.value(0);
    let mut text = writer.text.into_bytes();
    while !text.is_empty() && rng.bool() {
        let (at, byte) = (rng.u32(..text.len() as u32) as usize, pick(&mut rng, DAMAGE));
        match rng.u8(..7) {
            0 => text.truncate(at),
            1 | 2 => drop(text.remove(at)),
            3 | 4 => text.insert(at, byte),
            _ => text[at] = byte,
        }
    }
    text
}

/// The same on 32-bit and 64-bit machines.
fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[usize::from(rng.u8(..choices.len() as u8))]
}

struct Writer<'a> {
    rng: &'a mut Rng,
    spaces: bool,
    escapes: bool,
    text: String,
}

impl Writer<'_> {
    fn value(&mut self, depth: u8) {
        self.space();
        match self.rng.u8(..2 + 3 * depth.min(4)) {
            0 if depth < 5 => self.container(depth, '{', '}'),
            1 if depth < 5 => self.container(depth, '[', ']'),
            kind if kind % 3 == 0 => self.text += pick(self.rng, SCALARS),
            kind if kind % 3 == 1 => {
                self.text += &(self.rng.u64(..) >> self.rng.u8(..64)).to_string();
            }
            _ => self.string(),
        }
        self.space();
    }

    fn container(&mut self, depth: u8, opener: char, closer: char) {
        self.text.push(opener);
        self.space();
        for index in 0..self.rng.u8(..6) {
            if index > 0 {
                self.text.push(',');
            }
            if opener == '{' {
                self.name();
            }
            self.value(depth + 1);
        }
        self.text.push(closer);
    }

    fn name(&mut self) {
        self.space();
        if self.rng.u8(..4) == 0 {
            self.string();
        } else {
            let names = if self.escapes { NAMES } else { &NAMES[..PLAIN_NAMES] };
            self.text += &format!("\"{}\"", pick(self.rng, names));
        }
        self.space();
        self.text.push(':');
    }

    /// Of lengths on both sides of every chunk's and window's edge.
    fn string(&mut self) {
        self.text.push('"');
        let pieces = if self.escapes && self.rng.bool() { PIECES } else { &PIECES[..PLAIN_PIECES] };
        let longest = pick(self.rng, &[4, 30, 60]);
        for _ in 0..self.rng.u8(..longest) {
            self.text += pick(self.rng, pieces);
        }
        self.text.push('"');
    }

    fn space(&mut self) {
        if self.spaces {
            self.text +=
                pick(self.rng, &["", "", "", " ", " ", "\r\n\t", "\n                    "]);
        }
    }
}
