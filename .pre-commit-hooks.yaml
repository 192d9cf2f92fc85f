- id: savepoints
  name: check savepoints
  description: Checks the savepoints that a commit adds or changes, as they are staged.
  entry: saiguard savepoint check --staged
  language: rust
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit]
  minimum_pre_commit_version: 3.2.0

- id: savepoints-files
  name: check all savepoints in files
  description: Checks every savepoint in the given files, old ones too. Suits `pre-commit run --all-files`.
  entry: saiguard savepoint check
  language: rust
  require_serial: true
  stages: [pre-commit, manual]
  minimum_pre_commit_version: 3.2.0

- id: savepoints-fmt
  name: format savepoints
  description: Puts savepoints in canonical order and spelling, and makes the safe fixes.
  entry: saiguard savepoint fmt
  language: rust
  require_serial: true
  stages: [pre-commit, manual]
  minimum_pre_commit_version: 3.2.0
