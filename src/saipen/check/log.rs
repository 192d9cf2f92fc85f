//! The log's lines, ids and times.

use foldhash::{HashSet, HashSetExt};

use super::{Fault, Findings};
use crate::model::Timestamp;
use crate::saipen::event::{RESERVED_PHRASES, future_tense};
use crate::saipen::text::clipped;
use crate::saipen::{Dialect, Event, LOG, Records};

/// How far ahead of this machine's clock an event may be.
const CLOCK_SLACK_MILLIS: i64 = 5 * 60 * 1000;

pub(super) fn check(records: &Records, events: &[Event], prefix: &str, faults: &mut Vec<Fault>) {
    if records.log.active().is_none() {
        Findings::new(faults, prefix, LOG, records.dialect).error(1, "the log is missing");
    }
    let mut order =
        Order { seen: HashSet::with_capacity(events.len()), highest: 0, has_operation_ids: false };
    let mut events = events.iter().peekable();
    let latest = Timestamp(Timestamp::now().0 + CLOCK_SLACK_MILLIS);
    for segment in &records.log.segments {
        let findings = &mut Findings::new(faults, prefix, &segment.name, records.dialect);
        let is_active = segment.name == LOG;
        if is_active && segment.ends_mid_line() {
            findings.unfinished_line(segment.text.lines().count());
        }
        // Upstream asks no more than that of a sub's log.
        if records.sub.is_some() && findings.is_upstream {
            continue;
        }
        if is_active {
            findings.encoding(segment.mark, segment.is_utf8);
        }
        let is_damaged = findings.is_upstream && segment.text.contains("\u{fffd}");
        for (number, line) in segment.lines() {
            if is_damaged && line.contains("\u{fffd}") {
                findings.error(number, format!("'{}' holds damaged text (U+FFFD)", clipped(line, 40)));
            }
            match events.next_if(|event| event.line == number && event.file == segment.name) {
                Some(event) => {
                    form(event, is_active, latest, findings);
                    order.follow(event, findings);
                }
                None => findings.strictly(number, format!("'{}' is no event", clipped(line, 40))),
            }
        }
    }
}

fn form(event: &Event, is_active: bool, latest: Timestamp, findings: &mut Findings) {
    let (id, line) = (event.id, event.line);
    match Dialect::read_time(event.date) {
        // Old events had no date, and sealed ones cannot be mended.
        None if event.date.is_empty() && !is_active => {}
        None if event.date.is_empty() => findings.strictly(line, format!("{id} has no time")),
        None => findings
            .strictly(line, format!("{id} has the time '{}', which neither dialect writes", event.date)),
        Some((Dialect::Spec, _)) if findings.is_upstream => {
            findings.error(line, format!("{id} has an ISO time, where upstream wants `DD.MM.YY HH:mm`"));
        }
        Some((_, time)) if time > latest => findings.strictly(line, format!("{id} is dated in the future")),
        Some(_) => {}
    }
    if event.kind.is_empty() {
        findings.strictly(line, format!("{id} has no kind, such as `RUN: ` or `DEC: `"));
    } else if findings.is_upstream && !event.is_strict {
        findings.error(
            line,
            format!("{id} must be followed by no brackets but [parent: E-n] [T-n] [agent: …] [op: …]"),
        );
    }
    if let Some(word) = (is_active && findings.is_upstream).then(|| future_tense(event.text)).flatten() {
        findings.error(line, format!("{id} says '{word}', but the log records only what has happened"));
    }
}

struct Order {
    seen: HashSet<u64>,
    highest: u64,
    has_operation_ids: bool,
}

impl Order {
    fn follow(&mut self, event: &Event, findings: &mut Findings) {
        let (id, line) = (event.id, event.line);
        if let Some(parent) = event.parent_number().filter(|parent| !self.seen.contains(parent)) {
            findings.strictly(line, format!("{id} has the parent E-{parent}, which does not come before it"));
        }
        if !self.seen.insert(event.number) {
            findings.error(line, format!("{id} is used twice"));
        } else if event.number < self.highest {
            findings.error(line, format!("{id} comes after a higher id"));
        }
        self.highest = self.highest.max(event.number);
        self.has_operation_ids |= event.operation.is_some();
        if self.has_operation_ids
            && event.operation.is_none()
            && matches!(event.kind, "RUN" | "DEC")
            && let Some(phrase) = RESERVED_PHRASES.iter().find(|phrase| event.text.contains(**phrase))
        {
            findings
                .strictly(line, format!("{id} says '{phrase}', which only upstream's program may log here"));
        }
    }
}
