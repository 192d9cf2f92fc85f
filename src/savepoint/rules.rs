//! The rules that one savepoint can be judged by alone. Those that need others are in `citation`.

use std::collections::HashMap;

use bstr::ByteSlice;

use super::finding::{Finding, Rule, quoted};
use super::format::{is_formattable, respelled};
use super::instant::{self, Reading};
use super::item::{Item, Kind};
use super::key::{CURRENT_VERSION, IMPORTANCES, Key, VERSIONS};
use super::tag::{Form, OPENING, Tag};

pub(super) fn findings(text: &[u8], tag: &Tag) -> Vec<Finding> {
    if tag.is_version_2() {
        let fix = "rewrite it as a self-closing tag; `saiguard savepoint new` writes one";
        return vec![Finding::new(
            Rule::Version2Form,
            tag.opening,
            "this is the retired version 2 form",
            fix,
        )];
    }
    let mut judge = Judge { text, tag, findings: Vec::new() };
    judge.brackets();
    judge.lines();
    judge.headline();
    judge.keys();
    judge.values();
    let formattable = is_formattable(text, tag);
    for finding in &mut judge.findings {
        finding.fixable &= formattable;
    }
    judge.findings
}

struct Judge<'a> {
    text: &'a [u8],
    tag: &'a Tag,
    findings: Vec<Finding>,
}

impl Judge<'_> {
    fn brackets(&mut self) {
        let Tag { opening, form, ref items, .. } = *self.tag;
        let name = opening.of(self.text).to_str_lossy();
        if name != OPENING {
            let message = format!("the tag is spelled `{name}`");
            self.findings.push(Finding::new(Rule::TagCase, opening, message, "write `<Savepoint`").fixable());
        }
        if form == Form::Unclosed {
            let fix = if items.last().is_some_and(|item| item.value.ends_with("/>")) {
                "move `/>` to a line of its own"
            } else {
                "add a line with `/>` after the `#` line"
            };
            self.findings.push(Finding::new(
                Rule::UnclosedTag,
                opening,
                "this savepoint has no closing `/>`",
                fix,
            ));
        }
        if let Some(first) = items.first().filter(|item| item.spot.line == opening.line && !item.is_stray())
            && !items.get(1).is_some_and(|second| second.crowded)
        {
            let (message, fix) = ("`<Savepoint` is not alone on its line", "start a new line here");
            self.findings.push(Finding::new(Rule::TagLayout, first.spot, message, fix).fixable());
        }
    }

    /// One finding for a crowded line, and one for a run of stray lines.
    fn lines(&mut self) {
        let mut previous: Option<&Item> = None;
        for item in &self.tag.items {
            if item.crowded && !previous.is_some_and(|previous| previous.crowded) {
                let (message, fix) = ("two fields share this line", "put each field on a line of its own");
                self.findings.push(Finding::new(Rule::CrowdedLine, item.spot, message, fix));
            }
            if item.is_stray() && !previous.is_some_and(Item::is_stray) {
                let message = "this text is neither a `key:value` field nor the `#` line";
                let fix = "join it to the `#` line or to `context:`, or move it below `/>`";
                self.findings.push(Finding::new(Rule::StrayText, item.spot, message, fix));
            }
            previous = Some(item);
        }
    }

    fn headline(&mut self) {
        let fix = "write one line before `/>` that names the moment: `# <headline>`";
        let mut headlines = self.tag.headlines();
        let Some(first) = headlines.next() else {
            let message = "this savepoint has no `#` line";
            return self.findings.push(Finding::new(Rule::MissingHeadline, self.tag.opening, message, fix));
        };
        if first.value.is_empty() {
            self.findings.push(Finding::new(Rule::MissingHeadline, first.spot, "the `#` line is empty", fix));
        }
        if let Some(second) = headlines.next() {
            let fix = "join the `#` lines, move the detail to `context:`, or write a second savepoint";
            self.findings.push(Finding::new(
                Rule::ExtraHeadline,
                second.spot,
                "a savepoint has only one `#` line",
                fix,
            ));
        } else if self.tag.items.iter().any(|item| item.spot.line > first.spot.line && !item.is_stray()) {
            let (message, fix) = ("fields follow the `#` line", "move the `#` line down to just above `/>`");
            self.findings.push(Finding::new(Rule::HeadlineNotLast, first.spot, message, fix).fixable());
        }
    }

    fn keys(&mut self) {
        let version = self.tag.value(Key::ProtocolVersion).filter(|version| VERSIONS.contains(version));
        let mut first_lines = HashMap::new();
        for item in self.tag.items.iter().filter(|item| matches!(item.kind, Kind::Field(_))) {
            let spot = item.key_spot();
            let written = spot.of(self.text).to_str_lossy();
            let name = written.to_ascii_lowercase();
            if name != written {
                let (message, fix) =
                    (format!("the key {} is not lower-case", quoted(&written)), format!("write `{name}:`"));
                self.findings.push(Finding::new(Rule::KeyCase, spot, message, fix).fixable());
            }
            if let Some(line) = first_lines.get(&name) {
                let message = format!("{} is already set on line {line}", quoted(&name));
                self.findings.push(Finding::new(Rule::DuplicateKey, spot, message, "keep one of the two"));
                continue;
            }
            match (item.key(), version) {
                (None, _) => self.findings.push(unknown_key(item, &name)),
                (Some(key), Some(version)) if version < key.since() => {
                    let message = format!(
                        "'{name}' came with version {}, but this savepoint declares {version}",
                        key.since()
                    );
                    let fix = format!("write `protocol_version:{CURRENT_VERSION}`");
                    self.findings.push(Finding::new(Rule::FieldTooNew, spot, message, fix));
                }
                _ => {}
            }
            first_lines.insert(name, spot.line);
        }
    }

    fn values(&mut self) {
        for key in Key::ALL {
            let wanted = || format!("`{}:{}`", key.name(), key.example());
            let finding = match self.tag.field(key) {
                Some(item) if !item.bare_value().is_empty() => value_fault(key, item),
                _ if !key.is_required() => None,
                Some(item) => {
                    let message = format!("the required field '{}' is empty", key.name());
                    Some(Finding::new(Rule::EmptyField, item.spot, message, format!("write {}", wanted())))
                }
                None => {
                    let message = format!("the required field '{}' is missing", key.name());
                    Some(Finding::new(
                        Rule::MissingField,
                        self.tag.opening,
                        message,
                        format!("add the line {}", wanted()),
                    ))
                }
            };
            self.findings.extend(finding);
        }
        if self.tag.is_proposal() && !self.tag.has(Key::Importance, "high") {
            let item = self.tag.field(Key::Importance).or(self.tag.field(Key::Function));
            let spot = item.map_or(self.tag.opening, |item| item.spot);
            let message = "a syntax proposal must have high importance";
            self.findings.push(Finding::new(
                Rule::ProposalImportance,
                spot,
                message,
                "write `importance:high`",
            ));
        }
    }
}

