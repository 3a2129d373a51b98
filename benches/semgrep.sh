#!/bin/sh
# Compares the CPU time of `ssalog check` and Semgrep on a copy of a corpus, with one flow planted in every file.
# Semgrep skips the files that lack a rule's words, so without the flows the two would not do the same work.
set -eu
[ $# -eq 4 ] || { echo "usage: $0 SSALOG SEMGREP SEMGREP_RULES CORPUS" >&2; exit 2; }
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -RL "$4" "$scratch/corpus"

plant() { text=$1; shift; find "$scratch/corpus" -type f "$@" -exec sh -c 'for file; do printf "\n%s\n" "$0" >> "$file"; done' "$text" {} +; }
plant "module.exports.canary__ = function (req, res) { require('child_process').exec(req.query.x); };" -name '*.js'
plant "import * as canary_cp__ from 'child_process';
export function canary__(req, res) { canary_cp__.exec(req.query.x); }" -name '*.ts' ! -name '*.d.ts'

# Prints the user and system time of a command and its children. Status 1 means findings.
measure() { ( "$@" > "$scratch/out" || [ $? -eq 1 ]; times > "$scratch/times" ); tail -n 1 "$scratch/times"; }
echo "ssalog: $(measure "$1" check --select command-injection --jobs 1 --format github "$scratch/corpus")"
echo "Semgrep: $(measure "$2" scan --metrics=off --disable-version-check --jobs 1 --json --config "$3" "$scratch/corpus")"
