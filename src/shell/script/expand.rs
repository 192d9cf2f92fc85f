//! Turns the syntax of words into arguments: quotes, variables, substitutions and braces.

use super::documents::name_length;
use super::syntax::Syntax;
use super::{Input, Shell};
use crate::shell::Word;
use crate::shell::word::{HOLE, joined};

const MOST_ALTERNATIVES: usize = 1024;

/// The arguments that one word is turning into, before its braces are expanded. A backslash marks each quoted
/// character.
#[derive(Default)]
struct Fields(String);

impl Fields {
    const BREAK: char = '\0';
    /// Keeps an empty argument such as `""` from vanishing.
    const QUOTED: char = '\u{e001}';
    const BLANKS: [char; 3] = [' ', '\t', '\n'];

    fn bare(&mut self, text: &str) {
        self.0.extend(text.chars().map(|c| if Self::BLANKS.contains(&c) { Self::BREAK } else { c }));
    }

    fn quoted(&mut self, text: &str) {
        self.0.push(Self::QUOTED);
        for c in text.chars() {
            if "\\*?[]{},~".contains(c) {
                self.0.push('\\');
            }
            self.0.push(c);
        }
    }

    fn values(&mut self, values: &[Word], quoted: bool) {
        for (at, value) in values.iter().enumerate() {
            if at > 0 {
                self.0.push(Self::BREAK);
            }
            if quoted {
                self.quoted(value.text());
            } else {
                self.bare(&value.text().replace('\\', "\\\\").replace('{', "\\{"));
            }
        }
    }

    fn finish(self) -> Vec<String> {
        let words = alternatives(self.0);
        let fields = words.iter().flat_map(|word| word.split(Self::BREAK)).filter(|field| !field.is_empty());
        fields.map(|field| field.replace(Self::QUOTED, "")).collect()
    }
}

fn is_expansion(part: Syntax) -> bool {
    part.kind().ends_with("expansion") || part.kind().ends_with("substitution")
}

impl Shell<'_> {
    pub(super) fn words(&mut self, parts: &[Syntax]) -> Vec<Word> {
        // The grammar cuts some words in two at a bracket.
        let touching = |left: &Syntax, right: &Syntax| left.node.end_byte() == right.node.start_byte();
        parts.chunk_by(touching).flat_map(|word| self.word(word, false)).collect()
    }

    /// A word in a place where the shell does not split it, such as an assignment.
    pub(super) fn unsplit(&mut self, part: Syntax) -> Word {
        match &self.word(&[part], true)[..] {
            [only] if only.text().contains(HOLE) => only.clone(),
            words => Word::literal(joined(words, " ")),
        }
    }

    fn word(&mut self, parts: &[Syntax], quoted: bool) -> Vec<Word> {
        let mut fields = Fields::default();
        if let Some((expansion, in_quotes)) = lone_expansion(parts) {
            let values = self.expansion(expansion);
            // Alone, a value keeps what is known of it beyond its text.
            if quoted || in_quotes || values.iter().any(|value| value.listing().is_some()) {
                return values;
            }
            fields.values(&values, false);
        } else {
            for part in parts {
                self.add(*part, quoted, &mut fields);
            }
        }
        let mut words = Vec::new();
        for field in fields.finish() {
            if !self.spend(field.len()) {
                break;
            }
            words.push(
                match field.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/')) {
                    Some(rest) => Word::from_escaped(&[&joined(&self.variable("HOME"), ""), rest].concat()),
                    None => Word::from_escaped(&field),
                },
            );
        }
        words
    }

    fn add(&mut self, part: Syntax, quoted: bool, fields: &mut Fields) {
        let text = part.text();
        let between = |start: usize| text.get(start..text.len().saturating_sub(1)).unwrap_or_default();
        match part.kind() {
            "raw_string" => fields.quoted(between(1)),
            "ansi_c_string" => fields.quoted(&with_escapes_read(between(2))),
            "string" => self.interpolate(part, fields),
            "translated_string" => {
                part.children().into_iter().skip(1).for_each(|inner| self.add(inner, quoted, fields));
            }
            "concatenation" | "command_name" => {
                self.nested(|shell| {
                    part.children().into_iter().for_each(|inner| shell.add(inner, quoted, fields));
                });
            }
            _ if is_expansion(part) => {
                let values = self.expansion(part);
                fields.values(&values, quoted);
            }
            _ => fields.bare(text),
        }
    }

    /// Text in double quotes.
    fn interpolate(&mut self, parent: Syntax, fields: &mut Fields) {
        let literal = |from: usize, to: usize, fields: &mut Fields| {
            let mut rest = parent.source.get(from..to).unwrap_or_default();
            while let Some((before, after)) = rest.split_once('\\') {
                fields.quoted(before);
                let special = after.starts_with(['$', '`', '"', '\\']);
                fields.quoted(if special { &after[..1] } else { "\\" });
                rest = &after[usize::from(special)..];
            }
            fields.quoted(rest);
        };
        let mut at = parent.node.start_byte() + 1;
        for expansion in parent.children().into_iter().filter(|child| is_expansion(*child)) {
            // The grammar counts the blanks before an expansion as part of it.
            let blanks = expansion.text().len() - expansion.text().trim_start().len();
            literal(at, expansion.node.start_byte() + blanks, fields);
            let values = self.expansion(expansion);
            fields.values(&values, true);
            at = expansion.node.end_byte();
        }
        literal(at, parent.node.end_byte().saturating_sub(1), fields);
    }

    fn expansion(&mut self, expansion: Syntax) -> Vec<Word> {
        let values = if expansion.kind() == "command_substitution" {
            let output = self.statement(expansion, &Input::default()).output;
            output.map(|output| match output.listing() {
                Some(_) => vec![output],
                None => vec![Word::literal(output.text().trim_end_matches('\n'))],
            })
        } else {
            // This runs any commands inside it.
            self.statement(expansion, &Input::default());
            self.parameter(expansion.text().trim_start())
        };
        let cost = values.iter().flatten().map(|value| value.text().len() + Self::STEP).sum();
        values.filter(|_| self.spend(cost)).unwrap_or_else(|| vec![Word::unknown()])
    }

    /// `$name`, `${name}`, and the operators that scripts use on file names.
    pub(super) fn parameter(&self, text: &str) -> Option<Vec<Word>> {
        let text = text.strip_prefix('$')?;
        let text = text.strip_prefix('{').map_or(Some(text), |braced| braced.strip_suffix('}'))?;
        let (name, operation) = text.split_at_checked(name_length(text).max(1))?;
        let values = self.variable(name);
        if matches!(operation, "" | "[@]" | "[*]") || operation.starts_with(":?") {
            return Some(values);
        }
        let value = values.first()?.known()?;
        let is_plain = |affix: &&str| !affix.contains(['*', '?', '[', '$', '"', '\'', '\\', '%', '#']);
        let result = match operation {
            "%.*" => value.rsplit_once('.').map_or(value, |(stem, _)| stem),
            "%/*" => value.rsplit_once('/').map_or(value, |(folder, _)| folder),
            "##*/" => value.rsplit('/').next()?,
            _ if operation.starts_with(":-") && !value.is_empty() => value,
            _ => match operation.strip_prefix('%') {
                Some(suffix) => value.strip_suffix(Some(suffix).filter(is_plain)?).unwrap_or(value),
                None => value.strip_prefix(operation.strip_prefix('#').filter(is_plain)?).unwrap_or(value),
            },
        };
        Some(vec![Word::literal(result)])
    }

    pub(super) fn variable(&self, name: &str) -> Vec<Word> {
        if let Some(values) = self.scope.variables.get(name) {
            return values.to_vec();
        }
        let value = match name {
            "@" | "*" => return self.scope.arguments.to_vec(),
            "PWD" => Some(Word::literal(self.scope.cwd.to_string_lossy())),
            // The agent's shell may differ from our own environment in anything else.
            "HOME" | "TMPDIR" => std::env::var(name).ok().map(Word::literal),
            _ => name
                .parse::<usize>()
                .ok()
                .and_then(|position| self.scope.arguments.get(position.checked_sub(1)?).cloned()),
        };
        vec![value.unwrap_or_else(Word::unknown)]
    }
}

