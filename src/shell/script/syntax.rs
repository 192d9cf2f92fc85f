//! Walks the syntax tree: lists, pipelines, redirections, conditions and loops.

use std::cell::Cell;
use std::ops::ControlFlow;

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use super::documents::lift;
use super::{Input, Outcome, Reading, Shell, Step};
use crate::shell::Word;

/// A syntax node, with the text that it was parsed from.
#[derive(Clone, Copy)]
pub(super) struct Syntax<'t> {
    pub node: Node<'t>,
    pub source: &'t str,
}

impl<'t> Syntax<'t> {
    pub fn kind(self) -> &'t str {
        self.node.kind()
    }

    pub fn text(self) -> &'t str {
        self.source.get(self.node.byte_range()).unwrap_or_default()
    }

    pub fn children(self) -> Vec<Self> {
        self.node.children(&mut self.node.walk()).map(|node| Self { node, ..self }).collect()
    }

    pub fn fields(self, name: &str) -> Vec<Self> {
        self.node
            .children_by_field_name(name, &mut self.node.walk())
            .map(|node| Self { node, ..self })
            .collect()
    }

    pub fn field(self, name: &str) -> Option<Self> {
        self.node.child_by_field_name(name).map(|node| Self { node, ..self })
    }
}

/// One command of a pipeline.
#[derive(Default)]
struct Stage<'t> {
    /// The operator before it.
    operator: &'t str,
    body: Option<Syntax<'t>>,
    redirects: Vec<Syntax<'t>>,
}

