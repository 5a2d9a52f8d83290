//! Reads typed settings from the host's strings: a string is itself, and all else is JSON.

use serde::{
    Deserialize, Deserializer,
    de::{
        DeserializeSeed, Error as _, IntoDeserializer, MapAccess, Visitor,
        value::MapAccessDeserializer,
    },
};
use serde_json::{Error, Value};

/// The settings of a function that takes none.
#[derive(Deserialize)]
pub struct NoSettings {}

pub fn parse<'a, S: Deserialize<'a>>(pairs: &'a [(String, String)]) -> Result<S, Error> {
    S::deserialize(MapAccessDeserializer::new(Pairs(pairs)))
        .map_err(|error| Error::custom(format_args!("settings: {error}")))
}

struct Pairs<'a>(&'a [(String, String)]);

impl<'a> MapAccess<'a> for Pairs<'a> {
    type Error = Error;

    fn next_key_seed<K: DeserializeSeed<'a>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, Error> {
        let name = self.0.first().map(|(name, _)| name.as_str());
        name.map(|name| seed.deserialize(name.into_deserializer())).transpose()
    }

    fn next_value_seed<V: DeserializeSeed<'a>>(&mut self, seed: V) -> Result<V::Value, Error> {
        let (name, text) = self.0.split_off_first().expect("serde asks for a key first");
        seed.deserialize(Setting(text))
            .map_err(|error| Error::custom(format_args!("`{name}`: {error}")))
    }
}

/// One setting's text, read as whatever its field wants.
struct Setting<'a>(&'a str);

impl Setting<'_> {
    fn json_or_string(&self) -> Value {
        serde_json::from_str(self.0).unwrap_or_else(|_| self.0.into())
    }
}

macro_rules! read_as_string {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
            visitor.visit_borrowed_str(self.0)
        }
    )*};
}

impl<'a> Deserializer<'a> for Setting<'a> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        self.json_or_string().deserialize_any(visitor)
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'a>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.json_or_string().deserialize_enum(name, variants, visitor)
    }

    read_as_string!(deserialize_char deserialize_str deserialize_string deserialize_identifier);

    serde::forward_to_deserialize_any! {
        <W: Visitor<'a>>
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 bytes byte_buf unit unit_struct seq
        tuple tuple_struct map struct ignored_any
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[derive(Debug, Default, Deserialize, PartialEq)]
    #[serde(default)]
    struct Settings {
        label: String,
        zip: Option<String>,
        limit: Option<u32>,
        strict: bool,
        regions: Vec<String>,
        rates: BTreeMap<String, f64>,
        mode: Option<Mode>,
    }

    #[derive(Debug, Deserialize, PartialEq)]
    enum Mode {
        Fast,
    }

    fn read(pairs: &[(&str, &str)]) -> Result<Settings, String> {
        let pairs: Vec<_> = pairs.iter().map(|&(name, text)| (name.into(), text.into())).collect();
        parse(&pairs).map_err(|error| error.to_string())
    }

    #[test]
    fn the_field_decides_how_its_text_is_read() {
        let settings = read(&[
            ("label", "true"),
            ("zip", "10115"),
            ("limit", "100"),
            ("strict", "true"),
            ("regions", r#"["eu"]"#),
            ("rates", r#"{"usd":1.5}"#),
            ("mode", "Fast"),
            ("for another module", "{"),
        ]);
        let expected = Settings {
            label: "true".into(),
            zip: Some("10115".into()),
            limit: Some(100),
            strict: true,
            regions: vec!["eu".into()],
            rates: [("usd".into(), 1.5)].into(),
            mode: Some(Mode::Fast),
        };
        assert_eq!(settings, Ok(expected));
    }

    #[test]
    fn an_error_names_the_setting() {
        assert_eq!(
            read(&[("limit", "many")]).unwrap_err(),
            r#"settings: `limit`: invalid type: string "many", expected u32"#
        );
    }
}
