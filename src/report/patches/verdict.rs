//! One verdict as text: the word, the facts that explain it, and what to do next.

use std::fmt::Write as _;

use bstr::ByteSlice;

use crate::config;
use crate::model::{Failure, counted, printable, shell_word};
use crate::patch::{Cause, Conflict, Rejection};
use crate::report::diff::with_tabs;
use crate::report::style::{BAD, BOLD, DIM, GOOD, WARNING, paint, warning};
use crate::verify::{CheckResult, CheckRun, On, Outcome, Progress, Sensitive, UncommittedLines, Verdict};

pub struct Applied {
    pub outcome: Outcome,
    /// If not, nothing has changed, and the outcome says why.
    pub is_applied: bool,
    /// The entry has become `reviewed`.
    pub is_reviewed: bool,
    /// New files that are ignored, and what went wrong with the SAIPEN files afterwards. The patch stays applied.
    pub warnings: Vec<anyhow::Error>,
}

pub fn progress(step: Progress) -> String {
    match step {
        Progress::Started { id, command, without_change } => {
            let again = if without_change { " without the change" } else { "" };
            paint(DIM, format!("{}: running `{}`{again}", printable(id), printable(command))) + "\n"
        }
        Progress::Unconfined => {
            warning("write protection is off: this system cannot keep checks from writing to the repository")
        }
    }
}

pub(super) fn qualified(sub: Option<&str>, id: &str) -> String {
    sub.map_or_else(|| id.to_owned(), |sub| format!("{sub}/{id}"))
}

pub(super) fn name(outcome: &Outcome) -> String {
    printable(qualified(outcome.sub.as_deref(), &outcome.id))
}

fn painted(verdict: Verdict) -> String {
    let style = match verdict {
        Verdict::Pass => GOOD,
        Verdict::Unchecked | Verdict::AlreadyApplied | Verdict::BrokenBefore => WARNING,
        _ => BAD,
    };
    paint(style.bold(), verdict)
}

fn place(lines: &UncommittedLines) -> String {
    match lines.lines {
        None => format!("{}  {}", lines.path, lines.owner),
        Some((first, last)) if first == last => format!("{}:{first}  {}", lines.path, lines.owner),
        Some((first, last)) => format!("{}:{first}-{last}  {}", lines.path, lines.owner),
    }
}

/// The first few of `items`, and how many more there are.
fn some_of(items: impl ExactSizeIterator<Item = String>) -> Vec<String> {
    const SHOWN: usize = 10;
    let more = items.len().saturating_sub(SHOWN);
    items.take(SHOWN).chain((more > 0).then(|| format!("and {more} more"))).collect()
}

/// Everything but the checks, a line each.
pub fn facts(outcome: &Outcome) -> Vec<String> {
    let mut lines: Vec<String> = outcome.rejection.iter().map(ToString::to_string).collect();
    lines.extend(outcome.obstacle.iter().map(|obstacle| match obstacle {
        Rejection::AlreadyApplied => "the working tree has these changes already".to_owned(),
        obstacle => format!("it cannot be applied to the working tree now: {obstacle}"),
    }));
    if outcome.obstacle != Some(Rejection::AlreadyApplied) {
        lines.extend(some_of(outcome.overlaps.iter().map(place)).iter().map(|line| format!("  {line}")));
    }
    if !outcome.needs.is_empty() {
        lines.push("it needs uncommitted lines:".into());
        lines.extend(some_of(outcome.needs.iter().map(place)).iter().map(|line| format!("  {line}")));
    }
    if let Some(base) = outcome.base_head.filter(|_| outcome.merged) {
        lines.push(format!("merged with what has been committed since {}", base.short()));
    }
    lines.extend(some_of(outcome.repairs.iter().map(|repair| format!("repaired: {repair}"))));
    lines.extend(some_of(outcome.sensitive.iter().map(|(path, kind)| match kind {
        Sensitive::Tests => format!("touches tests: {path}"),
        Sensitive::Checks => format!("touches how the checks run: {path}"),
        Sensitive::Saipen => format!("touches the SAIPEN workspace: {path}"),
        Sensitive::Hooks => format!("touches hooks, which run outside the sandbox: {path}"),
        Sensitive::Config => {
            format!("touches saiguard's settings: {path} (the checks come from the main tree's copy)")
        }
    })));
    lines
}

fn ending(run: &CheckRun) -> String {
    let seconds = run.took.as_secs_f64();
    match run.result {
        CheckResult::Passed if run.log.is_none() => "passed earlier on this very tree".into(),
        CheckResult::Passed => format!("passed in {seconds:.1}s"),
        CheckResult::Failed(Some(code)) => format!("failed with exit code {code} after {seconds:.1}s"),
        CheckResult::Failed(None) => format!("was killed after {seconds:.1}s"),
        CheckResult::TimedOut => format!("timed out after {seconds:.1}s"),
    }
}

