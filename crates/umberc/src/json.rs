//! The making of JSON values. A key that has no value is left out.

use serde_json::Value;

/// Unlike `serde_json::json!` it expands to one call, which keeps the binary small.
macro_rules! object {
    ($($key:literal: $value:expr),* $(,)?) => {
        $crate::json::object_of(&mut [$(($key, serde_json::Value::from($value))),*])
    };
}
pub(crate) use object;

pub(crate) fn object_of(entries: &mut [(&str, Value)]) -> Value {
    let mut map = serde_json::Map::new();
    for (key, value) in entries.iter_mut().filter(|it| !it.1.is_null()) {
        map.insert((*key).into(), value.take());
    }
    map.into()
}

pub(crate) fn list<T>(items: &[T], value: impl FnMut(&T) -> Value) -> Value {
    Value::Array(items.iter().map(value).collect())
}
