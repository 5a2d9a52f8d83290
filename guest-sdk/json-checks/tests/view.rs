use wasmill_sdk::{
    Json, Result,
    json::{Parser, ToJson, concat},
};

fn edited(text: &str, edit: impl Fn(Json) -> Result) -> String {
    let (mut parser, mut written) = (Parser::default(), Vec::new());
    let done = parser.parse(text.as_bytes()).and_then(|view| {
        edit(view)?;
        view.write_json(&mut written)
    });
    done.map_or_else(|error| format!("{error:#}"), |()| String::from_utf8(written).unwrap())
}

#[test]
fn the_view_agrees_with_serde_json() {
    let valid = json_checks::check_seeds(20_000);
    assert!((10_000..16_000).contains(&valid), "{valid} of the texts were JSON");
}

#[test]
fn utf8_is_checked_as_the_standard_library_does() {
    let mut parser = Parser::default();
    for (first, second) in (0x7f..=0xff).flat_map(|a| (0x7f..=0xc0).map(move |b| (a, b))) {
        for tail in [&b""[..], b"\x80", b"\xbf\xbf", b"\xc0", b"\x80\x7f"] {
            json_checks::agree(&mut parser, &[&[b'"', first, second], tail, b"\""].concat(), 0);
        }
    }
}

#[test]
fn what_is_not_edited_is_copied_byte_for_byte() {
    let text = r#"{ "big": 1.00000000000000000001e999, "s": "\u00e9\ud800", "n": 1 }"#;
    assert_eq!(edited(text, |view| view.get("n").set(2)), text.replace(": 1 }", ": 2 }"));
}

#[test]
fn masking_a_repeated_name_leaves_no_copy() {
    let text = r#"{"c":{"email":"x"},"c":{"email":"y","em\u0061il":"z"}}"#;
    let masked = edited(text, |view| view.get("c").get("email").set("*"));
    assert_eq!(masked, r#"{"c":{"em\u0061il":"*"}}"#);
}

#[test]
fn a_moved_value_keeps_its_edits() {
    let moved = edited(r#"{"old":{"pin":1234},"n":1}"#, |view| {
        let old = view.get("old");
        old.get("pin").set("*")?;
        old.remove();
        view.get("new").set(old)
    });
    assert_eq!(moved, r#"{"n":1,"new":{"pin":"*"}}"#);
}

#[test]
fn joined_parts_are_one_escaped_string() {
    let joined = edited("[0]", |view| view.at(0).set(concat(["a\"", "", "é\n", "plain"])));
    assert_eq!(joined, r#"["a\"é\nplain"]"#);
}

#[test]
fn depth_costs_no_stack() {
    let text = "[".repeat(500_000) + &"]".repeat(500_000);
    assert_eq!(edited(&text, |view| view.push(1)).len(), text.len() + 2);
}

#[test]
fn several_fields_are_peeked_in_one_pass() {
    let mut parser = Parser::default();
    let text = br#"{"b":[2],"x":0,"a":"1", cut off"#;
    let [a, b] = parser.peek(text).get_many(["a", "b"]).unwrap();
    assert!(a == "1");
    assert_eq!(b.at(0).i64().unwrap(), 2);
    assert!(parser.peek(text).get_many(["a", "c"]).is_err());
}

#[test]
fn errors_name_the_place_and_quote_no_value() {
    let qty = |view: Json| view.get("items").at(1).get("qty").i64().map(drop);
    for (text, message) in [
        (r#"{"items":[0,{"qty":"x"}]}"#, "$.items[1].qty is a string, not a 64-bit integer"),
        (r#"{"items":[0,{"qty":1.5}]}"#, "$.items[1].qty is a number, not a 64-bit integer"),
        (r#"{"items":[0,{}]}"#, "$.items[1].qty is missing"),
        (r#"{"items":[0,null]}"#, "$.items[1] is null, not an object"),
        (r#"{"items":[0]}"#, "$.items[1] is missing"),
        (r#"{"items":{}}"#, "$.items is an object, not an array"),
        ("{}", "$.items is missing"),
        ("[]", "$ is an array, not an object"),
        (r#"{"a":1,}"#, "not JSON: unexpected `}` at byte 7"),
        (r#"{"a":"#, "not JSON: the text ends too soon, after 5 bytes"),
    ] {
        assert_eq!(edited(text, qty), message);
    }
    assert_eq!(edited("{}", |view| view.get("a").get("b").set(1)), "$.a is missing");
    let error = Parser::default().parse(b"\"\xff\"").unwrap_err();
    assert_eq!(error.to_string(), "not JSON: invalid UTF-8 at byte 1");
}
