use proptest::prelude::*;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::*;

/// Reads every value with the function for its type, where `skip` alone would use one loop.
fn rebuild(json: &mut Json<'_, '_>) -> Option<Value> {
    let (mut members, mut items) = (serde_json::Map::new(), Vec::new());
    match json.peek()? {
        b'{' => json
            .members(|json, key| rebuild(json).map(|value| drop(members.insert(key.into(), value))))
            .map(|()| members.into()),
        b'[' => {
            json.items(|json| rebuild(json).map(|item| items.push(item))).map(|()| items.into())
        }
        _ => json.raw().map(|raw| serde_json::from_str(raw).unwrap_or_default()),
    }
}

fn agrees(text: &str) -> Result<(), TestCaseError> {
    let is_json = serde_json::from_str::<IgnoredAny>(text).is_ok();
    let room = &mut Vec::new();
    prop_assert_eq!(Json::read(text, room, |json| json.skip()).is_some(), is_json, "{}", text);
    prop_assert_eq!(Json::read(text, room, rebuild).is_some(), is_json, "{}", text);
    Ok(())
}

fn values() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        prop::sample::select(vec![
            json!(null),
            json!(true),
            json!(false),
            json!(0),
            json!(-1.5e300)
        ]),
        any::<i64>().prop_map(Value::from),
        "[a\"\\\\/\n\u{1}é😀]{0,70}".prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 40, 6, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..6).prop_map(Value::from),
            prop::collection::vec(("[a-z_]{0,9}", inner), 0..6).prop_map(Value::from_iter),
        ]
    })
}

#[test]
fn escapes_and_quotes_may_fall_anywhere_in_a_block() {
    let dense = format!("[{}\"\"]", "\"\",".repeat(60));
    for text in
        [r#"["\\","\"","\\\"\u00e9"]"#, r#""\u00g9""#, r#""\"#, "\"\t\"", &dense, &"\"".repeat(130)]
    {
        for spaces in 0..130 {
            agrees(&(" ".repeat(spaces) + text)).unwrap();
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_value_is_read_as_it_was_written(value in values()) {
        for text in [value.to_string(), format!("{value:#}")] {
            prop_assert_eq!(Json::read(&text, &mut Vec::new(), rebuild), Some(value.clone()));
        }
    }

    #[test]
    fn a_damaged_value_is_judged_as_by_serde_json(
        value in values(), place: prop::sample::Index, cut in 0..2_usize, put in "[\"\\\\{}\\[\\],: \t\u{c}0-9eE.+uné-]?",
    ) {
        let mut text: Vec<char> = value.to_string().chars().collect();
        let place = place.index(text.len());
        text.splice(place..place + cut, put.chars());
        agrees(&String::from_iter(text))?;
    }

    #[test]
    fn numbers_are_judged_as_by_serde_json(text in "-?[0-9]{0,2}[.]?[0-9]?[eE]?[+-]?[0-9]?") {
        agrees(&text)?;
    }
}
