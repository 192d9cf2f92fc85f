//! The rules that tie a savepoint to others: drift cites an earlier one, and a proposal is on record.
//!
//! Savepoints have no ids, so one is named by its timestamp, headline or file name. Names are compared
//! word by word, whatever the case and punctuation.

use bstr::ByteSlice;
use foldhash::{HashMap, HashMapExt};

use super::document::{Document, Savepoint};
use super::draft::Draft;
use super::finding::{Finding, Rule, quoted};
use super::instant::Instant;
use super::item::Kind;
use super::key::{Key, VERSIONS};
use super::tag::Spot;

fn words(text: &str) -> Vec<String> {
    // Chinese and Japanese put no space between words, so there each character counts as one.
    let stands_alone = |c: char| c >= '\u{2e80}';
    let mut words = Vec::new();
    for run in text.to_lowercase().split(|c: char| !c.is_alphanumeric()) {
        words.extend(run.split_inclusive(stands_alone).flat_map(|part| {
            let (head, tail) = part.split_at(part.find(stands_alone).unwrap_or(0));
            [head, tail].into_iter().filter(|word| !word.is_empty()).map(str::to_owned)
        }));
    }
    words
}

fn names(savepoint: Savepoint, instant: Option<Instant>) -> Vec<Vec<String>> {
    let file = savepoint.document.path.file_name().to_str_lossy();
    // Only a file of one savepoint is known by its stem: "notes" is too common a word.
    let stem = file
        .rsplit_once('.')
        .map(|(stem, _)| words(stem))
        .filter(|stem| stem.len() > 1 && savepoint.is_in_folder());
    let mut names = vec![words(savepoint.tag.headline()), stem.unwrap_or_else(|| words(&file))];
    names.extend(instant.map(|instant| words(&instant.to_string())));
    names.retain(|name| !name.is_empty());
    names
}

/// The words of `text`, and of each timestamp in it as UTC spells it.
fn passages(text: &str) -> impl Iterator<Item = Vec<String>> {
    let tokens = text.split(|c: char| !(c.is_ascii_alphanumeric() || ":.+-".contains(c)));
    let instants = tokens.filter_map(|token| {
        Instant::parse(token.trim_start_matches(|c: char| !c.is_ascii_digit()).trim_end_matches(['.', ':']))
    });
    std::iter::once(words(text)).chain(instants.map(|instant| words(&instant.to_string())))
}

fn function_spot(savepoint: Savepoint) -> Spot {
    savepoint.tag.field(Key::Function).map_or(savepoint.tag.opening, |item| item.spot)
}

/// Copies of one savepoint count as one.
type Identity<'a> = (Instant, &'a str);

