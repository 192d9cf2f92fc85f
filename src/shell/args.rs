//! Tells a command's options from its operands.

use super::Word;

/// Lists of names in this module are separated by spaces: `"-f --force"`.
pub fn among(list: &str, name: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == name)
}

#[derive(Clone, Debug, Default)]
pub struct Args {
    options: Vec<(String, Option<Word>)>,
    pub operands: Vec<Word>,
    /// How many operands came before `--`, if there was one.
    pub separator: Option<usize>,
}

impl Args {
    /// `valued` lists the options that take a value. One that ends in `?` takes only a value joined to it.
    pub fn parse(words: &[Word], valued: &str) -> Self {
        Self::read(words, valued, false)
    }

    /// As `parse`, for a command whose options end at its first operand.
    pub fn parse_leading(words: &[Word], valued: &str) -> Self {
        Self::read(words, valued, true)
    }

    fn read(words: &[Word], valued: &str, leading: bool) -> Self {
        let mut args = Self::default();
        let mut words = words.iter();
        while let Some(word) = words.next() {
            let text = word.text();
            if text == "--" {
                args.separator = Some(args.operands.len());
                break;
            } else if !text.starts_with('-') || text == "-" {
                args.operands.push(word.clone());
                if leading {
                    break;
                }
            } else if among(valued, text) {
                args.options.push((text.to_owned(), words.next().cloned()));
            } else if text.starts_with("--") {
                let (name, value) =
                    text.split_once('=').map_or((text, None), |(name, value)| (name, Some(value)));
                args.options.push((name.to_owned(), value.map(Word::literal)));
            } else {
                args.read_cluster(text, valued, &mut words);
            }
        }
        args.operands.extend(words.cloned());
        args
    }

    fn read_cluster(&mut self, cluster: &str, valued: &str, rest: &mut std::slice::Iter<Word>) {
        if cluster.len() > 2 {
            // Some tools spell long options with one dash.
            self.options.push((cluster.to_owned(), None));
        }
        for (at, letter) in cluster.char_indices().skip(1).take(32) {
            let name = format!("-{letter}");
            let joined = Some(&cluster[at + letter.len_utf8()..]).filter(|text| !text.is_empty());
            if among(valued, &name) {
                return self.options.push((name, joined.map(Word::literal).or_else(|| rest.next().cloned())));
            } else if among(valued, &format!("{name}?")) {
                return self.options.push((name, joined.map(Word::literal)));
            }
            self.options.push((name, None));
        }
    }

    /// Spells out each long option that abbreviates exactly one of `names`, as git does.
    pub fn completed(mut self, names: &str) -> Self {
        for (option, _) in self.options.iter_mut().filter(|(option, _)| option.starts_with("--")) {
            let mut candidates =
                names.split_ascii_whitespace().filter(|name| name.starts_with(option.as_str()));
            if let (Some(name), None) = (candidates.next(), candidates.next()) {
                name.clone_into(option);
            }
        }
        self
    }

    pub fn has(&self, names: &str) -> bool {
        self.options.iter().any(|(option, _)| among(names, option))
    }

    /// Whether the last of the options in `on` and `off` is in `on`; `None` if there is none.
    pub fn switch(&self, on: &str, off: &str) -> Option<bool> {
        let (last, _) = self.options.iter().rfind(|(option, _)| among(on, option) || among(off, option))?;
        Some(among(on, last))
    }

    pub fn values<'a>(&'a self, names: &'a str) -> impl Iterator<Item = &'a Word> {
        self.options
            .iter()
            .filter(move |(option, _)| among(names, option))
            .filter_map(|(_, value)| value.as_ref())
    }

    pub fn value<'a>(&'a self, names: &'a str) -> Option<&'a Word> {
        self.values(names).last()
    }

    /// The text of the operand at `position`, or "".
    pub fn operand(&self, position: usize) -> &str {
        self.operands.get(position).map_or("", Word::text)
    }

    pub fn operands_from(&self, position: usize) -> &[Word] {
        self.operands.get(position..).unwrap_or_default()
    }
}
