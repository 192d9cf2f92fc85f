//! Gives each owner a colour and a label, and filters the page by agent.
//!
//! Names never get into a class or an id: everyone who has a hand in a change is known there by a number.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::html::Escaped;
use crate::model::{Actor, Owner, State};

/// The style sheet's `--hue0` and on.
const HUES: usize = 8;

pub struct Legend {
    /// Agents by name, and the person last.
    actors: Vec<Actor>,
}

pub fn actors_of(owner: &Owner) -> impl Iterator<Item = Actor> {
    owner.authors().cloned().chain(owner.candidates().map(Actor::from))
}

impl Legend {
    pub fn of<'a>(owners: impl Iterator<Item = &'a Owner>) -> Self {
        let actors: BTreeSet<Actor> = owners.flat_map(actors_of).collect();
        Self { actors: actors.into_iter().collect() }
    }

    fn number(&self, actor: &Actor) -> Option<usize> {
        self.actors.binary_search(actor).ok()
    }

    /// The classes of an element that the filter hides, unless the chosen actor is among `owners`.
    pub fn filtered<'a>(&self, owners: impl IntoIterator<Item = &'a Owner>) -> String {
        let numbers: BTreeSet<usize> =
            owners.into_iter().flat_map(actors_of).filter_map(|actor| self.number(&actor)).collect();
        numbers.into_iter().fold("filtered".to_owned(), |classes, number| format!("{classes} by{number}"))
    }

    /// The class that colours an element as `owner`'s.
    pub fn colour(&self, owner: &Owner) -> String {
        match (owner.state(), owner.sole_author().and_then(|author| self.number(author))) {
            (State::Owned, Some(number)) => format!("hue{}", number % HUES),
            (State::Shared, _) => "shared".to_owned(),
            (State::Presumed, _) => "presumed".to_owned(),
            _ => "nobody".to_owned(),
        }
    }

    pub fn label(&self, owner: &Owner) -> String {
        format!("<span class=\"owner {}\">{}</span>", self.colour(owner), Escaped(owner))
    }

    /// What stands for `owner` where a name has no room. The filter shows each actor's beside its name.
    fn sign(&self, owner: &Owner) -> String {
        match (owner.state(), owner.sole_author().and_then(|author| self.number(author))) {
            (_, Some(number)) => (number + 1).to_string(),
            (State::Presumed, _) => "?".to_owned(),
            _ => "+".to_owned(),
        }
    }

    pub fn badge(&self, owner: &Owner) -> String {
        format!("<i class=\"{}\" title=\"{}\">{}</i>", self.colour(owner), Escaped(owner), self.sign(owner))
    }

    pub fn style(&self) -> String {
        let mut style = String::new();
        for hue in 0..HUES {
            let _ = writeln!(style, ".hue{hue} {{ --owner: var(--hue{hue}) }}");
        }
        for n in 0..self.actors.len() {
            let others = format!("#filter:has(#only{n}:checked) ~ .columns");
            let _ = writeln!(style, "{others} .filtered:not(.by{n}, .line) {{ display: none }}");
            let _ = writeln!(style, "{others} .filtered.line:not(.by{n}) {{ opacity: .45 }}");
        }
        style
    }

    pub fn write_filter(&self, page: &mut String) {
        *page += "<form id=\"filter\" role=\"radiogroup\" aria-label=\"Whose changes to show\"><span>Show</span>\
                  <label class=\"everyone\"><input type=\"radio\" name=\"only\" id=\"everyone\" checked>everyone</label>";
        for (number, actor) in self.actors.iter().enumerate() {
            let owner = Owner::of(actor.clone());
            let input = format!("<input type=\"radio\" name=\"only\" id=\"only{number}\">");
            let (colour, sign, name) = (self.colour(&owner), self.sign(&owner), Escaped(&owner));
            let _ = write!(page, "<label class=\"{colour}\" data-sign=\"{sign}\">{input}{name}</label>");
        }
        *page += "</form>\n";
    }
}
