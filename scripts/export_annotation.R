# Writes the gene symbols and GO biological processes that the cortex notebook
# reads. Usage: Rscript scripts/export_annotation.R FOLDER
# It needs Bioconductor's org.Hs.eg.db and GO.db (Artistic-2.0). The Gene
# Ontology is under CC BY 4.0.

folder <- commandArgs(trailingOnly = TRUE)
stopifnot("Give the folder that GRADSPCA_DATA will name" = length(folder) == 1)
human <- org.Hs.eg.db::org.Hs.eg.db

write_lines <- function(lines, ...) {
  path <- file.path(folder, ...)
  dir.create(dirname(path), showWarnings = FALSE, recursive = TRUE)
  file <- gzfile(path, "w")
  on.exit(close(file))
  writeLines(lines, file)
}

ids <- AnnotationDbi::keys(human, "ENSEMBL")
symbols <- AnnotationDbi::mapIds(human, ids, "SYMBOL", "ENSEMBL")
write_lines(
  c("gene_id\tsymbol", paste(ids, symbols, sep = "\t")),
  "cortex", "genes.tsv.gz"
)

terms <- AnnotationDbi::Term(GO.db::GOTERM)
members <- AnnotationDbi::as.list(org.Hs.eg.db::org.Hs.egGO2ALLEGS)
members <- members[AnnotationDbi::Ontology(names(members)) %in% "BP"]
members <- Filter(function(x) length(x) %in% 10:500, lapply(members, unique))
by_entrez <- unlist(AnnotationDbi::as.list(org.Hs.eg.db::org.Hs.egSYMBOL))
genes <- vapply(members, function(x) paste(by_entrez[x], collapse = "\t"), "")
write_lines(
  paste(terms[names(members)], names(members), genes, sep = "\t"),
  "gene_sets", "go_bp_symbols.gmt.gz"
)
