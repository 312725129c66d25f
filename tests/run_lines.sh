#!/bin/bash
# Runs each `RUN:` line of a test file as a shell command, and stops at the first that fails. A line fails
# with any command of a list or a pipe; within parentheses, only the last command of a list counts.
# In a line, %s is the file, %S its folder and %t an empty folder shared by the file's lines.
# A second argument is a pattern, and only the lines that match it are run.
set -u
file=$1
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
PATH=$PATH:$PWD/build:/usr/lib/llvm-19/bin

mapfile -t lines < <(sed -n 's|^[;#/ ]*RUN: *||p' "$file" | grep -E -e "${2:-}")
if [ ${#lines[@]} = 0 ]; then
    echo "$file has no RUN line" >&2
    exit 1
fi
for line in "${lines[@]}"; do
    line=${line//%s/$file}
    line=${line//%S/${file%/*}}
    line=${line//%t/$folder}
    if [ -z "$line" ] || ! bash -o pipefail -c "trap 'exit 1' ERR; $line"; then
        echo "failed: $line" >&2
        exit 1
    fi
done
