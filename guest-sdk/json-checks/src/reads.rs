use serde_json::Value;
use wasmill_sdk::{Json, json::Parser};

use crate::is_json;

/// Every way to read the view gives what `value` holds, or an error if that is another type.
pub fn check(view: Json, value: &Value) {
    assert_eq!(&view.parse::<Value>().unwrap(), value);
    assert_eq!(view.str().ok().as_deref(), value.as_str());
    assert_eq!(view == value.as_str().unwrap_or("0"), value.is_string());
    assert!(view != "no text has this");
    assert_eq!(view.bool().ok(), value.as_bool());
    assert_eq!(view.f64().ok(), value.as_f64());
    assert_eq!(view.u64().ok(), value.as_u64());
    // To serde_json, -0 is a float.
    assert_eq!(view.i64().ok(), value.as_i64().or((view.raw().unwrap() == "-0").then_some(0)));
    assert_eq!(view.optional().is_none(), value.is_null());

    assert_eq!(view.items().ok().map(Iterator::count), value.as_array().map(Vec::len));
    for (position, item) in view.items().into_iter().flatten().enumerate() {
        assert_eq!(item.raw().unwrap(), view.at(position).raw().unwrap());
        assert!(position < view.count());
        check(item, &value[position]);
    }
    assert!(!view.at(value.as_array().map_or(0, Vec::len)).exists());

    let fields = view.fields().ok().map(|fields| {
        fields.map(|(name, field)| (name.into_owned(), field.parse().unwrap())).collect()
    });
    assert_eq!(fields.as_ref(), value.as_object());
    for (name, field) in value.as_object().into_iter().flatten() {
        check(view.get(name), field);
    }
    for name in ["", "a", "a\0", "a\":\"b", "eight___", "eight___1"] {
        assert_eq!(view.get(name).exists(), value.get(name).is_some(), "{name:?} in {view:?}");
    }
}

/// A peek finds the first field of a name, and only in text that is JSON that far.
pub fn check_peek(parser: &mut Parser, text: &[u8]) {
    for name in ["a", "eight___1"] {
        let peeked = parser.peek(text).get(name).ok().map(|found| found.raw().ok().map(span));
        match peeked {
            None => assert!(!is_json(text), "{}", text.escape_ascii()),
            Some(None) => {
                assert!(is_json(text), "{}", text.escape_ascii());
                assert!(!parser.parse(text).unwrap().get(name).exists());
            }
            Some(Some((address, len))) => {
                let start = address - text.as_ptr().addr();
                let (read, rest) = text.split_at(start + len);
                assert!(matches!(rest.trim_ascii_start(), [b',' | b'}', ..]));
                let closed = [read, b"}"].concat();
                assert!(is_json(&closed), "{}", text.escape_ascii());
                if let Ok(mut fields) = parser.parse(&closed).unwrap().fields() {
                    let (_, first) = fields.find(|(found, _)| found == name).unwrap();
                    assert_eq!(span(first.raw().unwrap()), (closed.as_ptr().addr() + start, len));
                }
            }
        }
    }
}

fn span(text: &str) -> (usize, usize) {
    (text.as_ptr().addr(), text.len())
}
