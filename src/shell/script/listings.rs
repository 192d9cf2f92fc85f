//! Commands that list files, and the filters that such a list passes on its way to `rm` or `xargs`.

use super::Invocation;
use crate::shell::word::{Source, is_known};
use crate::shell::{Args, Dialect, Pattern, Tracking, Word};

/// What makes a search print the names of files.
pub(super) const ONLY_NAMES: &str = "-l -L --files --files-with-matches --files-without-match --name-only";
const SEARCH_OPTIONS: &str =
    "-e -f -m -A -B -C -g -t --regexp --glob --type --include --exclude --exclude-dir";

pub(super) fn printed_by(command: &Invocation) -> Option<Word> {
    let passed_on = || command.input.as_ref().map(|input| some_of(input, &command.args));
    match command.program.as_str() {
        "ls" => ls(command),
        "grep" | "egrep" | "fgrep" | "rg" => {
            let args = Args::parse(&command.args, SEARCH_OPTIONS);
            if args.has(ONLY_NAMES) {
                return Some(searched(command, &args));
            }
            matching(command.input.as_ref()?, &args).or_else(passed_on)
        }
        "sed" if command.args.iter().any(|word| adds_text(word.text())) => None,
        "head" | "tail" | "cut" | "awk" | "gawk" | "sed" | "tr" | "tac" | "shuf" => passed_on(),
        _ => None,
    }
}

fn ls(command: &Invocation) -> Option<Word> {
    let args = Args::parse(&command.args, "-I -w --ignore --hide");
    let here = [Word::literal(".")];
    let operands = if args.operands.is_empty() { &here[..] } else { &args.operands };
    let shows_hidden = args.has("-a -A --all --almost-all");
    let hidden: Vec<Pattern> =
        args.values("-I --ignore --hide").map(|word| Pattern::new(word.text(), Dialect::Shell)).collect();
    let is_shown = |name: &String| {
        (shows_hidden || !name.starts_with('.')) && !hidden.iter().any(|pattern| pattern.matches(name))
    };
    let mut names = Vec::new();
    for operand in operands.iter().flat_map(|word| word.expanded(&command.cwd)) {
        let path = Some(operand.path_from(&command.cwd)).filter(|path| is_known(path))?;
        if path.is_dir() && !args.has("-d --directory") {
            let entries = std::fs::read_dir(path).ok()?.flatten();
            let entries = entries.map(|entry| entry.file_name().to_string_lossy().into_owned());
            names.extend(entries.filter(is_shown).map(Word::literal));
        } else {
            names.push(operand);
        }
    }
    names.sort_by(|one, other| one.text().cmp(other.text()));
    let names = Word::of_names(names);
    Some(if args.has("-l -g -o -n -s -i -R --recursive") { names.filtered() } else { names })
}

/// The files that `grep -l` looks in, any of which it may print.
fn searched(command: &Invocation, args: &Args) -> Word {
    let mut names = args.operands_from(usize::from(!args.has("-e -f --regexp --files"))).to_vec();
    names.extend(names.is_empty().then(|| Word::literal(".")));
    let deep = command.program == "rg" || args.has("-r -R --recursive");
    Word::listed(Source::Names { names, deep }, true)
}

/// The known names that `grep` lets through, if its pattern is no more than text, dots and anchors.
fn matching(input: &Word, args: &Args) -> Option<Word> {
    let (Some(Source::Names { names, .. }), [expression]) = (input.source(), &args.operands[..]) else {
        return None;
    };
    if input.known().is_none() || args.has("-e -f -m -o -c -n -w -x -q -F -A -B -C --regexp") {
        return None;
    }
    let expression = expression.known()?;
    let body = expression.strip_prefix('^').unwrap_or(expression);
    let body = body.strip_suffix('$').unwrap_or(body);
    if !body.replace("\\.", "").chars().all(|c| c.is_alphanumeric() || "._-/ ".contains(c)) {
        return None;
    }
    let body = body.split("\\.").map(|part| part.replace('.', "?")).collect::<Vec<_>>().join(".");
    let open = |anchored: bool| if anchored { "" } else { "*" };
    let glob = [open(expression.starts_with('^')), &body, open(expression.ends_with('$'))].concat();
    let pattern = Pattern::new(&glob, Dialect::Loose).in_any_case(args.has("-i --ignore-case"));
    let inverts = args.has("-v --invert-match");
    Some(Word::of_names(
        names.iter().filter(|name| pattern.matches(name.text()) != inverts).cloned().collect(),
    ))
}

/// What is left of a listing after a filter with these arguments. `??` picks the untracked files of a status.
fn some_of(input: &Word, words: &[Word]) -> Word {
    let picks_untracked = match words {
        [only] => {
            ["??", "^??", "/^??/", "/^\\?\\?/"].contains(&only.text().split([' ', '{']).next().unwrap_or(""))
        }
        _ => false,
    };
    match input.source() {
        Some(Source::Git { cwd, pathspec, tracking: Tracking::Any, .. }) if picks_untracked => {
            let (cwd, pathspec) = (cwd.clone(), pathspec.clone());
            Word::listed(Source::Git { cwd, pathspec, tracking: Tracking::Untracked, reversed: false }, true)
        }
        _ => input.filtered(),
    }
}

/// Whether a `sed` script makes other names of those it reads, as `s/.c$/.o/` does.
fn adds_text(script: &str) -> bool {
    let Some(rest) = script.strip_prefix('s') else { return false };
    let replacement = rest.chars().next().and_then(|delimiter| rest.split(delimiter).nth(2));
    replacement.is_some_and(|text| !matches!(text, "" | "\\1" | "\\2"))
}
