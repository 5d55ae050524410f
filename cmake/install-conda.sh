#!/bin/sh
# Usage: install-conda.sh PREFIX PACKAGE
# Installs a conda-forge package in a folder of its own, unless it is there already. Needs no root.
set -eu
prefix=$(realpath -m "$1")
package=$2

for record in "$prefix/conda-meta/$(echo "$package" | tr '=' -)"*.json; do
    [ ! -e "$record" ] || exit 0
done

echo "Missing from $prefix: $package"
if [ "${HEDDLE_NO_INSTALL:-0}" != 0 ]; then
    echo "Not installing it, as HEDDLE_NO_INSTALL is set."
    exit 1
fi
for conda in micromamba mamba conda; do
    if command -v $conda >/dev/null 2>&1; then
        echo "Installing it from conda-forge with $conda."
        exec $conda create -y -q -p "$prefix" --override-channels -c conda-forge "$package"
    fi
done
echo "Installing it needs micromamba, mamba or conda."
exit 1
