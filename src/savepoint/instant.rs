//! ISO 8601 timestamps, and the placeholders that templates have instead.

use std::fmt;

use chrono::{DateTime, Datelike, NaiveDate, NaiveTime, SubsecRound, TimeDelta, Timelike, Utc};

/// A moment in UTC. `Display` gives the canonical spelling.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Instant(pub(super) DateTime<Utc>);

/// What a timestamp's text turns out to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reading {
    Utc(Instant),
    Offset(Instant),
    /// It names one instant, but not as ISO 8601 spells it.
    Misspelled(Instant),
    NoZone,
    Invalid,
}

impl Instant {
    pub fn now() -> Self {
        Self(Utc::now().trunc_subsecs(0))
    }

    /// Any spelling that names one instant, in any zone.
    pub fn parse(text: &str) -> Option<Self> {
        match read(text) {
            Reading::Utc(instant) | Reading::Offset(instant) | Reading::Misspelled(instant) => Some(instant),
            Reading::NoZone | Reading::Invalid => None,
        }
    }

    pub fn date(self) -> NaiveDate {
        self.0.date_naive()
    }
}

impl fmt::Display for Instant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0.to_rfc3339_opts(chrono::SecondsFormat::AutoSi, true))
    }
}

/// The canonical spelling of a timestamp, with any digits that are finer than an `Instant` holds.
pub(super) fn canonical(text: &str) -> Option<String> {
    let instant = Instant::parse(text)?;
    let fraction = text.split_once(['.', ',']).map_or("", |(_, rest)| rest);
    let digits = fraction.split(|c: char| !c.is_ascii_digit()).next()?.trim_end_matches('0');
    Some(if digits.len() > 9 {
        format!("{}.{digits}Z", instant.0.format("%FT%T"))
    } else {
        instant.to_string()
    })
}

pub(super) fn read(text: &str) -> Reading {
    if text.len() > 64 {
        return Reading::Invalid;
    }
    let upper = text.to_ascii_uppercase();
    let bare = upper.trim_matches(['"', '\'', '`']);
    let Some((date, rest)) = bare.split_once(['T', ' ']) else { return Reading::Invalid };
    let (time, zone) = rest.split_at(rest.find(['Z', '+', '-', ' ', 'U']).unwrap_or(rest.len()));
    let Some((date, time)) = read_local(date, time) else { return Reading::Invalid };
    if zone.is_empty() {
        return Reading::NoZone;
    }
    let Some(east) = read_zone(zone.trim_start()) else { return Reading::Invalid };
    // Chrono's arithmetic would swallow a leap second, so the fraction is set aside meanwhile.
    let utc = (time.with_nanosecond(0))
        .and_then(|whole| (date.and_time(whole) - east).and_utc().with_nanosecond(time.nanosecond()))
        .filter(|utc| (0..=9999).contains(&utc.year()))
        .filter(|utc| utc.nanosecond() < 1_000_000_000 || (utc.hour(), utc.minute()) == (23, 59));
    match utc.map(Instant) {
        None => Reading::Invalid,
        Some(instant) if bare.len() != text.len() || bare.contains([' ', 'U']) => {
            Reading::Misspelled(instant)
        }
        Some(instant) if east.is_zero() => Reading::Utc(instant),
        Some(instant) => Reading::Offset(instant),
    }
}

/// `24:00` is the end of a day, and so the start of the next.
fn read_local(date: &str, time: &str) -> Option<(NaiveDate, NaiveTime)> {
    let date = read_date(date)?;
    let Some(rest) = time.strip_prefix("24") else { return Some((date, read_time(time)?)) };
    let midnight = read_time(&format!("00{rest}")).filter(|time| *time == NaiveTime::MIN)?;
    Some((date.succ_opt()?, midnight))
}

/// Chrono accepts missing zeros, so the digits are counted first.
fn shape(text: &str) -> String {
    text.chars().map(|c| if c.is_ascii_digit() { '0' } else { c }).collect()
}

pub(super) fn read_date(text: &str) -> Option<NaiveDate> {
    let format = match shape(text).as_str() {
        "0000-00-00" => return text.parse().ok(),
        "00000000" => "%Y%m%d",
        "0000-000" => "%Y-%j",
        "0000000" => "%Y%j",
        "0000-W00-0" => "%G-W%V-%u",
        "0000W000" => "%GW%V%u",
        _ => return None,
    };
    NaiveDate::parse_from_str(text, format).ok()
}

