//! Picks savepoints by their fields. Letter case and the kind of space never matter.

use std::str::FromStr;

use chrono::{NaiveTime, TimeDelta};

use super::instant::{Instant, read_date};
use super::key::Key;
use super::tag::Tag;

/// A whole day in UTC, or one instant.
#[derive(Clone, Copy, Debug)]
pub struct Period {
    first: Instant,
    last: Instant,
}

impl FromStr for Period {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if let Some(date) = read_date(text) {
            let first = date.and_time(NaiveTime::MIN).and_utc();
            let last = first + TimeDelta::days(1) - TimeDelta::nanoseconds(1);
            return Ok(Self { first: Instant(first), last: Instant(last) });
        }
        let ago = || {
            let span =
                TimeDelta::from_std(humantime::parse_duration(text.trim_end_matches(" ago")).ok()?).ok()?;
            Instant::now().0.checked_sub_signed(span).map(Instant)
        };
        let instant = Instant::parse(text).or_else(ago);
        instant
            .map(|instant| Self { first: instant, last: instant })
            .ok_or("give a date (2026-03-13), a time with its zone (2026-03-13T05:00:00Z) or an age (2weeks)")
    }
}

/// A savepoint must meet every condition that is set.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// For each field, the values of which it must have one.
    pub fields: Vec<(Key, Vec<String>)>,
    pub keywords: Vec<String>,
    pub since: Option<Period>,
    pub until: Option<Period>,
    /// Looked for in the headline and in every value.
    pub text: Option<String>,
}

impl Filter {
    pub fn admits(&self, tag: &Tag) -> bool {
        let has_one = |(key, values): &(Key, Vec<String>)| {
            values.is_empty()
                || tag.value(*key).is_some_and(|own| values.iter().any(|value| folded(value) == folded(own)))
        };
        let has_keyword = |wanted: &String| tag.keywords().any(|own| folded(own) == folded(wanted));
        let mentions = |text: &String| {
            let text = folded(text);
            tag.items.iter().any(|item| folded(&item.value).contains(&text))
        };
        self.fields.iter().all(has_one)
            && self.keywords.iter().all(has_keyword)
            && self.since.is_none_or(|since| tag.instant().is_some_and(|own| own >= since.first))
            && self.until.is_none_or(|until| tag.instant().is_some_and(|own| own <= until.last))
            && self.text.as_ref().is_none_or(mentions)
    }
}

fn folded(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}
