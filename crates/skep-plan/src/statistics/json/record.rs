//! JSON objects, read in one pass. Serde's derived readers either refuse every unknown field or none.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde::de::{Deserialize, DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, Visitor};

use crate::spelling::nearest;

/// An object with known fields, all optional.
pub(super) trait Record: Default {
    /// What an error says was expected.
    const WHAT: &str;
    const FIELDS: &[&str];

    /// Reads the value of one of `FIELDS`.
    fn read<'de, A: MapAccess<'de>>(&mut self, field: &str, map: &mut A) -> Result<(), A::Error>;
}

/// A record as JSON has it; `null` stands for one without fields.
pub(super) struct Object<R>(pub R);

/// Records by lower-case name.
#[derive(Default)]
pub(super) struct Named<R>(pub BTreeMap<String, Arc<R>>);

/// Reads a key as one of these fields, or as `None` if it is to be ignored.
struct Field(&'static [&'static str]);

impl<'de, R: Record> Deserialize<'de> for Object<R> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Object(R::default()))
    }
}

impl<'de, R: Record> Visitor<'de> for Object<R> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(R::WHAT)
    }

    fn visit_unit<E>(self) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(field) = map.next_key_seed(Field(R::FIELDS))? {
            match field {
                Some(field) => self.0.read(field, &mut map)?,
                None => map.next_value::<IgnoredAny>().map(drop)?,
            }
        }
        Ok(self)
    }
}

impl<'de, R: Record> Deserialize<'de> for Named<R> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Named::default())
    }
}

impl<'de, R: Record> Visitor<'de> for Named<R> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object with an entry for each name")
    }

    fn visit_unit<E>(self) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((name, Object(record))) = map.next_entry::<String, _>()? {
            self.0.insert(name.to_lowercase(), Arc::new(record));
        }
        Ok(self)
    }
}

impl<'de> DeserializeSeed<'de> for Field {
    type Value = Option<&'static str>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_identifier(self)
    }
}

impl Visitor<'_> for Field {
    type Value = Option<&'static str>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the name of a field")
    }

    fn visit_str<E: Error>(self, name: &str) -> Result<Self::Value, E> {
        if let Some(field) = self.0.iter().find(|field| **field == name) {
            return Ok(Some(field));
        }
        // Two slips turn one short word into another, such as `mcv` into `max`.
        let slips = if name.len() < 8 { 1 } else { 2 };
        let alike = self.0.iter().copied().filter(|field| field.len().abs_diff(name.len()) <= slips);
        match nearest(name, alike, slips) {
            Some(field) => Err(E::custom(format_args!("unknown field `{name}`; did you mean `{field}`?"))),
            None => Ok(None),
        }
    }
}
