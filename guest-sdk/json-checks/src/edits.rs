use fastrand::Rng;
use serde_json::{Value, json};
use wasmill_sdk::{Json, json::ToJson};

/// Makes the same random edits to both, and compares them at every level.
pub fn check(view: Json, value: &mut Value, rng: &mut Rng) {
    match value {
        Value::Object(fields) => {
            let mut names: Vec<_> =
                fields.keys().cloned().chain(["new\"".into(), "a".into()]).collect();
            names.sort();
            names.dedup();
            rng.shuffle(&mut names);
            for name in &names {
                if let Some(edited) = edit(view.get(name), fields.remove(name), rng) {
                    fields.insert(name.clone(), edited);
                }
            }
        }
        Value::Array(items) => {
            let pushed: Vec<_> = (0..rng.u8(..3)).map(|_| new_value(rng)).collect();
            pushed.iter().for_each(|item| view.push(item).unwrap());
            let old = view.items().unwrap().zip(std::mem::take(items));
            items.extend(old.filter_map(|(view, item)| edit(view, Some(item), rng)));
            items.extend(pushed);
        }
        _ => {}
    }
    let mut text = Vec::new();
    view.write_json(&mut text).unwrap();
    let written = serde_json::from_slice::<Value>(&text);
    assert_eq!(written.as_ref().ok(), Some(&*value), "{view:?} became {}", text.escape_ascii());
}

fn edit(view: Json, mut value: Option<Value>, rng: &mut Rng) -> Option<Value> {
    if let Some(value) = &mut value
        && rng.bool()
    {
        check(view, value, rng);
        if rng.u8(..8) == 0 {
            view.set(view).unwrap();
        }
    }
    while rng.u8(..3) == 0 {
        value = rng.bool().then(|| new_value(rng));
        match &value {
            Some(value) => view.set(value).unwrap(),
            None => view.remove(),
        }
    }
    value
}

fn new_value(rng: &mut Rng) -> Value {
    match rng.u8(..4) {
        0 => json!(rng.i64(..)),
        1 => json!("ends in \"[,"),
        2 => json!({ "a": [] }),
        _ => Value::Null,
    }
}
