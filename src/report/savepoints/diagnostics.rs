//! Faults as a compiler shows them. The first line of each is in the form that editors jump from.

use std::collections::BTreeSet;
use std::fmt::Write as _;

use super::from_here;
use crate::guard::savepoints::{Diagnostic, Verdict};
use crate::model::{RepoPath, counted, printable, shell_word};
use crate::report::style::{BOLD, DIM, ERROR, GOOD, HINT, WARNING, hint, note, paint};
use crate::savepoint::Level;

/// A hook's output lands in a model's context, so it is kept short.
const SHOWN_AT_COMMIT: usize = 10;
/// Characters of the source line shown on each side of where the fault starts.
const REACH: usize = 100;

pub fn diagnostics(verdict: &Verdict, here: &RepoPath) -> String {
    let mut text = String::new();
    for diagnostic in &verdict.diagnostics {
        write_diagnostic(&mut text, diagnostic, here);
    }
    let checked = counted(verdict.savepoints, "savepoint");
    let _ = match (verdict.savepoints, verdict.errors, verdict.warnings) {
        (0, ..) => writeln!(text, "no savepoints to check"),
        (_, 0, 0) => writeln!(text, "{checked} checked: {}", paint(GOOD, "no faults")),
        (_, errors, warnings) => {
            writeln!(
                text,
                "{checked} checked: {}, {}",
                counted(errors, "error"),
                counted(warnings, "warning")
            )
        }
    };
    let fixable = verdict.diagnostics.iter().filter(|diagnostic| diagnostic.fixable).count();
    if fixable > 0 {
        text += &hint(format_args!("`saiguard savepoint fmt` fixes {fixable} of these"));
    }
    text
}

/// Empty when there is nothing to say. Paths are from the root, where git runs its hooks.
pub fn at_commit(verdict: &Verdict) -> String {
    let mut text = String::new();
    let mut worst_first: Vec<&Diagnostic> = verdict.diagnostics.iter().collect();
    worst_first.sort_by_key(|diagnostic| diagnostic.severity != Level::Error);
    let (shown, more) = worst_first.split_at(worst_first.len().min(SHOWN_AT_COMMIT));
    for diagnostic in shown {
        write_diagnostic(&mut text, diagnostic, &RepoPath::default());
    }
    if !more.is_empty() {
        text += &note(format_args!("{} more; `saiguard savepoint check` shows all", more.len()));
    }
    if verdict.blocks() {
        let errors = counted(verdict.errors, "error");
        let _ = writeln!(text, "{} the savepoints in this commit have {errors}", paint(ERROR, "error:"));
        let fixable = shown.iter().filter(|diagnostic| diagnostic.fixable);
        let paths: BTreeSet<String> =
            fixable.map(|diagnostic| shell_word(diagnostic.path.as_bytes())).collect();
        if !paths.is_empty() {
            let paths = Vec::from_iter(paths).join(" ");
            text += &hint(format_args!(
                "from the top of the working tree, `saiguard savepoint fmt -- {paths}` makes the safe fixes"
            ));
        }
        text += &hint("correct them and commit again; with `git commit`, stage the corrections first");
    }
    text
}

#[derive(Clone, Copy, Debug)]
pub enum Skip {
    Ignored,
    Binary,
}

pub fn skipped(files: &[(RepoPath, Skip)], here: &RepoPath) -> String {
    let line = |(path, skip): &(RepoPath, Skip)| {
        let reason = match skip {
            Skip::Ignored => "`savepoints.ignore` covers",
            Skip::Binary => "is binary: it holds a NUL byte",
        };
        note(format_args!("skipped '{}', which {reason}", from_here(path, here)))
    };
    files.iter().map(line).collect()
}

fn write_diagnostic(text: &mut String, diagnostic: &Diagnostic, here: &RepoPath) {
    let Diagnostic { line, column, end_column, .. } = *diagnostic;
    let (style, level) =
        if diagnostic.severity == Level::Error { (ERROR, "error") } else { (WARNING, "warning") };
    let skipped = (column - 1).saturating_sub(REACH);
    let mut source = diagnostic.source.chars().skip(skipped).map(|c| if c == '\t' { ' ' } else { c });
    let mut take = |count: usize| printable(source.by_ref().take(count).collect::<String>());
    let before = (if skipped > 0 { "…" } else { "" }).to_owned() + &take(column - 1 - skipped);
    let width = (end_column - column).min(REACH);
    let (fault, after) = (take(width), take(REACH - width));
    let cut = if source.next().is_some() { "…" } else { "" };
    let gutter = " ".repeat(line.to_string().len());
    let (path, rule) = (from_here(&diagnostic.path, here), diagnostic.rule.name());
    let (indent, carets) = (" ".repeat(before.chars().count()), "^".repeat(fault.chars().count().max(1)));
    let _ = write!(
        text,
        "{BOLD}{path}:{line}:{column}:{BOLD:#} {style}{level}[{rule}]:{style:#} {}\n \
         {DIM}{line} |{DIM:#} {before}{fault}{after}{cut}\n \
         {DIM}{gutter} |{DIM:#} {indent}{style}{carets}{style:#}\n \
         {gutter} {HINT}= fix:{HINT:#} {}\n\n",
        printable(&diagnostic.message),
        printable(&diagnostic.fix),
    );
}
