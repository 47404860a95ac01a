#!/usr/bin/env bash
# Builds the manual into build/site. Any warning, such as a broken link, is an error.
set -euo pipefail
cd "$(dirname "$0")/.."
pages=build/pages
rm -rf $pages build/site
mkdir -p $pages

# The pages keep their places, so that one link works in the repository and on the site.
cp -R docs gradspca notebooks CITATION.cff LICENSE.md $pages
{ echo "# News" && sed 's/^#/##/' NEWS.md; } >$pages/NEWS.md
cat README.md docs/site/contents.txt >$pages/index.md
for command in modules fit; do
  COLUMNS=90 python -m gradspca $command --help >$pages/docs/reference/$command.txt
done
Rscript scripts/write_r_pages.R $pages
python -m sphinx --quiet --fail-on-warning --conf-dir docs/site --doctree-dir $pages/.doctrees $pages build/site
echo "The manual is in build/site/index.html"