/// Every savepoint that could be cited. Names are kept in a trie of words, so the time to find what a
/// text cites does not grow with their number.
pub struct Catalogue<'a> {
    /// The valid savepoints, oldest first: the real ones, then those that may be examples.
    valid: [Vec<(Instant, Savepoint<'a>)>; 2],
    branches: HashMap<(usize, String), usize>,
    /// Who goes by the name that ends at a node, oldest first, kept apart by whether they are valid.
    bearers: HashMap<(usize, bool), Vec<Identity<'a>>>,
}

impl<'a> Catalogue<'a> {
    pub fn new(documents: impl IntoIterator<Item = &'a Document>) -> Self {
        let savepoints = documents.into_iter().flat_map(Document::savepoints);
        let mut dated: Vec<_> =
            savepoints.filter_map(|savepoint| Some((savepoint.tag.instant()?, savepoint))).collect();
        dated.sort_by_key(|(instant, _)| *instant);
        let mut catalogue =
            Self { valid: Default::default(), branches: HashMap::new(), bearers: HashMap::new() };
        for (instant, savepoint) in dated {
            let is_valid = savepoint.is_valid();
            if is_valid {
                catalogue.valid[usize::from(savepoint.may_be_example())].push((instant, savepoint));
            }
            for name in names(savepoint, Some(instant)) {
                let node = name.into_iter().fold(0, |node, word| {
                    let fresh = catalogue.branches.len() + 1;
                    *catalogue.branches.entry((node, word)).or_insert(fresh)
                });
                catalogue
                    .bearers
                    .entry((node, is_valid))
                    .or_default()
                    .push((instant, savepoint.tag.headline()));
            }
        }
        catalogue.bearers.values_mut().for_each(Vec::dedup);
        catalogue
    }

    /// What a new drift savepoint should cite. A fenced one serves only if there is no other.
    pub fn latest(&self, draft: &Draft) -> Option<(Instant, Savepoint<'a>)> {
        let is_earlier = |(instant, savepoint): &&(Instant, Savepoint)| {
            *instant < draft.instant
                || (*instant == draft.instant && savepoint.tag.headline() != draft.headline)
        };
        self.valid.iter().find_map(|list| list.iter().rfind(is_earlier).copied())
    }

    pub fn judge_drift(&self, savepoint: Savepoint) -> Option<Finding> {
        let own = savepoint.tag.instant()?;
        let real = &self.valid[0];
        let (due, latest) = *real[..real.partition_point(|(instant, _)| *instant < own)].last()?;
        let cited = self.cited(savepoint, own);
        if cited.iter().any(|(instant, is_valid)| *is_valid && *instant >= due) {
            return None;
        }
        let is_legacy =
            savepoint.tag.value(Key::ProtocolVersion).is_some_and(|version| VERSIONS[..2].contains(&version));
        let (rule, message) = match (cited.is_empty(), is_legacy) {
            (false, _) => {
                (Rule::DriftNotLatest, "this drift savepoint does not cite the most recent valid one")
            }
            (true, true) => (Rule::LegacyDriftUncited, "this drift savepoint cites no earlier one"),
            (true, false) => (Rule::DriftUncited, "a drift savepoint must cite the most recent valid one"),
        };
        let how = match savepoint.tag.field(Key::Influence) {
            Some(_) => format!("add `{due}` to `influence:`"),
            None => format!("add the line `influence:{due}`"),
        };
        let place = format!("{}:{}", latest.document.path, latest.tag.opening.line);
        let fix = format!("{how}, which cites {} at {place}", quoted(latest.tag.headline()));
        Some(Finding::new(rule, function_spot(savepoint), message, fix))
    }

    /// For each name in the savepoint's text, the time of its latest bearer and whether that one is valid.
    fn cited(&self, savepoint: Savepoint, own: Instant) -> Vec<(Instant, bool)> {
        let identity = (own, savepoint.tag.headline());
        let mut cited = Vec::new();
        for item in savepoint.tag.items.iter().filter(|item| !item.key().is_some_and(Key::is_required)) {
            for passage in passages(&item.value) {
                // Having the same headline as another is not citing it.
                let is_own_name = item.kind == Kind::Headline && passage == words(&item.value);
                for (node, length) in (0..passage.len()).flat_map(|start| self.walk(&passage[start..])) {
                    if is_own_name && length == passage.len() {
                        continue;
                    }
                    for is_valid in [true, false] {
                        let Some(bearers) = self.bearers.get(&(node, is_valid)) else { continue };
                        let earlier = &bearers[..bearers.partition_point(|(instant, _)| *instant <= own)];
                        let latest = earlier.iter().rfind(|bearer| **bearer != identity);
                        cited.extend(latest.map(|(instant, _)| (*instant, is_valid)));
                    }
                }
            }
        }
        cited
    }

    /// The nodes that `words` lead through, each with its depth.
    fn walk(&self, words: &[String]) -> impl Iterator<Item = (usize, usize)> {
        let step = |node: &mut usize, word: &String| {
            *node = *self.branches.get(&(*node, word.clone()))?;
            Some(*node)
        };
        words.iter().scan(0, step).zip(1..)
    }
}

/// What a project's `version-history.md` files say.
pub struct VersionHistory {
    /// Every word, with a space on each side.
    words: String,
}

impl VersionHistory {
    pub fn new<'a>(files: impl IntoIterator<Item = &'a Document>) -> Self {
        let mut all = Vec::new();
        for file in files {
            all.extend(passages(&file.text.to_str_lossy()).flatten());
        }
        Self { words: format!(" {} ", all.join(" ")) }
    }

    /// `accompanied`: the history was edited along with the proposal, or nothing tells whether it was.
    pub fn judge_proposal(&self, savepoint: Savepoint, accompanied: bool) -> Option<Finding> {
        let instant = savepoint.tag.instant();
        let mut names = names(savepoint, instant);
        names.extend(instant.map(|instant| words(&instant.date().to_string())));
        if names.iter().any(|name| self.words.contains(&format!(" {} ", name.join(" ")))) {
            return None;
        }
        let (rule, message) = if accompanied && !self.words.trim().is_empty() {
            (Rule::ProposalUnnamed, "no entry in version-history.md names this syntax proposal")
        } else {
            (Rule::ProposalUnrecorded, "a syntax proposal needs an entry in a version-history.md")
        };
        let fix = "give the proposal's headline, date or file name in an entry in version-history.md";
        Some(Finding::new(rule, function_spot(savepoint), message, fix))
    }
}