/// The expansion that makes up a whole word, and whether it is in quotes.
fn lone_expansion<'t>(parts: &[Syntax<'t>]) -> Option<(Syntax<'t>, bool)> {
    let [part] = parts else { return None };
    if part.kind() != "string" {
        return is_expansion(*part).then_some((*part, false));
    }
    let inner = Syntax { node: part.node.child(1)?, ..*part };
    let fills_it = inner.text().trim_start().len() + 2 == part.text().len();
    (is_expansion(inner) && fills_it).then_some((inner, true))
}

pub(super) fn with_escapes_read(text: &str) -> String {
    let mut read = String::new();
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        read.push(match (c == '\\').then(|| chars.next()).flatten() {
            None => c,
            Some('n') => '\n',
            Some('t') => '\t',
            Some(same @ ('\\' | '\'' | '"')) => same,
            Some(_) => HOLE,
        });
    }
    read
}

/// Expands `{a,b}` and `{1..3}`.
fn alternatives(field: String) -> Vec<String> {
    if field.len() > 4096 {
        return vec![field];
    }
    let mut done = Vec::new();
    let mut pending = vec![field];
    while let Some(field) = pending.pop() {
        match first_braces(&field) {
            Some((start, end, choices)) => pending.extend(
                choices.iter().rev().map(|choice| [&field[..start], choice, &field[end + 1..]].concat()),
            ),
            None => done.push(field),
        }
        if done.len() + pending.len() > MOST_ALTERNATIVES {
            return vec![HOLE.to_string()];
        }
    }
    done
}

/// The offsets of the first pair of braces to close that offers choices, and those choices.
fn first_braces(field: &str) -> Option<(usize, usize, Vec<String>)> {
    let mut open: Vec<Vec<usize>> = Vec::new();
    let mut bytes = field.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'\\' => drop(bytes.next()),
            b'{' => open.push(vec![at]),
            b',' => open.last_mut().into_iter().for_each(|cuts| cuts.push(at)),
            b'}' => {
                let Some(mut cuts) = open.pop() else { continue };
                cuts.push(at);
                let choices: Vec<String> =
                    cuts.windows(2).map(|cut| field[cut[0] + 1..cut[1]].to_owned()).collect();
                if choices.len() > 1 {
                    return Some((cuts[0], at, choices));
                } else if let Some((from, to)) = choices[0].split_once("..") {
                    let numbers = match (from.parse::<u32>(), to.parse::<u32>()) {
                        (Ok(low), Ok(high)) if low <= high && low.to_string() == from => (low..=high)
                            .take(MOST_ALTERNATIVES + 1)
                            .map(|number| number.to_string())
                            .collect(),
                        _ => vec![HOLE.to_string()],
                    };
                    return Some((cuts[0], at, numbers));
                }
            }
            _ => {}
        }
    }
    None
}