fn read_time(text: &str) -> Option<NaiveTime> {
    let text = text.replace(',', ".");
    let whole = text.split('.').next()?;
    match shape(whole).as_str() {
        "00:00:00" => NaiveTime::parse_from_str(&text, "%H:%M:%S%.f").ok(),
        "000000" => NaiveTime::parse_from_str(&text, "%H%M%S%.f").ok(),
        "00:00" => NaiveTime::parse_from_str(&text, "%H:%M").ok(),
        "0000" => NaiveTime::parse_from_str(&text, "%H%M").ok(),
        "00" => NaiveTime::from_hms_opt(text.parse().ok()?, 0, 0),
        _ => None,
    }
}

/// How far east of UTC.
fn read_zone(zone: &str) -> Option<TimeDelta> {
    if matches!(zone, "Z" | "UTC") {
        return Some(TimeDelta::zero());
    }
    let (sign, digits) = zone.split_at_checked(1).filter(|(_, digits)| digits.len() <= "00:00".len())?;
    let span = read_time(digits)? - NaiveTime::MIN;
    match sign {
        "+" => Some(span),
        "-" => Some(-span),
        _ => None,
    }
}

/// Whether this stands where a timestamp will go: `[ISO 8601 format]`, `{now}`, `YYYY-MM-DD…`.
pub(super) fn is_placeholder(text: &str) -> bool {
    let upper = text.to_ascii_uppercase();
    let inner = upper.trim_start_matches(['[', '(', '<', '{', '"', '\'', '`', '_', '@', ' ']);
    let wraps_words = inner.len() < upper.len() && !inner.starts_with(|c: char| c.is_ascii_digit());
    let marks = ["YYYY", "MM-DD", "HH:MM", "XX", "...", "…", "$", "%", "{"];
    wraps_words
        || inner.starts_with("ISO")
        || inner.contains("TIMESTAMP")
        || marks.iter().any(|mark| upper.contains(mark))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_iso_8601_form_of_one_instant_reads_the_same() {
        let instant = Instant::parse("2026-03-13T05:00:00Z").unwrap();
        for text in [
            "20260313T050000Z",
            "2026-03-13T05:00Z",
            "2026-03-13T05Z",
            "2026-072T05:00:00Z",
            "2026-W11-5T05:00:00Z",
            "2026-03-13t05:00:00z",
            "2026-03-13T05:00:00,000Z",
            "2026-03-13T05:00:00+00:00",
        ] {
            assert_eq!(read(text), Reading::Utc(instant), "{text}");
        }
        for text in ["2026-03-13T01:00:00-04:00", "2026-03-13T10:30:00+0530", "2026-03-12T23:00:00-06"] {
            assert_eq!(read(text), Reading::Offset(instant), "{text}");
        }
        for text in ["2026-03-13 05:00:00Z", "2026-03-13 05:00 UTC", "\"2026-03-13T05:00:00Z\""] {
            assert_eq!(read(text), Reading::Misspelled(instant), "{text}");
        }
    }

    #[test]
    fn what_names_no_instant_is_not_guessed() {
        assert_eq!(read("2026-03-13T05:00:00"), Reading::NoZone);
        for text in [
            "2026-03-13",
            "2026-02-29T05:00:00Z",
            "2026-3-13T05:00:00Z",
            "2026-03-13T25:00:00Z",
            "2026-03-13T05:00:60Z",
            "2026-03-13T05:00:00+25:00",
            "2026-03-13T05:00:00Z later",
            "0000-01-01T00:00:00+01:00",
            "01/02/2026 05:00Z",
            "yesterday",
        ] {
            assert_eq!(read(text), Reading::Invalid, "{text}");
            assert!(!is_placeholder(text), "{text}");
        }
    }

    #[test]
    fn fractions_and_leap_seconds_survive_conversion() {
        let utc = |text| Instant::parse(text).unwrap().to_string();
        assert_eq!(utc("2026-03-13T01:00:00.250-04:00"), "2026-03-13T05:00:00.250Z");
        assert_eq!(utc("2017-01-01T00:59:60+01:00"), "2016-12-31T23:59:60Z");
    }
}
