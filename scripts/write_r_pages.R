# Writes R's help pages and its first vignette as Markdown, for the site.
# docs/reference/r.md sorts the pages into groups, and each group gets a table.
# Usage: Rscript scripts/write_r_pages.R FOLDER

pages <- normalizePath(commandArgs(TRUE))
filter <- normalizePath("docs/site/help_page.lua")
topics <- tools::Rd_db("gradspca")
names(topics) <- tools::file_path_sans_ext(names(topics))

index <- readLines("docs/reference/r.md")
is_entry <- grepl("^r/[^ ]+$", index)
listed <- sub("^r/", "", index[is_entry])
refuse_any <- function(names, problem) {
  if (length(names) > 0) stop(sprintf(problem, toString(names)), call. = FALSE)
}
refuse_any(
  setdiff(names(topics), listed),
  "Help pages in no group: %s. Add a line r/NAME to docs/reference/r.md."
)
refuse_any(setdiff(listed, names(topics)), paste(
  "docs/reference/r.md lists pages that the installed package lacks: %s.",
  "Remove their lines, or install the package again."
))
refuse_any(
  listed[duplicated(listed)],
  "docs/reference/r.md lists pages twice: %s. Keep each in one group."
)

tagged <- function(topic, tag) {
  parts <- topic[vapply(topic, attr, "", "Rd_tag") == tag]
  vapply(parts, function(part) paste(unlist(part), collapse = ""), "")
}
aliases <- lapply(topics, tagged, "\\alias")
links <- rep(paste0(names(topics), ".md"), lengths(aliases))
names(links) <- unlist(aliases)
links_to_base <- tools::findHTMLlinks(level = 1)

folder <- file.path(pages, "docs", "reference", "r")
dir.create(folder)
for (name in names(topics)) {
  html <- tempfile(fileext = ".html")
  tools::Rd2HTML(topics[[name]], html, Links = links, Links2 = links_to_base)
  # pandoc drops a link inside code, but keeps code inside a link.
  linked_code <- "<code>(<a [^>]*>)([^<]*)</a></code>"
  text <- gsub(linked_code, "\\1<code>\\2</code></a>", readLines(html))
  writeLines(text, html)
  rmarkdown::pandoc_convert(html,
    to = "commonmark+definition_lists-raw_html",
    output = file.path(folder, paste0(name, ".md")),
    options = c("--lua-filter", filter, "--metadata", paste0("name=", name))
  )
}

# A method is shown as users call it: print(), not print.gradspca_fit().
calls <- vapply(aliases, function(names) {
  functions <- intersect(names, ls(asNamespace("gradspca")))
  called <- setdiff(sub("[.]gradspca_.*", "", functions), "$")
  toString(paste0("`", called, "()`"))
}, "")
titles <- vapply(topics, tagged, "", "\\title")
rows <- sprintf("| %s | [%s](r/%s.md) |", calls[listed], titles[listed], listed)
is_start <- index == "```{toctree}"
tables <- tapply(rows, cumsum(is_start)[is_entry], paste, collapse = "\n")
index[is_start] <- paste(
  "| Functions | Help page |\n|---|---|", tables, "", index[is_start],
  sep = "\n"
)
writeLines(index, paste0(folder, ".md"))

vignette <- normalizePath("vignettes/gradspca.Rmd")
dir.create(file.path(pages, "vignettes"))
setwd(file.path(pages, "vignettes"))
knitr::opts_chunk$set(error = FALSE, dpi = 100, fig.cap = "")
invisible(knitr::knit(vignette, "gradspca.Rmd", quiet = TRUE))