/// The grammar nests long lists deeply and hangs a last command's redirection on the whole list. Laid flat,
/// they can be given the shell's own precedence.
fn stages(statement: Syntax<'_>) -> Vec<Stage<'_>> {
    let mut stages = vec![Stage::default()];
    let mut pending = vec![statement];
    while let Some(part) = pending.pop() {
        let last = stages.len() - 1;
        match part.kind() {
            "list" | "pipeline" | "redirected_statement" => pending.extend(part.children().into_iter().rev()),
            operator @ ("&&" | "||" | "|" | "|&") => stages.push(Stage { operator, ..Stage::default() }),
            "file_redirect" | "herestring_redirect" => stages[last].redirects.push(part),
            "comment" => {}
            _ if stages[last].body.is_none() => stages[last].body = Some(part),
            _ => stages.push(Stage { operator: ";", body: Some(part), redirects: Vec::new() }),
        }
    }
    stages
}

impl Shell<'_> {
    /// Runs script text in the current scope.
    pub(super) fn source(&mut self, text: &str, input: &Input) -> Outcome {
        if !self.spend(text.len() / 4) {
            return Outcome::default();
        }
        // Most commands are plain words, and for them the parser's tables need not be paged in.
        if text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b" _-./:,+@".contains(&byte)) {
            return self.run(text.split_ascii_whitespace().map(Word::literal).collect(), input);
        }
        let text = text.strip_prefix('\u{feff}').unwrap_or(text).replace("\r\n", "\n");
        let text = lift(&text, &mut self.documents);
        let Some(tree) = self.parse(&text) else {
            self.note(Reading::Abandoned);
            return Outcome::default();
        };
        if tree.root_node().has_error() {
            self.note(Reading::Doubtful);
        }
        self.statement(Syntax { node: tree.root_node(), source: &text }, input)
    }

    /// Charges the parser for its steps and for every byte it reads, since bad input makes it read them again.
    fn parse(&mut self, text: &str) -> Option<Tree> {
        const CHUNK: usize = 256;
        const HUNDRED_STEPS: usize = 4096;
        let fuel = Cell::new(self.fuel.saturating_sub(HUNDRED_STEPS));
        let spend = |cost: usize| fuel.replace(fuel.get().saturating_sub(cost)) > cost;
        let mut read = |at: usize, _| {
            let rest = text.as_bytes().get(at..).filter(|_| spend(CHUNK)).unwrap_or_default();
            &rest[..rest.len().min(CHUNK)]
        };
        let mut progress = |_: &ParseState| {
            if spend(HUNDRED_STEPS) { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
        let tree = parser.parse_with_options(
            &mut read,
            None,
            Some(ParseOptions::new().progress_callback(&mut progress)),
        );
        self.fuel = fuel.get();
        tree.filter(|_| self.fuel > 0)
    }

    pub(super) fn statement(&mut self, statement: Syntax, input: &Input) -> Outcome {
        self.nested(|shell| {
            match statement.kind() {
                "command" | "list" | "pipeline" | "redirected_statement" => {
                    return shell.list(statement, input);
                }
                "subshell" | "command_substitution" | "process_substitution" => {
                    return shell.subshell(|shell| shell.sequence(statement, input));
                }
                "program" | "compound_statement" => return shell.sequence(statement, input),
                "if_statement" | "case_statement" | "while_statement" | "c_style_for_statement" => {
                    shell.branch(|shell| drop(shell.sequence(statement, input)));
                }
                "for_statement" => shell.for_loop(statement, input),
                "variable_assignment" => shell.assign(statement),
                "unset_command" => {
                    statement.children().iter().skip(1).for_each(|name| shell.set(name.text(), Vec::new()));
                }
                "function_definition" => {
                    if let (Some(name), Some(body)) = (statement.field("name"), statement.field("body")) {
                        shell.functions.insert(name.text().to_owned(), body.text().into());
                    }
                }
                // Anything else matters only for the commands inside it.
                _ => drop(shell.sequence(statement, input)),
            }
            Outcome::default()
        })
    }

    fn sequence(&mut self, parent: Syntax, input: &Input) -> Outcome {
        let children = parent.children();
        let before = self.scope.clone();
        let mut outcomes = Vec::new();
        for (at, child) in children.iter().enumerate().filter(|(_, child)| child.node.child_count() > 0) {
            if matches!(child.kind(), "else_clause" | "elif_clause" | "case_item") {
                // The branch before this one has not run if this one does.
                self.forget_changes_since(&before);
            }
            outcomes.push(if children.get(at + 1).is_some_and(|next| next.kind() == "&") {
                self.subshell(|shell| shell.statement(*child, input))
            } else {
                self.statement(*child, input)
            });
        }
        outcomes.pop().filter(|_| outcomes.is_empty()).unwrap_or_default()
    }

    fn list(&mut self, statement: Syntax, input: &Input) -> Outcome {
        let stages = stages(statement);
        let mut outcome = Outcome::default();
        for pipeline in stages.chunk_by(|_, next| next.operator.starts_with('|') && next.operator != "||") {
            let before = outcome.succeeded;
            match (pipeline[0].operator, before) {
                ("&&", Some(false)) | ("||", Some(true)) => {}
                ("||", None) => {
                    self.branch(|shell| drop(shell.pipeline(pipeline, input)));
                    outcome = Outcome::default();
                }
                (operator, _) => {
                    outcome = self.pipeline(pipeline, input);
                    if operator == "&&" && before.is_none() {
                        outcome.succeeded = None;
                    }
                }
            }
        }
        outcome
    }

    fn pipeline(&mut self, stages: &[Stage], input: &Input) -> Outcome {
        if let [only] = stages {
            return self.stage(only, input.clone());
        }
        let mut input = input.clone();
        for stage in stages {
            input = Input { text: self.subshell(|shell| shell.stage(stage, input)).output, file: None };
        }
        Outcome { succeeded: None, output: input.text }
    }

    fn stage(&mut self, stage: &Stage, mut input: Input) -> Outcome {
        let command = stage.body.filter(|body| body.kind() == "command");
        let mut parts = command
            .map(|command| [command.fields("name"), command.fields("argument")].concat())
            .unwrap_or_default();
        let first_redirect = self.script.steps.len();
        for redirect in
            command.iter().flat_map(|command| command.fields("redirect")).chain(stage.redirects.clone())
        {
            parts.extend(self.redirect(redirect, &mut input));
        }
        let redirects = first_redirect..self.script.steps.len();
        let outcome = match (command, stage.body) {
            (Some(command), _) => self.command(command, &parts, &input),
            (None, Some(body)) => self.statement(body, &input),
            (None, None) => Outcome::default(),
        };
        if let Some([Step::Redirect { content, .. }]) = self.script.steps.get_mut(redirects) {
            content.clone_from(&outcome.output);
        }
        outcome
    }

    fn command(&mut self, command: Syntax, parts: &[Syntax], input: &Input) -> Outcome {
        let words = self.words(parts);
        let mut children = command.children();
        // `time (…)` parses as a command with a subshell.
        if let Some(subshell) = children.pop_if(|last| last.kind() == "subshell") {
            return self.statement(subshell, input);
        }
        children.retain(|child| child.kind() == "variable_assignment");
        if children.is_empty() {
            return self.run(words, input);
        }
        let variables = self.scope.variables.clone();
        for assignment in children {
            self.assign(assignment);
        }
        let outcome = self.run(words, input);
        self.scope.variables = variables;
        outcome
    }

    /// Returns the command's own arguments, which the grammar puts inside a redirection that they follow.
    fn redirect<'t>(&mut self, redirect: Syntax<'t>, input: &mut Input) -> Vec<Syntax<'t>> {
        let children = redirect.children();
        if redirect.kind() == "herestring_redirect" {
            *input = Input { text: children.last().map(|text| self.unsplit(*text)), file: None };
            return Vec::new();
        }
        let mut words = redirect.fields("destination");
        let operator = children.iter().find(|child| !child.node.is_named()).map_or("", |child| child.kind());
        if words.is_empty() || operator.ends_with('-') {
            return words;
        }
        let first = words.remove(0);
        if first.kind() == "process_substitution" {
            let text = self.statement(first, &Input::default()).output;
            if operator == "<" {
                *input = Input { text, file: None };
            }
            return words;
        }
        for target in self.words(&[first]) {
            let is_descriptor = target.text().bytes().all(|byte| byte.is_ascii_digit() || byte == b'-');
            if operator == "<" {
                let text = self.document(&target);
                *input = Input { file: text.is_none().then_some(target), text };
            } else if !(operator.ends_with('&') && is_descriptor) {
                let (cwd, append) = (self.scope.cwd.clone(), operator.ends_with(">>"));
                self.script.steps.push(Step::Redirect {
                    target,
                    cwd,
                    append,
                    content: None,
                    inside_run: self.scope.inside_run,
                });
            }
        }
        words
    }

    fn assign(&mut self, assignment: Syntax) {
        let Some(name) = assignment.field("name") else { return };
        let mut value = match assignment.field("value") {
            Some(array) if array.kind() == "array" => self
                .words(&array.children().into_iter().filter(|item| item.node.is_named()).collect::<Vec<_>>()),
            Some(value) => vec![self.unsplit(value)],
            None => vec![Word::default()],
        };
        if name.kind() == "subscript" || assignment.children().iter().any(|child| child.kind() == "+=") {
            value = vec![Word::unknown()];
        }
        self.set(name.field("name").unwrap_or(name).text(), value);
    }

    fn for_loop(&mut self, statement: Syntax, input: &Input) {
        let (Some(variable), Some(body)) = (statement.field("variable"), statement.field("body")) else {
            return;
        };
        let listed = statement.fields("value");
        let words = if listed.is_empty() { self.scope.arguments.to_vec() } else { self.words(&listed) };
        let mut values: Vec<Word> = words.iter().flat_map(|word| word.expanded(&self.scope.cwd)).collect();
        // Too many rounds to follow one by one: a wildcard then stands for all its matches at once.
        let affordable = self.fuel / 8 / (Self::STEP * body.node.descendant_count());
        if values.len() > affordable {
            values = if words.len() <= affordable { words } else { vec![Word::unknown()] };
        }
        for value in values {
            self.set(variable.text(), vec![value]);
            self.statement(body, input);
        }
    }
}
