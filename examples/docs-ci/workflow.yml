# A GitHub Actions workflow for a repository with a handbook/ folder. Copy it to
# .github/workflows/, and publish.sh to the repository's root. The runner needs
# peer on its PATH, and a route to one member of the community.
name: Publish the handbook
on:
  push:
    branches: [main]
    paths: ["handbook/**"]
concurrency: publish-handbook # two runs at once would offer rival versions
permissions:
  contents: read
jobs:
  publish:
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
      - run: sh publish.sh handbook
        env:
          WITAN_HOME: /var/lib/witan-docs
          WITAN_INVITATION: ${{ secrets.WITAN_INVITATION }}
