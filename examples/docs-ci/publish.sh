#!/bin/sh
# Offers a folder's changes to a community, from a CI job:
#
#   WITAN_HOME=/var/lib/witan-docs sh publish.sh handbook
#
# The first run in a home needs WITAN_INVITATION, from:
#
#   peer community invite --voter docs-ci --uses 1000 --expires 365d
#
# Keep the home between runs if you can. A fresh one works too, but it takes a use of
# the invitation, and it offers to retract every document that it did not import,
# such as one that another member added.
set -eu
folder=$1
scratch=$(mktemp -d)
trap 'kill "${running:-}" 2>/dev/null; wait; rm -rf "$scratch"' EXIT

printf %s "${WITAN_INVITATION:-}" >"$scratch/invitation"
peer up --json --join-file "$scratch/invitation" >"$scratch/ready" &
running=$!
until [ -s "$scratch/ready" ]; do
	kill -0 "$running"
	sleep 0.2
done

# The pull request was this peer's review. The members still give their own.
name=$(basename "$folder")
peer import "$folder" --source "$name" --json >"$scratch/imported"
if grep -q '"unread": true' "$scratch/imported"; then
	echo "a file could not be read, so nothing was published" >&2
	exit 1
fi
peer confirm --source "$name" --yes
peer share --source "$name" --yes --json >"$scratch/shared"
cat "$scratch/shared"
grep -q '"delivered": true' "$scratch/shared" && ! grep -q '"unpublished": true' "$scratch/shared"