fn unknown_key(item: &Item, name: &str) -> Finding {
    let fix = match Key::nearest(name) {
        Some(key) => format!("did you mean `{}:`?", key.name()),
        None => format!("remove it, or use one of {}", Key::ALL.map(Key::name).join(", ")),
    };
    Finding::new(Rule::UnknownKey, item.key_spot(), format!("{} is not a savepoint field", quoted(name)), fix)
}

fn value_fault(key: Key, item: &Item) -> Option<Finding> {
    let value = item.bare_value();
    let (rule, fault, fix) = match key {
        Key::ProtocolVersion if !VERSIONS.contains(&value) => {
            (Rule::UnsupportedVersion, "is not version 3.0, 3.1 or 3.2", "write `protocol_version:3.2`")
        }
        Key::Importance if !IMPORTANCES.contains(&value) => {
            (Rule::InvalidImportance, "is not an importance", "write high, medium or low")
        }
        Key::Timestamp => {
            let fix = "write the time in UTC, as YYYY-MM-DDThh:mm:ssZ";
            match instant::read(value) {
                Reading::Utc(_) => return None,
                Reading::Offset(_) => (Rule::TimestampNotUtc, "is not in UTC", fix),
                Reading::NoZone => (Rule::TimestampNotUtc, "does not say which time zone it is in", fix),
                Reading::Misspelled(_) => (Rule::InvalidTimestamp, "is not spelled as in ISO 8601", fix),
                Reading::Invalid => (Rule::InvalidTimestamp, "is not a real ISO 8601 date and time", fix),
            }
        }
        _ => return None,
    };
    let finding = Finding::new(rule, item.value_spot(), format!("{} {fault}", quoted(value)), fix);
    Some(match respelled(item) {
        Some(right) => Finding { fix: format!("write `{}:{right}`", key.name()), ..finding }.fixable(),
        None => finding,
    })
}