fn checks(outcome: &Outcome) -> Vec<String> {
    let mut lines = Vec::new();
    for run in &outcome.checks {
        lines.push(format!("`{}` {}", printable(&run.command), ending(run)));
        let plain = |line: &[u8]| {
            anstream::adapter::strip_bytes(line.rsplit_str("\r").next().unwrap_or(line)).into_vec()
        };
        lines.extend(run.tail.lines().map(|line| format!("  | {}", with_tabs(&plain(line)))));
        if let Some(log) = run.log.as_ref().filter(|_| run.result != CheckResult::Passed) {
            lines.push(format!("  full log: {}", printable(log.as_os_str().as_encoded_bytes())));
        }
    }
    lines.extend(outcome.before.iter().map(|run| format!("without the change it {}", ending(run))));
    lines
}

fn with_details(mut text: String, outcome: &Outcome) -> String {
    for line in facts(outcome).into_iter().chain(checks(outcome)) {
        let _ = writeln!(text, "  {line}");
    }
    text
}

pub fn outcome(outcome: &Outcome) -> String {
    let on = match (outcome.on, outcome.base_head) {
        _ if outcome.rejection.is_some() => String::new(),
        (On::Base, Some(base)) => format!(" ({} on {})", counted(outcome.files.len(), "file"), base.short()),
        (On::Worktree, _) => format!(" ({} on the working tree)", counted(outcome.files.len(), "file")),
        _ => format!(" ({} on HEAD)", counted(outcome.files.len(), "file")),
    };
    with_details(format!("{}: {}{on}\n", paint(BOLD, name(outcome)), painted(outcome.verdict)), outcome)
}

pub fn applied(applied: &Applied) -> String {
    let outcome = &applied.outcome;
    let how = if outcome.verdict == Verdict::Unchecked { ", unchecked" } else { "" };
    let files = some_of(outcome.files.iter().map(ToString::to_string)).join(", ");
    let files = if files.is_empty() { files } else { format!(" to {files}") };
    let text = with_details(format!("{} {}{files}{how}\n", paint(GOOD, "applied"), name(outcome)), outcome);
    text + if applied.is_reviewed { "  its OUTBOX entry is now reviewed\n" } else { "" }
}

pub fn not_applied(outcome: &Outcome) -> Failure {
    let mut hints = hints(outcome);
    hints.extend(
        (outcome.verdict == Verdict::Unchecked)
            .then(|| "or apply it untested, with `--no-verify`".to_owned()),
    );
    refusal(&format!("{} was not applied", name(outcome)), outcome, hints)
}

/// For `commit --verify`.
pub fn not_committed(outcome: &Outcome) -> Failure {
    refusal(
        "nothing was committed, because HEAD plus your changes alone did not pass",
        outcome,
        own_hints(outcome),
    )
}

fn refusal(what: &str, outcome: &Outcome, hints: Vec<String>) -> Failure {
    let failure = Failure::refused(format!("{what}: {}", outcome.verdict))
        .details(facts(outcome))
        .details(checks(outcome));
    hints.into_iter().fold(failure, Failure::hint)
}

fn check_hints(outcome: &Outcome) -> Vec<String> {
    match outcome.verdict {
        Verdict::BrokenBefore => vec![
            "the check fails without the change too; run a narrower one with `--check <command>`".into(),
            format!(
                "if it needs ignored files such as `node_modules`, list them under `verify.copy` in {}",
                config::FILE_NAME
            ),
        ],
        Verdict::Timeout => {
            vec!["allow more time with `--timeout`, or run less with `--check <command>`".into()]
        }
        Verdict::Unchecked => vec![format!(
            "no checks are set: add `verify.checks` to {}, or give `--check <command>`",
            config::FILE_NAME
        )],
        _ => Vec::new(),
    }
}

pub fn hints(outcome: &Outcome) -> Vec<String> {
    let mut hints = check_hints(outcome);
    if let Some(Rejection::Conflict(Conflict { cause, path, .. })) = &outcome.rejection {
        hints.push(match cause {
            _ if !outcome.overlaps.is_empty() => {
                "wait until those lines are committed, then have the patch cut again".into()
            }
            _ if !outcome.needs.is_empty() => "verify it with `--on worktree`".into(),
            Cause::Ambiguous => {
                "have the patch cut again with `git diff`, which says exactly where each hunk goes".into()
            }
            _ => format!("have the patch cut again from the current {}", shell_word(path.as_bytes())),
        });
    }
    hints
}

/// For the caller's own changes.
pub fn own_hints(outcome: &Outcome) -> Vec<String> {
    let mut hints = check_hints(outcome);
    if outcome.verdict == Verdict::Fail {
        hints.push("if this check passes in the working tree, your changes need uncommitted work that is not yours: see `saiguard status`".into());
    }
    hints
}
